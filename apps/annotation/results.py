"""A study's ratings and statistics. Every figure and export reads `rating_rows`."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from apps.annotation.models import TIE, Answer, Question, Slot, Study
from apps.annotation.protocols import SIDES
from apps.annotation.studies import describe
from secondread.agreement.outcomes import mean_score, preference_rates
from secondread.agreement.ratings import Rating
from secondread.agreement.report import agreement
from secondread.formats.tables import csv_lines


class RatingRow(NamedTuple):
    item: str
    rater: str
    question: str
    value: str
    """The preferred system, a tie or a scale point. Empty for "cannot judge"."""
    dialogue: str
    split: str
    system: str
    """The system rated, in a Likert study."""
    shown_a: str
    shown_b: str
    side: str
    comment: str
    seconds: float | None
    saved_at: str
    simulated: str


def rating_rows(study: Study) -> Iterator[RatingRow]:
    systems = dict(Slot.objects.filter(item__study=study).values_list("id", "summary__system__name"))
    questions = dict(study.questions.values_list("id", "name"))
    raters = {rater.id: rater for rater in study.raters.all()}
    own = ["item__key", "item__document__external_id", "item__document__split"]
    own += ["rater", "order", "comment", "seconds", "saved_at"]
    answers = Answer.objects.filter(question__study=study).order_by("assignment_id", "question_id")
    rows = answers.values_list("question", "slot", "value", *(f"assignment__{column}" for column in own))
    for question, slot, value, key, dialogue, split, rater, order, comment, seconds, saved_at in rows.iterator(2000):
        shown = [systems[each] for each in order]
        system, shown_a, shown_b = (shown[0], "", "") if len(shown) == 1 else ("", *shown)
        yield RatingRow(
            key,
            raters[rater].name,
            questions[question],
            systems[slot] if slot else value,
            dialogue,
            split,
            system,
            shown_a,
            shown_b,
            SIDES[order.index(slot)] if slot else "",
            comment,
            seconds,
            saved_at.isoformat(timespec="seconds"),
            "yes" if raters[rater].simulated else "no",
        )


def ratings_csv(study: Study) -> Iterator[str]:
    yield from csv_lines([RatingRow._fields])
    yield from csv_lines(rating_rows(study))


def ratings_json(study: Study) -> Iterator[str]:
    yield "["
    for place, row in enumerate(rating_rows(study)):
        yield ("," if place else "") + "\n" + json.dumps(row._asdict(), ensure_ascii=False)
    yield "\n]\n"


def report(study: Study) -> dict[str, Any]:
    ratings: dict[str, dict[str, list[Rating]]] = defaultdict(lambda: defaultdict(list))
    for row in rating_rows(study):
        if row.value:
            ratings[row.question][row.system].append(Rating(row.item, row.rater, row.value))
    systems = [system.name for system in study.systems.all()]
    questions = {q.name: _question_report(q, ratings[q.name], systems) for q in study.questions.all()}
    return {"study": describe(study), "questions": questions}


def _question_report(question: Question, by_system: dict[str, list[Rating]], systems: list[str]) -> dict[str, Any]:
    ratings = [rating for own in by_system.values() for rating in own]
    if question.kind == Question.Kind.PREFERENCE:
        scale = (*systems, *[TIE] * (TIE in question.values))
        return agreement(ratings, scale=scale) | {"preference": preference_rates(ratings, scale)}
    means = {system: mean_score(by_system[system], question.values) for system in systems}
    return agreement(ratings, level="ordinal", scale=question.values) | {"means": means}
