"""A study's ratings and statistics. Every figure and export reads `rating_rows`."""

import json
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from apps.annotation.models import TIE, Answer, Question, Slot, Study
from apps.annotation.protocols import SIDES
from apps.annotation.studies import describe
from secondread.agreement.outcomes import outcomes, preference_rates
from secondread.agreement.ratings import Rating
from secondread.agreement.report import agreement
from secondread.formats.tables import csv_lines

_CHUNK = 900
_OF_ASSIGNMENT = (
    "item", "item__key", "item__document__external_id", "item__document__split",
    "rater__name", "rater__simulated", "order", "comment", "seconds", "saved_at",
)  # fmt: skip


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
    """Streams, so memory does not grow with the study."""
    answers = Answer.objects.filter(question__study=study).order_by("assignment_id", "question_id")
    columns = ("question__name", "slot", "value", *(f"assignment__{column}" for column in _OF_ASSIGNMENT))
    rows = answers.values_list(*columns).iterator(_CHUNK)
    while chunk := list(islice(rows, _CHUNK)):
        slots = Slot.objects.filter(item__in={row[3] for row in chunk})
        systems = dict(slots.values_list("id", "summary__system__name"))
        for question, slot, value, _, key, dialogue, split, rater, simulated, order, comment, seconds, at in chunk:
            shown = [systems[each] for each in order]
            system, shown_a, shown_b = (shown[0], "", "") if len(shown) == 1 else ("", *shown)
            yield RatingRow(
                item=key,
                rater=rater,
                question=question,
                value=systems[slot] if slot else value,
                dialogue=dialogue,
                split=split,
                system=system,
                shown_a=shown_a,
                shown_b=shown_b,
                side=SIDES[order.index(slot)] if slot else "",
                comment=comment,
                seconds=seconds,
                saved_at=at.isoformat(timespec="seconds"),
                simulated="yes" if simulated else "no",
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
    ratings: dict[str, list[Rating]] = defaultdict(list)
    for row in rating_rows(study):
        if row.value:
            ratings[row.question].append(Rating(row.item, row.rater, row.value, row.system))
    systems = [system.name for system in study.systems.all()]
    questions = {q.name: _question_report(q, ratings[q.name], systems) for q in study.questions.all()}
    return {"study": describe(study), "questions": questions}


def _question_report(question: Question, ratings: list[Rating], systems: list[str]) -> dict[str, Any]:
    if question.kind == Question.Kind.PREFERENCE:
        scale = (*systems, *[TIE] * (TIE in question.values))
        return agreement(ratings, scale=scale) | {"preference": preference_rates(ratings, scale)}
    return agreement(ratings, level="ordinal", scale=question.values) | outcomes(ratings, question.values, systems)
