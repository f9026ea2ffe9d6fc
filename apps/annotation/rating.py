"""The rating loop. The page and the API both save through `submit`."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import pgettext

from apps.annotation import answers, seating
from apps.annotation.answers import Invalid, Judgments
from apps.annotation.design import Design, design_of
from apps.annotation.models import Answer, Assignment, Rater
from apps.core import prepared, sql
from secondread.errors import UserError
from secondread.language import numeral
from secondread.text import clean

COMMENT_LENGTH = 5000


class Conflict(UserError):
    """The answer was well formed, but things have moved on since its page was shown."""

    status = 409


@dataclass(frozen=True)
class Submission:
    assignment: int
    version: int
    answers: Mapping[str, str]
    """By question, as the rater saw them: sides, not systems."""
    comment: str = ""
    skip: bool = False


class Step(NamedTuple):
    saved: Assignment
    next: Assignment | None


def owes_consent(rater: Rater) -> bool:
    return bool(rater.study.definition["consent"]) and rater.consented_at is None


def consent(rater: Rater) -> None:
    if owes_consent(rater):
        rater.consented_at = timezone.now()
        rater.save(update_fields=["consented_at"])


def why_barred(rater: Rater) -> str:
    if rater.study.closed_at:
        return _("This study has closed.")
    if rater.excluded:
        return _("Your part in this study has ended.")
    return _("You have not yet agreed to take part.") if owes_consent(rater) else ""


@transaction.atomic
def next_assignment(rater: Rater) -> Assignment | None:
    seating.lock(rater)
    return None if why_barred(rater) else _advance(rater, seating.resume(rater))


@transaction.atomic
def submit(rater: Rater, submission: Submission) -> Step:
    """Saves a judgment and opens the next item, in one durable commit. The same submission twice counts once."""
    seating.lock(rater)
    if reason := why_barred(rater):
        raise Conflict(_("{reason}, so that answer was not saved.").format(reason=reason.removesuffix(".")))
    assignment = prepared.get(Assignment, submission.assignment, lock=True)
    if assignment is None:
        raise Conflict(_("That item went to someone else, or the study was changed, so that answer was not saved."))
    if assignment.rater_id != rater.id:
        raise Conflict(
            _("That item was another rater's, so that answer was not saved. You are rating as {name}.").format(
                name=rater
            )
        )
    design = design_of(rater.study)
    phase, comment = design.phases[assignment.phase], checked_comment(submission.comment)
    practice = is_practice(design, assignment)
    if submission.skip and practice:
        raise Invalid(_("A practice item cannot be skipped. Give your best answer."))
    given = (
        {}
        if submission.skip
        else answers.judgments(phase.questions, submission.answers, assignment.order, tie=phase.tie)
    )

    if assignment.state == Assignment.State.OPEN:
        _save(rater, design, assignment, given, comment)
        return Step(assignment, _advance(rater, None))
    if assignment.id <= rater.sealed_to:
        raise Conflict(_("That item was answered in another browser, and cannot be changed from this one."))
    stored = stored_judgments(assignment)
    # The first try at a practice item stands, as the right answer has been shown since.
    if not practice and (given, comment) != (stored, assignment.comment):
        if submission.version != assignment.version:
            seen = answers.all_as_seen(phase.questions, stored, assignment.order)
            saved = answers.in_brief(seen, audit=rater.study.is_audit) or pgettext("answer", "skipped")
            raise Conflict(
                _("You already answered this in another tab ({saved}). Save again to replace that answer.").format(
                    saved=saved
                )
            )
        if stored and not given:
            raise Invalid(_("This item is rated already. You can change the answer, but not skip it."))
        _revise(assignment, stored)
        _save(rater, design, assignment, given, comment)
    return Step(assignment, _advance(rater, seating.resume(rater)))


def checked_comment(comment: str) -> str:
    if len(comment := clean(comment)) > COMMENT_LENGTH:
        raise Invalid(
            _("The comment has {count} characters. Shorten it to {most}.").format(
                count=numeral(len(comment)), most=numeral(COMMENT_LENGTH)
            )
        )
    return comment


def is_practice(design: Design, assignment: Assignment) -> bool:
    return assignment.item_id in design.known and design.known[assignment.item_id].practice


def stored_judgments(assignment: Assignment) -> Judgments:
    if assignment.state != Assignment.State.RATED:
        return {}
    return answers.grouped((answer.question_id, answer.slot_id, answer.value) for answer in assignment.answers.all())


def _revise(assignment: Assignment, stored: Judgments) -> None:
    assignment.revisions.create(
        answers=answers.as_json(stored), comment=assignment.comment, saved_at=assignment.saved_at or timezone.now()
    )
    assignment.answers.all().delete()


def _save(rater: Rater, design: Design, assignment: Assignment, given: Judgments, comment: str) -> None:
    """With no judgments, it is a skip: the seat goes to someone else."""
    states = Assignment.State
    before, after = assignment.state, states.RATED if given else states.SKIPPED
    seat, now, known = assignment.seat, timezone.now(), design.known.get(assignment.item_id)
    gained = (after == states.RATED) - (before == states.RATED)
    rater.skipped += (after == states.SKIPPED) - (before == states.SKIPPED)
    if known:
        rater.phase_known += before == states.OPEN
        rater.checked += gained * (not known.practice)
    else:
        rater.rated += gained
        rater.phase_rated += gained * (assignment.phase == rater.phase)
        if after == states.SKIPPED and seat is not None:
            seating.free_seat(assignment.item_id)
            seat = None
        elif gained and seat is None:
            seat = seating.take_seat(assignment.item_id, design.phases[assignment.phase].raters_per_item)
            if seat is None:
                raise Conflict(_("Others have taken this item since you skipped it, so that answer was not saved."))
    if rater.started_at is None:
        rater.started_at = now
        Rater.objects.filter(id=rater.id, started_at=None).update(started_at=now)
    rows = [(assignment.id, question, slot, value) for question, own in given.items() for slot, value in own]
    sql.insert(Answer, ("assignment_id", "question_id", "slot_id", "value"), rows)
    seconds = assignment.seconds or round((now - assignment.shown_at).total_seconds(), 3)
    changes = {"state": after, "seat": seat, "comment": comment, "saved_at": now, "seconds": seconds}
    prepared.update(assignment, **changes, version=assignment.version + 1)


def _advance(rater: Rater, current: Assignment | None) -> Assignment | None:
    current = current or seating.assign(rater)
    seating.save_counters(rater)
    return current
