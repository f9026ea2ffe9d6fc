from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from apps.annotation import access, people, studies, veil
from apps.core import audit, later
from apps.core.web import errors_as_messages, researcher
from apps.corpus import queries
from apps.corpus.models import Corpus
from apps.pipeline import runs
from apps.site import removal
from secondread.errors import UserError

_SHOWN = 6
_COUNTED_AT_ONCE = 10_000


@login_not_required
def home(request: HttpRequest) -> HttpResponse:
    if not request.user.is_authenticated:
        return redirect("my-links" if access.linked_raters(request) else "sign-in")
    context = {
        "corpora": queries.corpora().filter(queries.open_to(request.user))[:_SHOWN],
        "runs": runs.worth_listing()[:_SHOWN],
        "studies": studies.studies_of(researcher(request))[:_SHOWN],
        "to_rate": people.open_parts(researcher(request)),
    }
    return render(request, "home.html", context)


@audit.unlogged
@veil.names_no_system
def delete_corpus(request: HttpRequest, corpus_id: int) -> HttpResponse:
    corpus, user = get_object_or_404(Corpus, id=corpus_id), researcher(request)
    try:
        removal.check_removable(corpus, user)
    except UserError as error:
        return render(request, "corpus/delete.html", {"corpus": corpus, "refusal": error}, status=403)
    if later.is_due(request, corpus.documents.count(), _COUNTED_AT_ONCE):
        return later.frame(request, "corpus/delete.html", {"corpus": corpus})
    if request.method != "POST" or request.POST.get("name", "").strip() != corpus.name:
        return render(request, "corpus/delete.html", {"corpus": corpus, "loss": removal.loss(corpus)})
    with errors_as_messages(request):
        removal.remove_corpus(corpus, user)
        messages.success(request, _("{corpus} is deleted.").format(corpus=corpus))
    return redirect("corpora")
