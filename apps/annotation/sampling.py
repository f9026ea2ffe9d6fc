"""Draws a study's dialogues, and makes its items from them. The same corpus and seed give the same items."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from typing import Any, NamedTuple

from django.db.models import QuerySet, TextField
from django.db.models.functions import Cast

from apps.annotation.models import Item, Protocol, Slot, Study
from apps.core import sql
from apps.corpus import abstracts, arrivals, queries
from apps.corpus.models import Document, Summary, document_key
from secondread.text import digest, without_reasoning


class Drawn(NamedTuple):
    document: int
    key: str
    dialogue: str
    summaries: dict[str, int]
    """By system."""


class Planned(NamedTuple):
    phase: int
    document: int | None
    key: str
    dialogue: str
    slots: Sequence[tuple[str, int | None]]
    """Each one's system and summary."""


def dialogue_keys(documents: QuerySet[Document]) -> dict[int, tuple[str, str]]:
    """Each document's key, and that of the first in its split with the very same text. They are one dialogue."""
    first: dict[tuple[str, int], str] = {}
    rows = documents.order_by("id").values_list("id", "split", "external_id", Cast("turns", TextField()))
    return {
        document: (key := document_key(split, name), first.setdefault((split, hash(text)), key))
        for document, split, name, text in rows.iterator()
    }


def drawing_order(study: Study, dialogue: str) -> str:
    """A fingerprint, not a shuffle, so that a larger sample holds the smaller one, whatever the version of Python."""
    return digest(study.definition["seed"], dialogue)


def draw(study: Study) -> list[list[Drawn]]:
    """Every dialogue with a summary from all of the study's systems, in drawing order, each with its documents.

    A summary that is nothing but a reasoning block counts as missing. An audit takes every abstract.
    """
    if study.corpus is None:
        return []
    systems = {system for phase in study.definition["phases"] for system in phase["systems"]}
    names = dict(study.corpus.systems.filter(name__in=systems).values_list("id", "name"))
    found: dict[int, dict[str, int]] = defaultdict(dict)
    summaries = Summary.objects.filter(system__in=names, id__lte=study.last_summary).order_by()
    for document, system, summary, text in summaries.values_list("document", "system", "id", "text").iterator():
        if without_reasoning(text):
            found[document][names[system]] = summary
    dialogues = defaultdict(list)
    documents = queries.documents(study.corpus, split=study.definition["split"])
    if study.is_audit:
        documents = documents & abstracts.scorable(study.corpus)
    for document, (key, dialogue) in dialogue_keys(documents).items():
        if len(found[document]) == len(systems):
            dialogues[dialogue].append(Drawn(document, key, dialogue, found[document]))
    return [dialogues[dialogue] for dialogue in sorted(dialogues, key=lambda key: drawing_order(study, key))]


def plan_items(place: int, phase: Mapping[str, Any], drawn: Sequence[Drawn]) -> Iterator[Planned]:
    systems = phase["systems"]
    pairs = _balanced_pairs(systems, phase["pairs_per_dialogue"])
    for each in drawn:
        if phase["protocol"] in (Protocol.LIKERT, Protocol.REVIEW):
            groups = {f":{system}": [system] for system in systems}
        elif phase["protocol"] == Protocol.PAIRWISE and len(systems) > 2:
            groups = {f":{a}|{b}": [a, b] for a, b in next(pairs)}
        else:
            groups = {"": systems}
        for suffix, group in groups.items():
            slots = [(system, each.summaries[system]) for system in group]
            yield Planned(place, each.document, each.key + suffix, each.dialogue, slots)


def shuffled(plans: Iterator[Planned], seed: int) -> list[Planned]:
    order = list(plans)
    random.Random(seed).shuffle(order)
    return order


def store_items(study: Study, plans: Sequence[Planned], *, use: str = Item.Use.RATED, seats: int = 0) -> list[int]:
    """Returns their ids."""
    before = sql.column("SELECT MAX(id) FROM annotation_item")[0] or 0
    columns = ("study_id", "phase", "use", "document_id", "key", "dialogue", "free_seats")
    sql.insert(Item, columns, [(study.id, p.phase, use, p.document, p.key, p.dialogue, seats) for p in plans])
    ids = sql.column("SELECT id FROM annotation_item WHERE id > %s AND study_id = %s ORDER BY id", before, study.id)
    slots = [(item, *slot) for item, plan in zip(ids, plans, strict=True) for slot in plan.slots]
    sql.insert(Slot, ("item_id", "system", "summary_id"), slots)
    return ids


def in_steps(plans: Sequence[Planned]) -> Iterator[Sequence[Planned]]:
    return arrivals.in_steps(plans, weight=max((len(plan.slots) for plan in plans), default=0) or 1)


def store_in_steps(writer: arrivals.Writer, study: Study, plans: Sequence[Planned], *, seats: int) -> None:
    for part in in_steps(plans):
        with writer.step():
            store_items(study, part, seats=seats)


def _balanced_pairs(systems: Sequence[str], each: int) -> Iterator[list[tuple[str, str]]]:
    """Each dialogue's pairs: those used least so far, and of them, those whose systems were.

    So no pair is ever more than one ahead of another.
    """
    pairs = list(combinations(systems, 2))
    while not 0 < each < len(pairs):
        yield pairs
    waiting: list[tuple[str, str]] = []
    shown: Counter[str] = Counter()
    while True:
        chosen: list[tuple[str, str]] = []
        while len(chosen) < each:
            waiting = waiting or list(pairs)
            pair = min((p for p in waiting if p not in chosen), key=lambda p: shown[p[0]] + shown[p[1]])
            waiting.remove(pair)
            chosen.append(pair)
            shown.update(pair)
        yield chosen
