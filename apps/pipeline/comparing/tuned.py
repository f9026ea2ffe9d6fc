"""Which systems are tuned models, and what each has learnt."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import Count, QuerySet

from apps.corpus.models import Document, System
from apps.corpus.queries import text_hashes
from apps.pipeline.models import Run, Selection
from secondread.engines.hub import short_name
from secondread.records import is_reference

SOURCES = ("picks", "references", "experts")


@dataclass(frozen=True)
class Tuned:
    """A model that was tuned again counts what it learnt each time."""

    base: str
    """The model before any tuning."""
    examples: Counter[str]
    """By each of `SOURCES`."""
    learnt: set[int]
    """The dialogues in the comparison that have the text of an example, whichever corpus or split that was in."""


class _Lesson(NamedTuple):
    """One tuning."""

    run: Run
    references: int | None = None
    """For a faithful or meeting run's summariser, how many it learnt."""


def tuned_systems(systems: Sequence[System], documents: QuerySet[Document]) -> dict[int, Tuned]:
    lessons = {run.adapter: _Lesson(run) for run in Run.objects.filter(method=Run.Method.FINETUNE)}
    # Latest first, so that a summariser which several runs share is left with the one that trained it.
    for run in Run.objects.filter(method__in=Run.EXPERIMENTS).select_related("experiment"):
        lessons |= {each["model"]: _Lesson(run, each["examples"]) for each in run.experiment.trainings.values()}
    lineages = {system.id: own for system in systems if (own := list(_lineage(system.model, lessons)))}
    texts = dict(text_hashes(documents)) if lineages else {}
    return {system: _tuned(own, texts) for system, own in lineages.items()}


def _lineage(model: str, lessons: dict[str, _Lesson]) -> Iterator[_Lesson]:
    """By name, not by folder: the data folder may have moved."""
    while lesson := lessons.get(short_name(model)):
        yield lesson
        model = lesson.run.settings["writers"][0]


def _tuned(lessons: Sequence[_Lesson], texts: dict[int, int]) -> Tuned:
    runs = [lesson.run for lesson in lessons if lesson.references is None]
    examples = Selection.objects.filter(run__in=runs, state=Selection.State.DONE).order_by()
    reviewed, counts = {run.settings["reviewed"] for run in runs}, Counter[str]()
    for name, kind, count in examples.values_list("winner__system__name", "winner__system__kind").annotate(Count("id")):
        by_experts = kind == System.Kind.REVIEWED or name in reviewed
        counts["references" if is_reference(name) else "experts" if by_experts else "picks"] += count
    seen = {text for _, text in text_hashes(Document.objects.filter(id__in=examples.values("document")).order_by())}
    for run, references in lessons:
        if references is not None:
            counts["references"] += references
            own = set(run.experiment.roles["train"])
            seen |= {text for id_, text in text_hashes(run.corpus.documents.order_by()) if id_ in own}
    return Tuned(lessons[-1].run.settings["writers"][0], counts, {id_ for id_, text in texts.items() if text in seen})
