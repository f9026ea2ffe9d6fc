"""The results, the map, an abstract's page and the checkers, for owners and analysts."""

from collections.abc import Iterable, Mapping
from typing import Any

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.annotation.access import Right, study_page
from apps.annotation.checklist import exposure
from apps.annotation.models import Rater
from apps.annotation.views.waiting import figures_later
from apps.consort.results import blinding, checkers, error_analysis, matrix, report, sheets
from apps.consort.results.audit import REVIEWERS, Audit
from apps.core.web import download, errors_as_messages, own_path, page_of, whole_number
from secondread.consort import adherence_layout

_FIRST_ROWS = 15
_FRAME = "consort/results/_frame.html"


def audit_of(viewer: Rater, *, only: int | None = None) -> Audit:
    if not viewer.study.is_audit or not (audit := Audit(viewer.study, only=only)).rows:
        raise Http404
    return audit


@study_page(Right.READ)
@figures_later(40_000, _FRAME)
def results_page(request: HttpRequest, viewer: Rater) -> HttpResponse:
    audit = audit_of(viewer)
    context = _map(request, viewer, audit, _FIRST_ROWS)
    found = report.results(audit, context["checker"])
    context |= {
        "found": found,
        "progress": adherence_layout.progress(found),
        "sections": adherence_layout.sections(found),
        "labelled": bool(audit.labels),
    }
    return render(request, "consort/results/results.html", context)


@study_page(Right.READ)
@figures_later(80_000, _FRAME)
def map_page(request: HttpRequest, viewer: Rater) -> HttpResponse:
    return render(request, "consort/results/map.html", _map(request, viewer, audit_of(viewer), 50))


@study_page(Right.READ)
def abstract_page(request: HttpRequest, viewer: Rater, document_id: int) -> HttpResponse:
    audit = audit_of(viewer, only=document_id)
    context = _frame(request, viewer, audit) | {"abstract": audit.abstracts[0], "verdicts": []}
    if context["unreviewed"] and not context["revealed"]:
        return render(request, "consort/results/abstract.html", context)
    given = matrix.verdicts_on(audit)
    blinding.record_exposure(viewer, [document_id] if given else [])
    found = matrix.abstract(audit, given)
    wanted = whole_number(request.GET.get("checker") or request.GET.get("source"))
    chosen = wanted if wanted in given else next(iter(given), 0)
    columns = [found["answers"], *found["reviewers"].values()]
    columns += [{verdict.code: verdict.answer for verdict in own} for own in given.values()]
    rows = [
        (criterion.code, criterion.said("title"), [_cell(own.get(criterion.code, "pending")) for own in columns])
        for criterion in audit.checklist.criteria
    ]
    context |= {"found": found, "rows": rows, "chosen": chosen, "verdicts": given.get(chosen, [])}
    return render(request, "consort/results/abstract.html", context | {"legend": _legend(columns)})


@study_page(Right.READ)
@figures_later(20_000, _FRAME)
def checkers_page(request: HttpRequest, viewer: Rater) -> HttpResponse:
    audit, against = audit_of(viewer), request.GET.get("against", "")
    found = checkers.Truth(audit, against if against in checkers.TRUTHS else "").document()
    each = {own["id"]: own for own in found["checkers"]}
    chosen = each.get(whole_number(request.GET.get("checker"))) or next(iter(each.values()), None)
    context = {"study": viewer.study, "viewer": viewer, "found": found, "chosen": chosen}
    if chosen:
        checker = audit.checker(str(chosen["id"]))
        analyses = error_analysis.outcomes(checker, viewer.user)
        context |= {
            "against": checkers.against(found),
            "overview": checkers.overview(found),
            "section": checkers.sections(found)[chosen["id"]],
            "analyses": [(own["study"], error_analysis.section(own)) for own in analyses],
            "seed": error_analysis.next_seed(checker),
            "most_seed": error_analysis.MOST_SEED,
        }
    return render(request, "consort/results/checkers.html", context)


@study_page(Right.MANAGE)
@require_POST
def analyse(request: HttpRequest, viewer: Rater, checker_id: int) -> HttpResponse:
    audit, seed, against = audit_of(viewer), request.POST.get("seed", "0").strip(), request.POST.get("against", "")
    with errors_as_messages(request):
        number = whole_number(seed) or (0 if seed in ("", "0") else -1)
        checker = audit.checker(str(checker_id))
        error_analysis.create(audit.study, checker, owner=viewer.user, seed=number, against=against)
        messages.success(
            request, _("The error analysis is ready. Open its studies, below, to grade or to invite people.")
        )
    query = {"checker": checker_id} | ({"against": against} if against in checkers.TRUTHS else {})
    return redirect(reverse("audit-checkers", args=[viewer.study_id], query=query))


@study_page(Right.READ)
@require_POST
def reveal(request: HttpRequest, viewer: Rater) -> HttpResponse:
    blinding.set_revealed(request, viewer, "hide" not in request.POST)
    back = request.POST.get("back", "")
    return redirect(own_path(back) or reverse("audit-results", args=[viewer.study_id]))


@study_page(Right.READ)
def export(request: HttpRequest, viewer: Rater, name: str) -> HttpResponseBase:
    with errors_as_messages(request):
        return file(request, viewer, name)
    return redirect("audit-results", viewer.study_id)


def file(request: HttpRequest, viewer: Rater, name: str) -> HttpResponseBase:
    if name not in report.FILES or not viewer.study.is_audit:
        raise Http404
    choice = {key: request.GET.get(key, "") for key in ("source", "against")}
    stem, _dot, suffix = name.partition(".")
    content = report.export(viewer.study, name, **choice)
    if name not in report.TOTALS:
        exposure.reveal_if_reviewing(viewer)
    return download(content, name=f"{viewer.study.name} {stem}", suffix=suffix)


def _frame(request: HttpRequest, viewer: Rater, audit: Audit) -> dict[str, Any]:
    return {
        "study": viewer.study,
        "viewer": viewer,
        "checklist": audit.checklist,
        "unreviewed": blinding.unreviewed(viewer) & audit.rows.keys(),
        "revealed": blinding.revealed(request, viewer),
    }


def _map(request: HttpRequest, viewer: Rater, audit: Audit, size: int) -> dict[str, Any]:
    """A stale or mistyped address gets the default source or order, and a message."""
    context, checker, sort = _frame(request, viewer, audit), audit.source(), request.GET.get("sort", "")
    with errors_as_messages(request):
        checker = audit.source(request.GET.get("source", ""))
    rows = matrix.veiled(sheets.matrix(audit, checker), () if context["revealed"] else context["unreviewed"])
    with errors_as_messages(request):
        rows = matrix.ordered(rows, sort, audit.checklist.codes)
    page = page_of(request, rows, size)
    blinding.record_exposure(viewer, [row["document"] for row in page if checker and row["answered"]])
    columns = [(key, text, "") for key, text in (("title", _("Abstract")), ("year", _("Year")), ("score", _("Score")))]
    columns += [(matrix.CRITERION + each.code, each.code, each.said("title")) for each in audit.checklist.criteria]
    return context | {
        "checker": checker,
        "checkers": audit.checkers,
        "source": checker.id if checker else REVIEWERS,
        "page": page,
        "rows": [(row, list(map(_cell, row["answers"].values()))) for row in page],
        "columns": [
            {"text": text, "title": title, "sort": f"-{key}" if sort == key else key}
            | {"order": {key: "ascending", f"-{key}": "descending"}.get(sort)}
            for key, text, title in columns
        ],
        "legend": _legend(row["answers"] for row in page),
    }


def _legend(answers: Iterable[Mapping[str, str]]) -> list[tuple[str, str, str]]:
    used = {state for own in answers for state in own.values()}
    return [_cell(state) for state in matrix.SIGNS if state in used]


def _cell(state: str) -> tuple[str, str, str]:
    sign, word = matrix.SIGNS[state]
    return state, sign, str(word)
