"""Which systems are tuned models, and what each has learnt."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from django.db.models import Count, QuerySet, TextField
from django.db.models.functions import Cast

from apps.corpus.models import Document, System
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


def tuned_systems(systems: Sequence[System], documents: QuerySet[Document]) -> dict[int, Tuned]:
    tunings = {run.adapter: run for run in Run.objects.filter(method=Run.Method.FINETUNE)}
    lineages = {system.id: own for system in systems if (own := list(_lineage(system.model, tunings)))}
    texts = dict(_texts(documents)) if lineages else {}
    return {system: _tuned(runs, texts) for system, runs in lineages.items()}


def _lineage(model: str, tunings: dict[str, Run]) -> Iterator[Run]:
    """By name, not by folder: the data folder may have moved."""
    while run := tunings.get(short_name(model)):
        yield run
        model = run.settings["writers"][0]


def _texts(documents: QuerySet[Document]) -> Iterator[tuple[int, int]]:
    return ((id_, hash(text)) for id_, text in documents.values_list("id", Cast("turns", TextField())).iterator())


def _tuned(runs: Sequence[Run], texts: dict[int, int]) -> Tuned:
    examples = Selection.objects.filter(run__in=runs, state=Selection.State.DONE).order_by()
    reviewed, counts = {run.settings["reviewed"] for run in runs}, Counter[str]()
    for name, kind, count in examples.values_list("winner__system__name", "winner__system__kind").annotate(Count("id")):
        by_experts = kind == System.Kind.REVIEWED or name in reviewed
        counts["references" if is_reference(name) else "experts" if by_experts else "picks"] += count
    seen = {text for _, text in _texts(Document.objects.filter(id__in=examples.values("document")).order_by())}
    return Tuned(runs[-1].settings["writers"][0], counts, {id_ for id_, text in texts.items() if text in seen})
