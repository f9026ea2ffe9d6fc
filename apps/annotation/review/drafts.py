"""Keeps what a reviewer has done so far, as they type."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.annotation import blind, rating, seating
from apps.annotation.answers import Invalid
from apps.annotation.models import Assignment, Rater, Study
from apps.annotation.review.models import Worksheet, stamp
from apps.annotation.review.sheets import Sheet, fresh_sheet, stored_sheet
from apps.core import sql
from secondread.errors import UserError
from secondread.review.work import Work, steps

_PAUSE = timedelta(minutes=5)
_BEFORE_A_PAUSE = timedelta(minutes=1)


class Stale(rating.Conflict):
    """Another tab has saved since. Saving again from `revision` replaces its work."""

    def __init__(self, revision: int) -> None:
        super().__init__(_("This review was changed in another tab or on another device, so this was not saved."))
        self.revision = revision


@dataclass(frozen=True)
class Draft:
    work: Work
    comment: str = ""
    base: int = 0
    """The revision that it started from."""
    tab: str = ""
    revision: int = 0
    """A tab numbers its own saves, so that it need not wait for one before the next, as when it is closing."""


class Opened(NamedTuple):
    sheet: Sheet
    saved: Worksheet


def open_sheet(rater: Rater, assignment: Assignment) -> Opened:
    """Until something is done on it, each showing has the newest hints."""
    rated = assignment.state == Assignment.State.RATED
    begun = rated or Worksheet.objects.filter(assignment=assignment, revision__gt=0).exists()
    # Finding a meeting's hints takes most of a second, for which a transaction would hold up everyone's saves.
    return _open(rater, assignment, None if begun else fresh_sheet(rater.study, assignment))


@transaction.atomic
def _open(rater: Rater, assignment: Assignment, fresh: Sheet | None) -> Opened:
    sql.lock(Study, rater.study_id)
    now = timezone.now()
    saved = Worksheet.objects.filter(assignment=assignment).first()
    if saved is None:
        saved = Worksheet(assignment=assignment, seen_at=now, history=[{"did": "opened", "at": stamp(now)}])
    if saved.revision or assignment.state == Assignment.State.RATED:
        sheet = stored_sheet(rater.study, assignment, saved)
    else:
        sheet = fresh or fresh_sheet(rater.study, assignment)
        vars(saved).update(sheet.stored())
    count_time(saved, now)
    saved.save()
    return Opened(sheet, saved)


def own_assignment(rater: Rater, assignment_id: int) -> Assignment:
    """Call it in a transaction."""
    seating.lock(rater)
    if reason := rating.why_barred(rater):
        raise rating.Conflict(" ".join([reason, _("This was not saved.")]))
    if (assignment := blind.revisitable(rater).select_for_update().filter(id=assignment_id).first()) is None:
        raise rating.Conflict(_("That report went to someone else, or the study was changed, so this was not saved."))
    return assignment


def last_shown(rater: Rater, assignment: Assignment) -> Opened:
    saved = Worksheet.objects.filter(assignment=assignment).first()
    return Opened(stored_sheet(rater.study, assignment, saved), saved) if saved else open_sheet(rater, assignment)


@transaction.atomic
def save(rater: Rater, assignment_id: int, draft: Draft) -> int:
    """Returns the stored revision. The same work twice is saved once, and a tab's late save is ignored."""
    assignment = own_assignment(rater, assignment_id)
    sheet, saved = last_shown(rater, assignment)
    before, (after, comment) = Work(**saved.work), checked(sheet, draft)
    same_tab = bool(draft.tab) and draft.tab == saved.tab
    if draft.revision <= saved.revision if same_tab else (after, comment) == (before, saved.comment):
        return saved.revision
    if not same_tab and draft.base != saved.revision:
        raise Stale(saved.revision)
    now = timezone.now()
    _record(saved.history, steps(before, after, sheet.report, sheet.parts), now)
    count_time(saved, now)
    saved.work, saved.comment = after.model_dump(mode="json"), comment
    saved.revision, saved.tab = max(saved.revision + 1, draft.revision), draft.tab
    saved.save()
    Assignment.objects.filter(id=assignment.id, state=Assignment.State.OPEN).update(shown_at=now)
    return saved.revision


def checked(sheet: Sheet, draft: Draft) -> tuple[Work, str]:
    try:
        return sheet.settled(draft.work), rating.checked_comment(draft.comment)
    except UserError as error:
        raise Invalid(str(error)) from error


def count_time(saved: Worksheet, now: datetime) -> None:
    """Clinicians review between calls, so the time from opening to signing says little."""
    gap = now - saved.seen_at
    saved.seconds, saved.seen_at = saved.seconds + (gap if gap <= _PAUSE else _BEFORE_A_PAUSE).total_seconds(), now


def _record(history: list[dict[str, Any]], done: Iterable[dict[str, Any]], now: datetime) -> None:
    """Typing on in one place is one step. Anything taken back starts another, so no saved wording is lost."""
    for step in done:
        last = history[-1] if history else {}
        same_place = all(last.get(key) == step.get(key) for key in ("did", "sentence", "section"))
        if step["did"] == "edited" and same_place and _only_grew(step["was"], step["now"]):
            step["was"] = history.pop()["was"]
        history.append(step | {"at": stamp(now)})


def _only_grew(was: str, now: str) -> bool:
    letters = iter(now)
    return all(letter in letters for letter in was)
