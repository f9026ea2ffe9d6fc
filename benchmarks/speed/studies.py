"""Studies whose answers are drawn at random."""

import json
from collections import defaultdict
from collections.abc import Callable
from random import Random

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from apps.annotation import adjudication, people, rating, recording, studies
from apps.annotation.checklist import audits, verdicts
from apps.annotation.design import design_of
from apps.annotation.models import Assignment, Question, Slot, Study
from apps.annotation.review import drafts, signing
from apps.core import sql
from apps.core.accounts import ensure_account
from apps.corpus import abstracts
from secondread.consort.checklists import built_in
from secondread.consort.records import Quote, Verdict
from secondread.review.work import Work
from tests import reports, samples

_LEFT = 20
"""Items that nobody has rated yet."""


def pairwise(draw: Random) -> Study:
    def answer(question: Question, item: int, slots: list[int]) -> tuple[int | None, str]:
        return slots[(item % 3 == 0) != (draw.random() < 0.15)], ""

    study = _create("pairs", protocol="pairwise", raters_per_item=3)
    _rate(study, draw, answer)
    owner = study.raters.get(role="owner")
    for dispute in adjudication.disputes(study)[:10]:
        adjudication.settle(owner, rating.Submission(dispute.item, 0, {"preference": "A"}))
    return study


def likert(draw: Random, sample: int) -> Study:
    def answer(question: Question, item: int, slots: list[int]) -> tuple[int | None, str]:
        return None, str(min(5, max(1, round(draw.gauss(2 + item % 3, 0.8)))))

    study = _create("scales", protocol="likert", raters_per_item=4, sample=sample)
    _rate(study, draw, answer)
    return study


def audit(draw: Random) -> Study:
    """The default checklist, one checker, and reviewers who differ on about 6% of the answers."""
    checklist = built_in()
    study = audits.create_audit(name="audit", corpus="trials", checklist=checklist, owner=ensure_account())
    rates = {question.id: draw.random() for question in design_of(study).questions}
    items = dict(study.items.values_list("id", "document"))
    truth = {item: {question: draw.random() < rate for question, rate in rates.items()} for item in items}
    quote = Quote.of(abstracts.abstract_of(study.corpus.documents.first()), 0, 50)

    def verdict(code: str, met: bool) -> Verdict:
        return Verdict.weighed(code, min(1, max(0, draw.gauss(0.25 + met / 2, 0.2))), evidence=(quote,) * met)

    def answer(question: Question, item: int, slots: list[int]) -> tuple[int | None, str]:
        return None, "yes" if truth[item][question.id] != (draw.random() < 0.03) else "no"

    found = {items[item]: list(map(verdict, checklist.codes, own.values())) for item, own in truth.items()}
    verdicts.store(verdicts.checker_for(study, "drawn", "drawn"), found)
    _rate(study, draw, answer, most=4)
    return study


def review() -> Study:
    return studies.create_study(
        name="review", corpus="reports", protocol="review", systems=["kestrel"], owner=ensure_account()
    )


@transaction.atomic
def sign(study: Study) -> None:
    [link] = people.invite(study, address="", count=1)
    for _ in range(study.item_count - _LEFT):
        doctor = study.raters.get(name=link.name)
        drafts.open_sheet(doctor, shown := rating.next_assignment(doctor))
        submission = rating.Submission(shown.id, 0, {"decision": "corrected"})
        signing.submit(doctor, submission, drafts.Draft(Work(**json.loads(json.dumps(reports.CORRECTION)))))


def _create(name: str, **settings: object) -> Study:
    return studies.create_study(name=name, corpus="calls", systems=samples.SYSTEMS, owner=ensure_account(), **settings)


@transaction.atomic
def _rate(study: Study, draw: Random, answer: Callable, most: int = 100) -> None:
    """In bulk, and then given the seats, times and counts that the rating loop would have left."""
    [phase], slots = design_of(study).phases, defaultdict(list)
    links = people.invite(study, address="", count=min(most, max(4, study.item_count // 100)))
    raters = list(study.raters.filter(name__in=[link.name for link in links]).values_list("id", flat=True))
    for item, slot in Slot.objects.filter(item__study=study).order_by("id").values_list("item", "id"):
        slots[item].append(slot)
    items = list(study.items.order_by("id").values_list("id", flat=True))[:-_LEFT]
    sittings = {
        recording.Sitting(rater, item, 0, tuple(slots[item][:: draw.choice((1, -1))])): [
            (question.id, *answer(question, item, slots[item]), None, None) for question in phase.questions
        ]
        for item in items
        for rater in draw.sample(raters, phase.raters_per_item)
    }
    recording.record(study, sittings)
    given = Assignment.objects.filter(rater__in=raters)
    given.update(seat=F("id") % phase.raters_per_item, saved_at=F("shown_at"), seconds=10 + F("id") % 37)
    given.filter(id__in=given.order_by("id").values("id")[: len(items) // 50]).update(comment="Hard to say.")
    study.items.filter(id__lte=items[-1]).update(free_seats=0)
    study.raters.filter(id__in=raters).update(started_at=timezone.now())
    counted = "(SELECT COUNT(*) FROM annotation_assignment WHERE rater_id = annotation_rater.id)"
    sql.rows(f"UPDATE annotation_rater SET rated = {counted}, phase_rated = {counted} WHERE study_id = %s", study.id)
