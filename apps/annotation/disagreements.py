"""How far a study's raters are apart on each item."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime
from functools import lru_cache
from itertools import combinations
from threading import Lock
from typing import NamedTuple

from django.db.models import QuerySet

from apps.annotation.answers import Judgment
from apps.annotation.design import design_of
from apps.annotation.models import Answer, Item, Question, Rater, Study
from secondread.agreement.ratings import Kind

Tallies = dict[int, Counter[Judgment]]
"""By question id."""


class Disagreement(NamedTuple):
    item: int
    apart: float
    """The mean distance between two answers, from 0 to 1."""
    questions: list[str]


def widest_first(found: Iterable[Disagreement]) -> list[Disagreement]:
    return sorted(found, key=lambda each: (-round(each.apart, 9), each.item))


def in_ratings(study: Study) -> list[Disagreement]:
    """Each step of adjudication needs them all, so a process keeps them, and reads only the items answered since."""
    return _kept(study.id, study.created_at, study.revision, _left_out(study)).up_to_date(study)


def tallies_of(study: Study, items: QuerySet[Item]) -> dict[int, Tallies]:
    return _tallies(study, items, _left_out(study))


def differ(tallies: Tallies) -> bool:
    return any(len(tally) > 1 for tally in tallies.values())


class _Kept:
    """People save under their study's lock, and a changed answer is a new row. So what is new has a higher id."""

    def __init__(self, left_out: frozenset[int]) -> None:
        self._left_out, self._lock = left_out, Lock()
        self._read = 0
        self._found: list[Disagreement] = []

    def up_to_date(self, study: Study) -> list[Disagreement]:
        with self._lock:
            new = Answer.objects.filter(question__in=design_of(study).questions, id__gt=self._read)
            # A judge saves without the lock, so its ids say nothing of what people have yet to commit.
            new = new.exclude(assignment__rater__role=Rater.Role.MODEL)
            if last := new.order_by("-id").values_list("id", flat=True).first():
                items, kept = study.items.filter(use=Item.Use.RATED), []
                if self._read:
                    answered = new.filter(id__lte=last).values_list("assignment__item", flat=True)
                    items, stale = items.filter(id__in=answered), set(answered)
                    kept = [each for each in self._found if each.item not in stale]
                self._found = widest_first([*kept, *_among(study, _tallies(study, items, self._left_out))])
                self._read = last
            return self._found


@lru_cache(maxsize=4)
def _kept(study: int, created_at: datetime, revision: int, left_out: frozenset[int]) -> _Kept:
    return _Kept(left_out)


def _left_out(study: Study) -> frozenset[int]:
    return frozenset(rater.id for rater in study.raters.only("study", "role", "excluded") if not rater.counts)


def _tallies(study: Study, items: QuerySet[Item], left_out: frozenset[int]) -> dict[int, Tallies]:
    """ "Cannot judge" is no answer here, but in an audit, where one person's word must not become the final label."""
    given = Answer.objects.filter(assignment__item__in=items)
    if not study.is_audit:
        given = given.exclude(slot=None, value="")
    judgments = defaultdict(list)
    rows = given.values_list("assignment__item", "assignment__rater", "question", "slot", "value")
    for item, rater, question, slot, value in rows:
        if rater not in left_out:
            judgments[item, question, rater].append((slot, value))
    tallies: dict[int, Tallies] = defaultdict(lambda: defaultdict(Counter))
    for (item, question, _rater), own in judgments.items():
        tallies[item][question][tuple(sorted(own))] += 1
    return tallies


def _among(study: Study, items: dict[int, Tallies]) -> Iterator[Disagreement]:
    questions = {question.id: question for question in design_of(study).questions}
    for item, tallies in items.items():
        if differ(tallies):
            names = [questions[question].name for question, tally in sorted(tallies.items()) if len(tally) > 1]
            apart = sum(_distance(questions[question], tally) for question, tally in tallies.items()) / len(tallies)
            yield Disagreement(item, apart, names)


def _distance(question: Question, tally: Counter[Judgment]) -> float:
    def apart(a: Judgment, b: Judgment) -> float:
        if question.kind == Kind.SCALE:
            return abs(question.values.index(a[0][1]) - question.values.index(b[0][1])) / (len(question.values) - 1)
        if question.kind == Kind.PREFERENCE:
            return 1 if a[0][0] and b[0][0] else 0.5
        return len(set(a) - set(b)) / len(a)

    pairs = tally.total() * (tally.total() - 1) / 2
    return sum(apart(a, b) * tally[a] * tally[b] for a, b in combinations(tally, 2)) / max(pairs, 1)
