"""A study's stored answers, as the `Rating`s that statistics take. Every figure and export goes through `Catalogue`."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from apps.annotation.design import design_of
from apps.annotation.models import Item, Question, Rater, Study
from apps.core import sql
from secondread.agreement.ratings import TIE, Kind, Rating
from secondread.agreement.report import Asked

_SLOTS = """
    SELECT item.id, slot.id, system FROM annotation_slot slot JOIN annotation_item item ON item.id = slot.item_id
    WHERE study_id = %s
"""
_BEGUN = "EXISTS (SELECT 1 FROM annotation_assignment given WHERE given.item_id = item.id)"


class Catalogue:
    """The names behind the ids in a study's ratings. People go by pseudonyms unless `names` is set."""

    def __init__(self, study: Study, *, names: bool = False) -> None:
        self.study = study
        self.real_names = names
        self.design = design_of(study)
        self.raters = {rater.id: rater for rater in study.raters.all()}
        self.pseudonyms = pseudonyms(self.raters.values())
        self.names = {r.id: r.name if names else self.pseudonyms[r.id] for r in self.raters.values()}
        self.items = self._items()

    def _items(self) -> dict[int, tuple[Any, ...]]:
        statement = f"SELECT id, key, dialogue, use FROM annotation_item item WHERE study_id = %s AND {_BEGUN}"
        return {row[0]: row[1:] for row in sql.rows(statement, self.study.id)}

    @cached_property
    def slots(self) -> dict[int, dict[int, str]]:
        """For each item, each slot's system, in the order of their ids."""
        found: dict[int, dict[int, str]] = defaultdict(dict)
        for item, slot, system in sql.rows(f"{_SLOTS} AND {_BEGUN} ORDER BY slot.id", self.study.id):
            found[item][slot] = system
        return found

    def asked(self, question: Question) -> Asked:
        kind, systems = Kind(question.kind), self.design.phases[question.phase].systems
        scale = (TIE,) * (TIE in question.values) if kind == Kind.PREFERENCE else question.values * question.declared
        return Asked(kind, scale, question.level, systems, self.study.random_sample)

    def ratings(self, question: Question, raters: Iterable[Rater]) -> list[Rating]:
        """Without practice, checks and "cannot judge"."""
        statement = """
            SELECT item_id, rater_id, slot_id, value, weighted, flipped
            FROM annotation_answer JOIN annotation_assignment assignment ON assignment.id = assignment_id
            WHERE question_id = %s AND (slot_id IS NOT NULL OR value <> '')
        """
        # Raters carry on meanwhile, so a row may be of an item that was not begun when the catalogue was read.
        wanted, items = {rater.id for rater in raters}, self.items.keys() - self.design.known.keys()
        rows = [row for row in sql.rows(statement, question.id) if row[1] in wanted and row[0] in items]
        return self.as_ratings(question, rows)

    def as_ratings(self, question: Question, rows: Iterable[Sequence[Any]]) -> list[Rating]:
        """From rows of item, rater, slot, value, weighted score and flip share."""
        raters = {id_: (self.names[id_], rater.role == Rater.Role.MODEL) for id_, rater in self.raters.items()}
        subjects: dict[tuple[int, int | None], tuple[str, str, str, str, tuple[str, ...]]] = {}
        ratings, make = [], tuple.__new__  # A third of the time of `Rating(...)`, which is a Python function.
        for item, rater, slot, value, weighted, flipped in rows:
            if (subject := subjects.get((item, slot))) is None:
                subject = subjects[item, slot] = self.subject(question, item, slot)
            key, winner, system, dialogue, pair = subject
            name, model = raters[rater]
            ratings.append(make(Rating, (key, name, value or winner, system, dialogue, pair, model, weighted, flipped)))
        return ratings

    def status(self, item: int, rater: int) -> str:
        if (use := self.items[item][2]) in (Item.Use.PRACTICE, Item.Use.CHECK):
            return use
        who = self.raters[rater]
        return "counted" if who.counts else "excluded" if who.excluded else "model"

    def subject(self, question: Question, item: int, slot: int | None) -> tuple[str, str, str, str, tuple[str, ...]]:
        """A rating's item, winner, system, dialogue and pair."""
        (key, dialogue, _), systems = self.items[item], self.slots[item]
        if question.kind == Kind.PREFERENCE:
            return key, systems[slot] if slot else "", "", dialogue, tuple(systems.values())
        if slot:
            return f"{key}:{systems[slot]}", "", systems[slot], dialogue, ()
        return key, "", next(iter(systems.values()), ""), dialogue, ()


def pseudonyms(raters: Iterable[Rater]) -> dict[int, str]:
    """R1, R2 and so on, in the order of each person's first save, so they never change. Judges keep their names."""
    raters = list(raters)
    order = sorted((r.started_at is None, r.started_at, r.id) for r in raters if r.role != Rater.Role.MODEL)
    people = {rater: f"R{number}" for number, (_, _, rater) in enumerate(order, 1)}
    return people | {rater.id: rater.name for rater in raters if rater.role == Rater.Role.MODEL}
