"""A `hints` run: finds a review study's hints ahead, with what the dialogues' question–answer pairs add to them."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict
from itertools import islice

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext_noop

from apps.annotation.design import design_of
from apps.annotation.models import Slot, Study
from apps.annotation.review.models import Prepared
from apps.corpus import arrivals
from apps.corpus.models import Corpus, Document
from apps.pipeline import questions, runs
from apps.pipeline.models import Run, Selection
from apps.pipeline.work import Work
from secondread.hints.records import Case
from secondread.language import spoken_language
from secondread.records import spoken
from secondread.review.sections import split
from secondread.text import without_reasoning


def refresh(corpus_id: int, documents: QuerySet[Document]) -> None:
    """After these dialogues' pairs, or the answers to them, have changed."""
    for study in Study.objects.filter(corpus=corpus_id, closed_at=None):
        queue(study, documents)


def queue(study: Study, documents: QuerySet[Document] | None = None) -> None:
    """In the order in which reviewers get the reports. Until its turn, a report has the hints that need no worker.

    The caller's transaction takes only one step's worth, and any more follow once it has committed.
    """
    if not study.is_review or not design_of(study).phases[0].hints:
        return
    items = study.items.all() if documents is None else study.items.filter(document__in=documents)
    wanted = list(dict.fromkeys(items.order_by("id").values_list("document", flat=True)))
    parts = arrivals.in_steps(wanted)
    _add(study, islice(parts, 1))
    transaction.on_commit(lambda: _add(study, parts), robust=True)


class HintsWork(Work):
    nothing_done = gettext_noop("No report got its hints.")
    calls_models = False

    def do(self, shard: Sequence[Selection]) -> list[Prepared]:
        from secondread.hints import find_hints  # Slow to import, and every new study comes through this module.

        study = Study.objects.get(runs=self._run)
        template = design_of(study).phases[0].template
        slots = Slot.objects.filter(item__study=study, item__document__in=[s.document_id for s in shard])
        summaries = {slot.id: slot.summary for slot in slots.select_related("summary__document") if slot.summary}
        asked, found = questions.asked_of(list(summaries.values())), []
        for slot, summary in summaries.items():
            report, call = without_reasoning(summary.text), summary.document
            parts = split(report, template)
            hints = find_hints(Case(spoken(call.turns), call.language, report, parts, asked[summary.id]))
            found.append(Prepared(slot_id=slot, parts=list(map(asdict, parts)), hints=asdict(hints)))
        return found

    def store(self, shard: Sequence[Selection], found: list[Prepared]) -> None:
        """A study that was redefined meanwhile has other slots, and another run for them."""
        there = set(Slot.objects.filter(id__in=[each.slot_id for each in found]).values_list("id", flat=True))
        Prepared.objects.filter(slot__in=there).delete()
        Prepared.objects.bulk_create(each for each in found if each.slot_id in there)
        Selection.objects.filter(id__in=[selection.id for selection in shard]).update(state=Selection.State.DONE)


def _add(study: Study, parts: Iterable[Sequence[int]]) -> None:
    """If a worker begins the run meanwhile, the rest make another."""
    pace = arrivals.Pace()
    for part in parts:
        with pace.step():
            runs.enlist(runs.not_begun(study.runs.filter(method=Run.Method.HINTS)) or _start(study), part)


def _start(study: Study) -> Run:
    run = Run(method=Run.Method.HINTS, study=study, settings={}, queue="cpu", language=spoken_language())
    run.corpus = Corpus.objects.get(studies=study)
    run.save()
    runs.send(run)
    return run
