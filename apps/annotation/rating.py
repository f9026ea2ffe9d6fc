"""The rating loop. The page and the API both save through `submit`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from django.db import transaction
from django.utils import timezone

from apps.annotation import seating
from apps.annotation.models import Answer, Assignment, Question, Rater
from apps.annotation.protocols import CANNOT_JUDGE, SIDES
from secondread.errors import UserError
from secondread.text import clean

COMMENT_LENGTH = 5000

Judgment = tuple[int | None, str]
"""A slot and a value, as in `Answer`."""


class Invalid(UserError):
    status = 422


class Conflict(UserError):
    """The answer was well formed, but things have moved on since its page was shown."""

    status = 409


@dataclass(frozen=True)
class Submission:
    assignment: int
    version: int
    answers: Mapping[str, str]
    """By question, as the rater saw them: a side, not a system."""
    comment: str = ""
    skip: bool = False


@transaction.atomic
def next_assignment(rater: Rater) -> Assignment | None:
    if rater.study.closed_at:
        return None
    seating.lock(rater)
    return _advance(rater, seating.resume(rater))


@transaction.atomic
def submit(rater: Rater, questions: Sequence[Question], submission: Submission) -> Assignment | None:
    """Saves a judgment and returns the next item, in one durable commit. The same submission twice counts once."""
    if rater.study.closed_at:
        raise Conflict("This study has closed, so that answer was not saved.")
    seating.lock(rater)
    assignment = next(iter(Assignment.objects.select_for_update().filter(id=submission.assignment)), None)
    if assignment is None:
        raise Conflict("That item went to someone else while you were away, so that answer was not saved.")
    if assignment.rater_id != rater.id:
        raise Conflict(f"That item was another rater's, so that answer was not saved. You are rating as {rater}.")
    comment = clean(submission.comment)
    if len(comment) > COMMENT_LENGTH:
        raise Invalid(f"The comment has {len(comment):,} characters. Shorten it to {COMMENT_LENGTH:,}.")
    judgments = {} if submission.skip else _validate(assignment, questions, submission.answers)

    if assignment.state == Assignment.State.OPEN:
        _save(rater, assignment, judgments, comment)
        return _advance(rater, None)
    stored = _stored(assignment)
    if (judgments, comment) != (stored, assignment.comment):
        if submission.version != assignment.version:
            saved = ", ".join(saved_answers(assignment, questions).values()) or "skipped"
            raise Conflict(f"You already answered this in another tab ({saved}). Save again to replace that answer.")
        if stored and not judgments:
            raise Invalid("This item is rated already. You can change the answer, but not skip it.")
        _revise(assignment, stored)
        _save(rater, assignment, judgments, comment)
    return _advance(rater, seating.resume(rater))


def saved_answers(assignment: Assignment, questions: Sequence[Question]) -> dict[str, str]:
    """By question, as its rater saw them."""
    stored = _stored(assignment) if assignment.state == Assignment.State.RATED else {}
    return {q.name: as_seen(assignment, *stored[q.id]) for q in questions if q.id in stored}


def as_seen(assignment: Assignment, slot: int | None, value: str) -> str:
    return SIDES[assignment.order.index(slot)] if slot else value or CANNOT_JUDGE


def _validate(assignment: Assignment, questions: Sequence[Question], answers: Mapping[str, str]) -> dict[int, Judgment]:
    if missing := [question.name for question in questions if not answers.get(question.name)]:
        raise Invalid(f"Still to answer: {', '.join(missing)}.")
    judgments: dict[int, Judgment] = {}
    for question in questions:
        value = answers[question.name]
        if question.kind == Question.Kind.SCALE and value == CANNOT_JUDGE:
            judgments[question.id] = None, ""
        elif value not in question.values:
            raise Invalid(f"The answer for {question.name} must be one of {', '.join(question.values)}.")
        elif question.kind == Question.Kind.PREFERENCE and value in SIDES:
            judgments[question.id] = assignment.order[SIDES.index(value)], ""
        else:
            judgments[question.id] = None, value
    return judgments


def _stored(assignment: Assignment) -> dict[int, Judgment]:
    return {
        question: (slot, value) for question, slot, value in assignment.answers.values_list("question", "slot", "value")
    }


def _revise(assignment: Assignment, stored: dict[int, Judgment]) -> None:
    answers = [{"question": question, "slot": slot, "value": value} for question, (slot, value) in stored.items()]
    assignment.revisions.create(
        answers=answers, comment=assignment.comment, saved_at=assignment.saved_at or timezone.now()
    )
    assignment.answers.all().delete()


def _save(rater: Rater, assignment: Assignment, judgments: dict[int, Judgment], comment: str) -> None:
    """With no judgments, it is a skip: the seat goes to someone else."""
    states = Assignment.State
    before, after = assignment.state, states.RATED if judgments else states.SKIPPED
    seat, now = assignment.seat, timezone.now()
    if after == states.SKIPPED and seat is not None:
        seating.free_seat(assignment.item_id)
        seat = None
    elif after == states.RATED and seat is None:
        seat = seating.take_seat(assignment.item_id, rater.study.raters_per_item)
        if seat is None:
            raise Conflict("Others have taken this item since you skipped it, so that answer was not saved.")
    rater.rated += (after == states.RATED) - (before == states.RATED)
    rater.skipped += (after == states.SKIPPED) - (before == states.SKIPPED)
    Answer.objects.bulk_create(
        Answer(assignment_id=assignment.id, question_id=question, slot_id=slot, value=value)
        for question, (slot, value) in judgments.items()
    )
    Assignment.objects.filter(id=assignment.id).update(
        state=after,
        seat=seat,
        comment=comment,
        version=assignment.version + 1,
        saved_at=now,
        seconds=assignment.seconds or round((now - assignment.shown_at).total_seconds(), 3),
    )


def _advance(rater: Rater, current: Assignment | None) -> Assignment | None:
    current = current or seating.assign(rater)
    seating.save_counters(rater)
    return current
