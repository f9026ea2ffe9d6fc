"""What holds for every page and API route, so that a new one is guarded and logged without a line of its own.

A route is about whatever its address names. It lives here because any app's rows may be named.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import render
from django.utils.translation import gettext as _
from rest_framework import exceptions
from rest_framework.permissions import IsAuthenticated
from rest_framework.request import Request

from apps.annotation import veil
from apps.annotation.access import start_page
from apps.annotation.models import Assignment, Study
from apps.core import acting, audit
from apps.core.audit import Action
from apps.corpus import queries
from apps.corpus.models import Corpus, Document
from apps.pipeline.models import Run, Selection
from apps.pipeline.shortening.models import Shortening

_NAMED: dict[str, tuple[Any, str, str]] = {
    "corpus_id": (Corpus, "id", ""),
    "run_id": (Run, "corpus", ""),
    "document_id": (Document, "corpus", "id"),
    "selection_id": (Selection, "document__corpus", "document"),
    "shortening_id": (Shortening, "selection__document__corpus", "selection__document"),
    "assignment_id": (Assignment, "item__study__corpus", "item__document"),
}
"""By a route's argument: its table, and the ways from there to a corpus and to a document."""


class Subject(NamedTuple):
    corpus: Corpus | None = None
    study: Study | None = None
    document: int | None = None


class Oversight:
    """A middleware. It guards pages, as `MayRead` does the API, where the caller is known only later."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponseBase]) -> None:
        self._get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponseBase:
        before = acting.request.set(request)
        try:
            response = self._get_response(request)
            _log(request, response)  # Before it is sent: what cannot be logged is not shown.
            return response
        finally:
            acting.request.reset(before)

    def process_view(self, request: HttpRequest, view: Any, positional: Any, named: Any) -> HttpResponse | None:
        try:
            if getattr(view, "login_required", True):
                _check(request)
        except veil.Veiled as error:
            return self.process_exception(request, error)
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        if not isinstance(error, veil.Veiled):
            return None
        user: Any = request.user
        blind = veil.blind_parts(user, error.corpus_id)
        parts = [(part, start_page(part), veil.runs_it(user, part.study)) for part in blind]
        context = {"corpus_id": error.corpus_id, "parts": parts, "ends": not all(runs for *_part, runs in parts)}
        return render(request, "annotation/veiled.html", context, status=error.status)


class MayRead(IsAuthenticated):
    def has_permission(self, request: Request, view: Any) -> bool:
        if signed_in := super().has_permission(request, view):
            try:
                _check(request._request)
            except PermissionDenied as error:
                raise exceptions.PermissionDenied(str(error)) from error
        return signed_in


def _check(request: HttpRequest) -> None:
    """A study's routes have guards of their own, and do not come here."""
    if request.resolver_match and _NAMED.keys() & request.resolver_match.kwargs.keys():
        if not (corpus := _subject(request).corpus):  # Rows outlast their corpus while it is being deleted.
            raise Http404
        if not queries.is_open_to(corpus, request.user):
            raise PermissionDenied(_("This corpus is open only to those who run its error analysis."))
        if not getattr(request.resolver_match.func, "names_no_system", False):
            veil.check_corpus(request.user, corpus.id)


def _subject(request: HttpRequest) -> Subject:
    if "subject" not in vars(request):
        vars(request)["subject"] = _find(request.resolver_match.kwargs if request.resolver_match else {})
    return vars(request)["subject"]


def _find(arguments: Mapping[str, Any]) -> Subject:
    corpus = document = None
    for name in _NAMED.keys() & arguments.keys():
        model, to_corpus, to_document = _NAMED[name]
        for row in model.objects.filter(id=arguments[name]).values(to_corpus, to_document or to_corpus):
            corpus, document = row[to_corpus], row.get(to_document)
    if "study_id" in arguments:
        study = Study.objects.select_related("corpus").defer("definition").filter(id=arguments["study_id"]).first()
        return Subject(study.corpus if study else None, study, document)
    return Subject(Corpus.objects.filter(id=corpus).first() if corpus else None, None, document)


def _log(request: HttpRequest, response: HttpResponseBase) -> None:
    match = request.resolver_match
    if match is None or (getattr(match.func, "unlogged", False) and response.status_code != 403):
        return
    noted = vars(request).get("audit", {})
    if "secret" in match.kwargs or not ("who" in noted or request.user.is_authenticated):
        return
    subject = _subject(request)
    if action := _action(request, response, named=any(subject) or "key" in match.kwargs):
        # A refusal comes before the route has checked the free parts of its address, which could hold anything.
        unchecked = action == Action.REFUSED and any(isinstance(part, str) for part in match.kwargs.values())
        what = f"/{match.route}" if unchecked else request.path
        audit.record(**{"action": action, "what": what} | subject._asdict() | noted)


def _action(request: HttpRequest, response: HttpResponseBase, *, named: bool) -> str | None:
    status, reading = response.status_code, request.method in ("GET", "HEAD")
    page = not acting.is_api(request)
    if status == 403:
        return Action.REFUSED
    if request.method == "OPTIONS" or (status >= 400 and not (page and status in (409, 422))):
        return None
    if response.get("Content-Disposition", "").startswith("attachment"):
        return Action.EXPORTED
    if reading or (page and not 300 <= status < 400):  # A page answers a change with a redirect.
        return Action.VIEWED if named and not 300 <= status < 400 else None
    return Action.DELETED if request.method == "DELETE" or request.path.endswith("/remove/") else Action.CHANGED
