from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from apps.annotation import access, studies
from apps.core.web import researcher
from apps.corpus import queries
from apps.pipeline import runs

_SHOWN = 6


@login_not_required
def home(request: HttpRequest) -> HttpResponse:
    if not request.user.is_authenticated:
        return redirect("my-links" if access.linked_raters(request) else "sign-in")
    context = {
        "corpora": queries.corpora()[:_SHOWN],
        "runs": runs.with_counts()[:_SHOWN],
        "studies": studies.studies_of(researcher(request))[:_SHOWN],
    }
    return render(request, "home.html", context)
