"""The only way by which a checker's verdicts reach a reviewer. Each time is recorded before they are sent."""

from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

from django.db import transaction
from django.utils.translation import gettext as _

from apps.annotation import blind, rating, seating
from apps.annotation.checklist import marks, verdicts
from apps.annotation.checklist.models import Exposure
from apps.annotation.design import design_of
from apps.annotation.models import Assignment, Rater, Study
from apps.annotation.stored import Catalogue
from apps.core import sql
from secondread.consort.records import Verdict


class Seen(NamedTuple):
    checker: Rater
    verdicts: list[Verdict]


def described(seen: Seen | None) -> dict[str, Any]:
    """What the API adds to an item."""
    return {"checker": {"name": seen.checker.name, "criteria": [v.described() for v in seen.verdicts]}} if seen else {}


def in_view(study: Study, assignment: Assignment) -> Seen | None:
    """In an assisted audit, always. In another, once they have been opened, or revealed beforehand."""
    if not study.is_audit:
        return None
    exposure = Exposure.objects.select_related("checker__study").filter(assignment=assignment).first()
    if exposure is None and (design_of(study).phases[0].assisted or _forewarned(assignment)):
        exposure = _record(study, assignment, before="")
    return Seen(exposure.checker, verdicts.on(exposure.checker, assignment.item_id)) if exposure else None


def in_preview(study: Study, shown: Assignment) -> Seen | None:
    if not design_of(study).phases[0].assisted:
        return None
    checker = verdicts.assistant_for(study, shown.item)
    return Seen(checker, verdicts.on(checker, shown.item_id))


@transaction.atomic
def open_verdicts(rater: Rater, assignment_id: int) -> Assignment:
    """What the reviewer has answered so far is kept with the record, which tells later changes from their own."""
    seating.lock(rater)
    if reason := rating.why_barred(rater):
        raise rating.Conflict(reason)
    own = blind.revisitable(rater).filter(id=assignment_id, state=Assignment.State.RATED).first()
    if own is None or not rater.study.is_audit:
        raise rating.Conflict(_("You can see the checker’s verdicts only on an abstract that you have answered."))
    _record(rater.study, own, before=marks.marked(rater.study, rating.stored_judgments(own)))
    return own


@transaction.atomic
def reveal(rater: Rater) -> None:
    """They are about to see the answers on abstracts that they have not reviewed. Any that they then do is assisted."""
    sql.lock(Study, rater.study_id)
    Rater.objects.filter(id=rater.id).update(revealed=True)
    for assignment in rater.assignments.exclude(state=Assignment.State.RATED):  # It may be open in another tab.
        _record(rater.study, assignment, before="")


def reveal_if_reviewing(reader: Rater) -> None:
    """For a file or a route that gives every abstract's answers, and so can hide none from an owner in mid-review."""
    reviewing = reader.id and reader.study.is_audit and not reader.study.closed_at
    if reviewing and reader.assignments.filter(state=Assignment.State.OPEN).exists():
        reveal(reader)


def last_answered(rater: Rater) -> int | None:
    answered = blind.revisitable(rater).filter(state=Assignment.State.RATED)
    return answered.order_by("saved_at").values_list("id", flat=True).last()


def figures(study: Study) -> dict[str, Any]:
    """Among the reviews that count. A review is one person's answers on one abstract."""
    sheets = {sheet.assignment: sheet.marks for own in marks.sheets(study).values() for sheet in own}
    recorded = Exposure.objects.filter(checker__study=study).values_list("assignment", "before", "checker__name")
    shown = [(sheets[assignment], before, name) for assignment, before, name in recorded if assignment in sheets]
    changes = [sum(a != b for a, b in zip(now, before, strict=True)) for now, before, _name in shown if before]
    return {
        "reviews": len(sheets),
        "assisted": len(shown) - len(changes),
        "opened_afterwards": len(changes),
        "changed_after_opening": sum(map(bool, changes)),
        "answers_changed": sum(changes),
        "checkers": dict(Counter(name for *_marks, name in shown)),
    }


def columns(catalogue: Catalogue) -> Callable[[Any], tuple[str, str]]:
    """Gives a `RatingRow` its `exposure` and its `checker`."""
    places = {question.name: place for place, question in enumerate(catalogue.design.questions)}
    recorded = Exposure.objects.filter(checker__study=catalogue.study)
    known = {
        (key, catalogue.names.get(rater)): shown
        for key, rater, *shown in recorded.values_list(
            "assignment__item__key", "assignment__rater", "before", "checker__name"
        )
    }

    def of(row: Any) -> tuple[str, str]:
        if (row.item, row.rater) not in known:
            return "" if row.status == "model" else "none", ""
        before, checker = known[row.item, row.rater]
        if not before:
            return "assisted", checker
        kept = before[places[row.question]] == marks.MARKS[row.value]
        return "opened_afterwards" if kept else "changed_after_opening", checker

    return of


def _forewarned(assignment: Assignment) -> bool:
    unanswered = assignment.state != Assignment.State.RATED
    return unanswered and Rater.objects.filter(id=assignment.rater_id, revealed=True).exists()


def _record(study: Study, assignment: Assignment, *, before: str) -> Exposure:
    """The first record stands, so the same checker is shown ever after."""
    checker = verdicts.assistant_for(study, assignment.item)
    return Exposure.objects.get_or_create(assignment=assignment, defaults={"checker": checker, "before": before})[0]
