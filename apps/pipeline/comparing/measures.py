"""Keeps each summary's figures against its references, so that a comparison reads no text. A `score` run finds them."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import partial

import numpy as np
from django.db import transaction
from django.db.models import TextField
from django.db.models.functions import Cast
from django.utils.translation import gettext_noop
from pydantic_core import from_json

from apps.corpus.models import Document, Summary
from apps.pipeline import picks, planning, runs
from apps.pipeline.comparing.scope import EMPTY, Scope, Summaries
from apps.pipeline.models import Measure, Run, Selection
from apps.pipeline.tracking import Tracker
from apps.pipeline.work import Work
from secondread.engines.pool import Pool
from secondread.language import spoken_language
from secondread.metrics import kept
from secondread.metrics.tally import Case, Tally
from secondread.records import is_reference

_AT_ONCE = 600
"""So few summaries take about a second for ROUGE and BLEU, and need not queue behind a run of hours."""

Measurer = Callable[[Sequence[Case]], tuple[kept.Figures, str]]


class Measured:
    """The figures of one kind that still hold, for a comparison's dialogues."""

    def __init__(self, scope: Scope, kind: str) -> None:
        self._scope, self.kind = scope, kind
        stored = Measure.objects.filter(document__in=scope.documents, kind=kind)
        self._figures, self._methods = {}, {}
        # Read as text, as this parser takes a third of the time of the field's own.
        rows = stored.values_list("document", Cast("references", TextField()), Cast("figures", TextField()), "method")
        for document, references, figures, method in rows:
            if from_json(references) == scope.references.get(document):
                self._figures[document], self._methods[document] = from_json(figures), method
        self._known = {int(summary) for figures in self._figures.values() for summary in figures} - {EMPTY}

    def lacking(self, rows: Iterable[Summaries]) -> set[int]:
        unknown = ((d, summary) for row in rows for d, summary in row.items() if summary not in self._known)
        return {d for d, summary in unknown if str(summary) not in self._figures.get(d, ())}

    def figures(self, rows: Sequence[Summaries]) -> np.ndarray:
        """One row's after another's."""
        return np.array([self._figures[d][str(summary)] for row in rows for d, summary in row.items()])

    def tallies(self, figures: np.ndarray, documents: Collection[int]) -> dict[str, Tally]:
        if self.kind == Measure.Kind.OVERLAP:
            return kept.overlap_tallies(figures, {self._scope.languages[document] for document in documents})
        return kept.similarity_tallies(figures, " ".join(sorted({self._methods[document] for document in documents})))


def latest_run(scope: Scope, kind: str) -> Run | None:
    return scope.corpus.runs.filter(method=Run.Method.SCORE, settings__kind=kind).first()


def start(scope: Scope, kind: str, documents: Collection[int], systems: Collection[int]) -> Run | None:
    """Returns the run to wait for, if there is one."""
    if kind == Measure.Kind.OVERLAP and len(documents) * len(systems) <= _AT_ONCE:
        _save(_measure(list(scope.documents.filter(id__in=documents)), systems, kind, _overlap))
        return None
    with transaction.atomic():
        picks.lock(scope.corpus.id)
        if (run := latest_run(scope, kind)) and run.active:
            return run
        run = scope.corpus.runs.create(
            method=Run.Method.SCORE,
            settings={"kind": kind, "systems": sorted(systems)},
            queue="cpu" if kind == Measure.Kind.OVERLAP else planning.best_queue(),
            language=spoken_language(),
        )
        runs.enlist(run, sorted(documents))
        runs.send(run)
    return run


class ScoreWork(Work):
    nothing_done = gettext_noop("No summary could be scored.")
    calls_models = False

    def __init__(self, run: Run, pool: Pool, tracker: Tracker) -> None:
        super().__init__(run, pool, tracker)
        self._kind, self._systems = run.settings["kind"], run.settings["systems"]

    def shard_size(self, *, first: bool) -> int:
        """Large, as BERTScore's model is loaded for each."""
        return 250

    def do(self, shard: Sequence[Selection]) -> list[Measure]:
        measurer = _overlap if self._kind == Measure.Kind.OVERLAP else self._similarity
        return _measure([selection.document for selection in shard], self._systems, self._kind, measurer)

    def store(self, shard: Sequence[Selection], measures: Sequence[Measure]) -> None:
        _save(measures)
        Selection.objects.filter(id__in=[selection.id for selection in shard]).update(state=Selection.State.DONE)

    def _similarity(self, cases: Sequence[Case]) -> tuple[kept.Figures, str]:
        progress = partial(self._tracker.report, gettext_noop("Scoring summaries"), "BERTScore")
        progress(0, len(cases))
        return kept.similarity(cases, progress, self._tracker.tick)


def _overlap(cases: Sequence[Case]) -> tuple[kept.Figures, str]:
    return kept.overlap(cases), ""


def _measure(documents: Sequence[Document], systems: Collection[int], kind: str, measurer: Measurer) -> list[Measure]:
    """Each text once, as a pick is a copy of another summary. Each language has its own method."""
    earlier = {each.document_id: each for each in Measure.objects.filter(document__in=documents, kind=kind)}
    summaries = defaultdict(list)
    for summary in Summary.objects.filter(document__in=documents).select_related("system"):
        summaries[summary.document_id].append(summary)
    measures, wanted = [], defaultdict[str, dict](dict)
    for document in documents:
        references = {s.id: s.text for s in summaries[document.id] if is_reference(s.system.name)}
        measure = Measure(document=document, kind=kind, references=list(references), figures={})
        if (old := earlier.get(document.id)) and old.references == measure.references:
            measure.figures, measure.method = old.figures, old.method
        texts = {EMPTY: ""} | {s.id: s.text for s in summaries[document.id] if s.system_id in systems}
        for id_, text in texts.items() if references else ():
            if str(id_) not in measure.figures:
                case = Case(text, tuple(references.values()), document.language)
                wanted[document.language].setdefault(case, []).append((measure, str(id_)))
        measures.append(measure)
    for cases in wanted.values():
        found, method = measurer(list(cases))
        for figures, places in zip(found, cases.values(), strict=True):
            for measure, key in places:
                measure.figures[key], measure.method = figures, method
    return measures


def _save(measures: Sequence[Measure]) -> None:
    fields = ["references", "figures", "method"]
    Measure.objects.bulk_create(
        measures, update_conflicts=True, unique_fields=["document", "kind"], update_fields=fields
    )
