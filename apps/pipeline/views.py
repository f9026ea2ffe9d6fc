"""Runs, their picks, and the prompts."""

from typing import Any

from django.contrib import messages
from django.db.models import Count, QuerySet
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.html import escape
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.annotation.access import Right, study_page
from apps.annotation.models import Rater
from apps.catalogue.pools import TITLES
from apps.core import audit, later
from apps.core.commands import names
from apps.core.web import download, errors_on, page_of, researcher, whole_number
from apps.corpus.queries import of_kind
from apps.corpus.views import chosen_corpus
from apps.pipeline import adapters, estimates, kinds, picks, prompts, runs
from apps.pipeline.comparing import pools
from apps.pipeline.explaining import explain
from apps.pipeline.extractors import views as extractors
from apps.pipeline.faithful import views as faithful
from apps.pipeline.faithful.forms import FaithfulForm
from apps.pipeline.forms import JudgeForm, PromptForm, RunForm, TuningForm
from apps.pipeline.meetings import views as meetings
from apps.pipeline.meetings.forms import MeetingForm
from apps.pipeline.models import Prompt, Run, Selection
from apps.pipeline.tuning import curve
from secondread.errors import UserError
from secondread.prompts import TASKS, built_in
from secondread.quartz.settings import PARTS, PRESETS
from secondread.reporting.pool_size import reuse

_EXPERIMENT_PAGES: dict[str, str] = {
    Run.Method.FAITHFUL: "pipeline/faithful/run.html",
    Run.Method.MEETING: "pipeline/meetings/run.html",
}
_SCORED_AT_ONCE = 40


def run_list(request: HttpRequest) -> HttpResponse:
    return render(request, "pipeline/list.html", {"page": page_of(request, runs.worth_listing())})


def new_run(request: HttpRequest) -> HttpResponse:
    if (corpus := chosen_corpus(request)) is None:
        return render(request, "pipeline/new.html")
    form = RunForm(request.POST or None, corpus=corpus, initial=request.GET.dict())
    if form.is_valid():
        with errors_on(form):
            return redirect(runs.create_run(**form.run()))
    return render(request, "pipeline/new.html", {"form": form, "corpus": corpus, "presets": PRESETS})


@audit.unlogged
@require_POST
def estimate(request: HttpRequest) -> HttpResponse:
    """A line for a form, as it is filled in. What is wrong with a field is said once it is sent."""
    own: dict[str, Any] = {
        Run.Method.FINETUNE: TuningForm,
        Run.Method.FAITHFUL: FaithfulForm,
        Run.Method.MEETING: MeetingForm,
    }
    line, kind = "", own.get(request.POST.get("method", ""), RunForm)
    if (corpus := chosen_corpus(request)) and (form := kind(request.POST, corpus=corpus)).is_valid():
        try:
            line = str(estimates.estimate(**form.run()))
        except UserError as error:
            line = str(error)
    return HttpResponse(escape(line))


def new_tuning(request: HttpRequest, corpus_id: int) -> HttpResponse:
    corpus = get_object_or_404(of_kind(), id=corpus_id)
    form = TuningForm(request.POST or None, corpus=corpus)
    if form.is_valid():
        with errors_on(form):
            return redirect(runs.create_run(**form.run()))
    return render(request, "pipeline/tune.html", {"form": form, "corpus": corpus})


def adapter(request: HttpRequest, run_id: int) -> HttpResponseBase:
    if (name := get_object_or_404(Run, id=run_id).adapter) not in adapters.names():
        raise Http404
    return download(adapters.zipped(name), name=name, suffix="zip")


@study_page(Right.MANAGE)
def judges_page(request: HttpRequest, owner: Rater) -> HttpResponse:
    study, form = owner.study, JudgeForm(request.POST or None)
    if study.is_audit:
        return redirect("audit-add-checker", study.id)
    if study.corpus and form.is_valid():
        with errors_on(form):
            data = form.cleaned_data
            options = {"study": study.name, "scope": data["scope"], "extractor": data["extractor"]}
            return redirect(
                runs.create_run(
                    method=Run.Method.JUDGE,
                    corpus=study.corpus,
                    models=names(data["models"]),
                    limit=data["limit"],
                    options=options,
                    hosts=names(data["hosts"]),
                )
            )
    context = {"study": study, "viewer": owner, "form": form, "runs": runs.with_counts().filter(study=study)}
    return render(request, "pipeline/judges.html", context)


def run_page(request: HttpRequest, run_id: int) -> HttpResponse:
    run: Any = get_object_or_404(runs.with_counts(), id=run_id)
    if run.method in _EXPERIMENT_PAGES and not run.active and later.is_due(request, run.done, _SCORED_AT_ONCE):
        return later.frame(request, _EXPERIMENT_PAGES[run.method], {"run": run})
    template, context = _picks_shown(request, run) if run.picks else _other_run(request, run)
    return render(request, template, context | {"run": run, "destinations": runs.destinations(run)})


def _finished(run: Run) -> QuerySet[Selection]:
    """A join would be made for every row that a late page skips."""
    return run.selections.exclude(state=Selection.State.WAITING).prefetch_related("document", "winner__system")


def _picks_shown(request: HttpRequest, run: Run) -> tuple[str, dict[str, Any]]:
    return "pipeline/run.html", {
        "current": picks.current_system(run.corpus_id),
        "wins": runs.wins(run),
        "parts": {str(TITLES[part]): run.settings[part] for part in PARTS if run.settings[part]},
        "page": page_of(request, _finished(run)),
        "has_reference": run.corpus.systems.filter(name="reference").exists(),
    }


def _other_run(request: HttpRequest, run: Run) -> tuple[str, dict[str, Any]]:
    if run.method == Run.Method.FAITHFUL:
        return _EXPERIMENT_PAGES[run.method], faithful.run_context(request, run)
    if run.method == Run.Method.EXTRACTOR:
        return "pipeline/extractors/run.html", extractors.run_context(run)
    if run.method == Run.Method.MEETING:
        return _EXPERIMENT_PAGES[run.method], meetings.run_context(request, run)
    if run.method == Run.Method.HINTS:
        return "pipeline/hints_run.html", {}
    if run.method in (Run.Method.SCORE, Run.Method.SUBPOOLS):
        return "pipeline/compare_run.html", {"reuse": reuse(pools.calls(run))}
    problems = {"page": page_of(request, _finished(run).exclude(problems=[]))}
    if run.method == Run.Method.FINETUNE:
        examples = run.selections.order_by().values_list("winner__system__name").annotate(Count("id"))
        return "pipeline/tune_run.html", problems | {"examples": examples, "curve": curve(run.losses)}
    if run.method == Run.Method.SUMMARISE:
        first = run.selections.filter(state=Selection.State.DONE).values_list("document", flat=True).first()
        return "pipeline/summarise_run.html", problems | {"first": first}
    return kinds.PAGES.get(run.method, "pipeline/judge_run.html"), problems


@require_POST
def change_run(request: HttpRequest, run_id: int, cancel: bool) -> HttpResponse:
    run = get_object_or_404(Run, id=run_id)
    (runs.cancel if cancel else runs.resume)(run)
    return redirect(run)


def selection_page(request: HttpRequest, selection_id: int) -> HttpResponse:
    selection = get_object_or_404(Selection.objects.select_related("run__corpus", "document"), id=selection_id)
    if not selection.run.picks and selection.run.method not in Run.EXPERIMENTS:
        return redirect(selection.run)
    siblings = selection.run.selections.exclude(state=Selection.State.WAITING).values_list("id", flat=True)
    context = {
        "selection": selection,
        "previous": siblings.filter(id__lt=selection.id).last(),
        "next": siblings.filter(id__gt=selection.id).first(),
    }
    if selection.run.method == Run.Method.FAITHFUL:
        return render(request, "pipeline/faithful/dialogue.html", context | faithful.dialogue_context(selection))
    if selection.run.method == Run.Method.MEETING:
        return render(
            request, "pipeline/meetings/meeting.html", context | meetings.dialogue_context(request, selection)
        )
    superseded = selection.winner and selection.winner.system_id != selection.document.selected_id
    return render(request, "pipeline/why.html", context | {"superseded": superseded} | explain(selection))


def prompt_list(request: HttpRequest) -> HttpResponse:
    tasks = [(title, prompts.current(task)) for task, title in prompts.TITLES.items()]
    return render(request, "pipeline/prompts.html", {"tasks": tasks})


def prompt_page(request: HttpRequest, task: str) -> HttpResponse:
    if task not in TASKS:
        raise Http404
    latest = prompts.current(task)
    versions = Prompt.objects.filter(task=task).select_related("author")
    shown = versions.filter(version=whole_number(request.GET.get("version"))).first() or latest
    form = PromptForm(request.POST or None, initial=shown.body)
    if "restore" in request.POST or form.is_valid():
        with errors_on(form):
            body = built_in(task) if "restore" in request.POST else form.task()
            saved = prompts.save(task, body, author=researcher(request))
            messages.success(
                request, _("New runs use version {version}. Earlier runs keep their own.").format(version=saved.version)
            )
            return redirect("prompt", task)
    context = {"title": prompts.TITLES[task], "form": form, "shown": shown, "latest": latest, "versions": versions}
    return render(request, "pipeline/prompt.html", context)
