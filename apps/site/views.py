from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _

from apps.annotation import access, people, studies
from apps.core.web import researcher
from apps.corpus import queries
from apps.corpus.models import Corpus
from apps.pipeline import runs
from apps.site import removal
from secondread.errors import UserError

_SHOWN = 6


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


def delete_corpus(request: HttpRequest, corpus_id: int) -> HttpResponse:
    corpus = get_object_or_404(Corpus, id=corpus_id)
    try:
        if request.method == "POST" and request.POST.get("name", "").strip() == corpus.name:
            removal.remove_corpus(corpus, researcher(request))
            messages.success(request, _("{corpus} is deleted.").format(corpus=corpus))
            return redirect("corpora")
        removal.check_removable(corpus, researcher(request))
    except UserError as error:
        return render(request, "corpus/delete.html", {"corpus": corpus, "refusal": error})
    return render(request, "corpus/delete.html", {"corpus": corpus})
