"""Where a researcher who rates chooses to see the systems."""

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from apps.annotation import veil
from apps.core import audit
from apps.core.web import own_path, researcher
from apps.corpus.models import Corpus


@audit.unlogged
@veil.names_no_system
@require_POST
def page(request: HttpRequest, corpus_id: int) -> HttpResponse:
    corpus, back = get_object_or_404(Corpus, id=corpus_id), request.POST.get("next", "")
    veil.lift(researcher(request), corpus.id)
    return redirect(own_path(back) or corpus)


@audit.unlogged
@veil.names_no_system
@api_view(["POST"])
def unblind(request: Request, corpus_id: int) -> Response:
    veil.lift(researcher(request), get_object_or_404(Corpus, id=corpus_id).id)
    return Response(status=204)
