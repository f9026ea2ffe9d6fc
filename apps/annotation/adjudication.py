"""Settles the items on which raters disagree. An adjudicator sees how many gave each answer, never who."""

import random
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from django.db import transaction
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from apps.annotation import answers, blind, people
from apps.annotation.checklist import marks
from apps.annotation.design import design_of
from apps.annotation.disagreements import Disagreement, differ, in_ratings, tallies_of, widest_first
from apps.annotation.models import Adjudication, Assignment, Item, Rater, Study
from apps.annotation.rating import Conflict, Submission, checked_comment
from apps.core import audit, sql


@dataclass(frozen=True)
class Dispute:
    item: int
    disagreement: float
    """The mean distance between two answers, from 0 to 1."""
    questions: list[str]
    settled: bool


@dataclass(frozen=True)
class Case:
    """One disputed item, with its answers in the order that every adjudicator sees."""

    shown: Assignment
    """Never saved. Its id is the item's, and its version that of the latest adjudication."""
    tallies: dict[str, dict[str, int]]
    chosen: dict[str, str]
    """The standing adjudication, or else the answers on which all raters agree."""
    basis: str
    """As in `Adjudication`."""


def disputes(study: Study) -> list[Dispute]:
    """The most disputed first. An item waits until it has all its ratings, or the study has closed."""
    return list(_disputes(study))


def _disputes(study: Study) -> Iterator[Dispute]:
    if study.is_review:  # Each signature stands on its own.
        return
    waiting = _waiting(study)  # First, or an item that is completed meanwhile would be judged on its earlier answers.
    settled: Collection[int]
    if study.is_audit:
        sheets = marks.sheets(study)
        found, settled = widest_first(_in_audit(study, sheets)), marks.settled(study, sheets)
    else:
        found = in_ratings(study)
        settled = set(Adjudication.objects.filter(item__study=study).values_list("item", flat=True))
    yield from (Dispute(item, apart, [*names], item in settled) for item, apart, names in found if item not in waiting)


def _in_audit(study: Study, sheets: Mapping[int, list[marks.Sheet]]) -> Iterator[Disagreement]:
    codes = [question.name for question in design_of(study).questions]
    for item, own in sheets.items():
        if marks.differ(own):
            apart, places = marks.disagreement(own)
            yield Disagreement(item, apart, [codes[place] for place in sorted(places)])


def next_case(study: Study) -> Case | None:
    return next((case(study, dispute.item) for dispute in _disputes(study) if not dispute.settled), None)


def case(study: Study, item_id: int) -> Case | None:
    if study.is_review or item_id in _waiting(study):
        return None
    items = study.items.filter(id=item_id, use=Item.Use.RATED)
    if (item := items.first()) is None or not differ(tallies := tallies_of(study, items)[item.id]):
        return None
    order = sorted(item.slots.values_list("id", flat=True))
    random.Random(salted_hmac("adjudication", str(item.id)).digest()).shuffle(order)
    questions = design_of(study).phases[item.phase].questions
    latest = item.adjudications.order_by("version").last()
    agreed = {question: next(iter(tally)) for question, tally in tallies.items() if len(tally) == 1}
    basis = marks.basis(marks.sheets(study, only=item.id).get(item.id, [])) if study.is_audit else ""
    chosen = answers.from_json(latest.answers) if latest and latest.basis == basis else agreed
    return Case(
        Assignment(
            id=item.id,
            item=item,
            phase=item.phase,
            order=order,
            version=latest.version if latest else 0,
            comment=latest.comment if latest else "",
        ),
        {q.name: dict(sorted((answers.as_seen(q, j, order), n) for j, n in tallies[q.id].items())) for q in questions},
        answers.all_as_seen(questions, chosen, order),
        basis,
    )


@transaction.atomic
def settle(adjudicator: Rater, submission: Submission) -> None:
    """The submission's `assignment` is the item's id. Earlier versions are kept."""
    study = adjudicator.study
    sql.lock(Study, study.id)
    if (found := case(study, submission.assignment)) is None:
        raise Conflict(_("That item is not in dispute, or still awaits a rating, so that answer was not saved."))
    shown, comment = found.shown, checked_comment(submission.comment)
    phase = design_of(study).phases[shown.phase]
    given = answers.judgments(phase.questions, submission.answers, shown.order, tie=phase.tie)
    if shown.version and (answers.all_as_seen(phase.questions, given, shown.order), comment) == (
        found.chosen,
        shown.comment,
    ):
        return
    if submission.version != shown.version:
        saved = answers.in_brief(found.chosen, audit=study.is_audit)
        raise Conflict(
            _("This was settled meanwhile ({saved}). Save again to replace that answer.").format(saved=saved)
        )
    Adjudication.objects.create(
        item_id=shown.item_id,
        version=shown.version + 1,
        adjudicator=people.stored(adjudicator),
        answers=answers.as_json(given),
        basis=found.basis,
        comment=comment,
    )
    about = {"corpus": study.corpus, "study": study, "document": shown.item.document_id}
    audit.record(audit.Action.CHANGED, f"item {shown.item_id} settled", **about)


def described(study: Study, found: Case | None) -> dict[str, Any]:
    if found is None:
        return blind.described(study, None)
    return blind.described(study, found.shown) | {"tallies": found.tallies, "chosen": found.chosen}


def standing(study: Study) -> Mapping[int, Adjudication]:
    """The latest adjudication of each item, unless an exclusion or a changed answer has since ended the dispute.

    In an audit, any change in the answers ends it.
    """
    settled = Adjudication.objects.filter(item__study=study)
    if study.is_audit:
        ids = marks.settled(study, marks.sheets(study))
        return {each.item_id: each for each in settled.order_by("id") if ids.get(each.item_id) == each.id}
    tallies = tallies_of(study, Item.objects.filter(id__in=settled.values("item")))
    return {each.item_id: each for each in settled.order_by("id") if differ(tallies[each.item_id])}


def _waiting(study: Study) -> set[int]:
    """The items that have a free seat, or that someone is rating. As literals, these conditions each have an index."""
    statement = """
        SELECT id FROM annotation_item WHERE study_id = %s AND free_seats > 0
        UNION ALL
        SELECT item_id FROM annotation_rater rater JOIN annotation_assignment ON rater_id = rater.id
        WHERE study_id = %s AND state = 'open'
    """
    return set() if study.closed_at else set(sql.column(statement, study.id, study.id))
