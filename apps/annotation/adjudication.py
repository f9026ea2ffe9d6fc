"""Settles the items on which raters disagree. An adjudicator sees how many gave each answer, never who."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext as _

from apps.annotation import answers, blind, people
from apps.annotation.answers import Judgment, Judgments
from apps.annotation.checklist import marks
from apps.annotation.design import design_of
from apps.annotation.models import Adjudication, Answer, Assignment, Item, Question, Rater, Study
from apps.annotation.rating import Conflict, Submission, checked_comment
from apps.core import audit, sql
from secondread.agreement.ratings import Kind

Tallies = dict[int, Counter[Judgment]]
"""By question id."""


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
    found = _audit_disputes(study) if study.is_audit else _disputes(study)
    return sorted(found, key=lambda dispute: (-round(dispute.disagreement, 9), dispute.item))


def _disputes(study: Study) -> Iterator[Dispute]:
    questions, settled = {question.id: question for question in design_of(study).questions}, standing(study)
    for item, tallies in _tallies(study, _complete(study)).items():
        if names := [questions[question].name for question, tally in sorted(tallies.items()) if len(tally) > 1]:
            apart = sum(_distance(questions[question], tally) for question, tally in tallies.items()) / len(tallies)
            yield Dispute(item, apart, names, item in settled)


def _audit_disputes(study: Study) -> Iterator[Dispute]:
    codes = [question.name for question in design_of(study).questions]
    complete = set(_complete(study).values_list("id", flat=True))
    settled = marks.settled(study, sheets := marks.sheets(study))
    for item, own in sheets.items():
        if item in complete and marks.differ(own):
            apart, places = marks.disagreement(own)
            yield Dispute(item, apart, [codes[place] for place in sorted(places)], item in settled)


def next_case(study: Study) -> Case | None:
    return next((case(study, dispute.item) for dispute in disputes(study) if not dispute.settled), None)


def case(study: Study, item_id: int) -> Case | None:
    items = _complete(study).filter(id=item_id)
    if (item := items.first()) is None or not _differ(tallies := _tallies(study, items)[item.id]):
        return None
    audit.note(document=item.document_id)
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
    tallies = _tallies(study, Item.objects.filter(id__in=settled.values("item")))
    return {each.item_id: each for each in settled.order_by("id") if _differ(tallies[each.item_id])}


def _differ(tallies: Tallies) -> bool:
    return any(len(tally) > 1 for tally in tallies.values())


def _complete(study: Study) -> QuerySet[Item]:
    if study.is_review:  # Each signature stands on its own.
        return study.items.none()
    items = study.items.filter(use=Item.Use.RATED)
    being_rated = Exists(Assignment.objects.filter(item=OuterRef("id"), state=Assignment.State.OPEN))
    return items if study.closed_at else items.filter(~being_rated, free_seats=0)


def _tallies(study: Study, items: QuerySet[Item]) -> dict[int, Tallies]:
    """ "Cannot judge" is no answer here, but in an audit, where one person's word must not become the final label."""
    given = Answer.objects.filter(assignment__item__in=items, assignment__rater__excluded=False)
    given = given.exclude(assignment__rater__role=Rater.Role.MODEL)
    if not study.is_audit:
        given = given.exclude(slot=None, value="")
    rows = defaultdict(list)
    for item, assignment, *row in given.values_list("assignment__item", "assignment", "question", "slot", "value"):
        rows[item, assignment].append(row)
    tallies: dict[int, Tallies] = defaultdict(lambda: defaultdict(Counter))
    for (item, _assignment), own in rows.items():
        judgments: Judgments = answers.grouped(own)
        for question, judgment in judgments.items():
            tallies[item][question][judgment] += 1
    return tallies


def _distance(question: Question, tally: Counter[Judgment]) -> float:
    def apart(a: Judgment, b: Judgment) -> float:
        if question.kind == Kind.SCALE:
            return abs(question.values.index(a[0][1]) - question.values.index(b[0][1])) / (len(question.values) - 1)
        if question.kind == Kind.PREFERENCE:
            return 1 if a[0][0] and b[0][0] else 0.5
        return len(set(a) - set(b)) / len(a)

    pairs = tally.total() * (tally.total() - 1) / 2
    return sum(apart(a, b) * tally[a] * tally[b] for a, b in combinations(tally, 2)) / max(pairs, 1)
