from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.html import format_html

from apps.core import later
from apps.core.web import download, errors_as_messages, researcher
from apps.corpus.queries import of_kind
from apps.pipeline import runs
from apps.pipeline.comparing import report
from apps.pipeline.comparing.forms import ChoiceForm
from apps.pipeline.comparing.scope import Scope
from apps.pipeline.models import Run
from secondread.reporting.comparison import absences
from secondread.reporting.parts import Block, Cell, Number, Section, Table
from secondread.reporting.pool_size import plots

_COMPARED_AT_ONCE = 1000


def page(request: HttpRequest, corpus_id: int) -> HttpResponse:
    corpus = get_object_or_404(of_kind(), id=corpus_id)
    if later.is_due(request, corpus.documents.count(), _COMPARED_AT_ONCE):
        return later.frame(request, "pipeline/compare.html", {"corpus": corpus})
    form = ChoiceForm(request.GET, corpus=corpus)
    comparison = report.Comparison(form.scope())
    if (work := request.POST.get("work")) in report.WORK:
        with errors_as_messages(request):
            comparison.start(work)
        return _reload() if "HX-Request" in request.headers else redirect(f"{request.get_full_path()}#{work}")
    document = comparison.document(researcher(request))
    context = {
        "corpus": corpus,
        "form": form,
        "run": comparison.scope.run,
        "destinations": comparison.scope.run and runs.destinations(comparison.scope.run),
        "found": document,
        "sections": {key: stacked(section) for key, section in report.sections(document, drawn=True).items()},
        "absent": absences(document),
        "plots": plots(document["pool_size"]) if document["pool_size"] else [],
        "pending": {work: _with_run(facts) for work, facts in document["pending"].items()},
    }
    return render(request, "pipeline/compare.html", context)


def progress(request: HttpRequest, run_id: int) -> HttpResponse:
    """The page asks for this alone, so that waiting costs no statistics."""
    run = get_object_or_404(runs.with_counts(), id=run_id)
    return render(request, "pipeline/_progress.html", {"job": run}) if run.active else _reload()


def export(request: HttpRequest, corpus_id: int, name: str) -> HttpResponseBase:
    form = ChoiceForm(request.GET, corpus=get_object_or_404(of_kind(), id=corpus_id))
    if form.is_valid():
        with errors_as_messages(request):
            return file(request, form.scope(), name)
    return redirect(f"{reverse('comparison', args=[corpus_id])}?{request.GET.urlencode()}")


def file(request: HttpRequest, scope: Scope, name: str) -> HttpResponseBase:
    if name not in report.FILES:
        raise Http404
    stem, _, suffix = name.partition(".")
    content = report.file(report.Comparison(scope).document(researcher(request)), name)
    return download(content, name=f"{scope.corpus.name} {scope.split} {stem}", suffix=suffix)


def stacked(section: Section) -> Section:
    """Each interval goes under its value, where files have it beside."""
    return replace(section, blocks=list(map(_stacked, section.blocks)))


def _stacked(block: Block) -> Block:
    def under(cell: Cell) -> Cell:
        value, bracket, ends = str(cell).partition(" [")
        return format_html("{} <small>[{}</small>", value, ends) if bracket and isinstance(cell, Number) else cell

    return replace(block, rows=[list(map(under, row)) for row in block.rows]) if isinstance(block, Table) else block


def _with_run(facts: Mapping[str, Any]) -> dict[str, Any]:
    job: Run | None = runs.with_counts().filter(id=facts["run"]).first() if facts["run"] else None
    return {**facts, "job": job}


def _reload() -> HttpResponse:
    return HttpResponse(headers={"HX-Refresh": "true"})
