"""What an owner watches while a study runs: coverage, pace, and how each rater is doing."""

import statistics
from collections import Counter, defaultdict
from datetime import timedelta
from typing import Any

import numpy as np
from django.db.models import BigIntegerField, Count, F, Q, QuerySet
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import Cast
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from apps.annotation import answers, known, methods, rating
from apps.annotation.design import Phase
from apps.annotation.models import Answer, Assignment, Exclusion, Item, Rater, Study
from apps.annotation.stored import Catalogue
from apps.annotation.studies import rated_seats
from secondread.agreement.coded import Coded
from secondread.agreement.disputes import against_others
from secondread.agreement.intervals import share
from secondread.agreement.ratings import Kind
from secondread.language import numeral

_ENOUGH = 10
"""Fewer ratings than this raise no flag."""
_RECENT = timedelta(hours=24)


def dashboard(study: Study) -> dict[str, Any]:
    catalogue = Catalogue(study, names=True)
    people = [r for r in catalogue.raters.values() if r.role != Rater.Role.MODEL and (r.started_at or r.excluded)]
    rated = Assignment.objects.filter(item__study=study, state=Assignment.State.RATED, item__use=Item.Use.RATED)
    seconds: dict[int, list[Any]] = defaultdict(list)
    for rater, took in rated.filter(seconds__isnull=False).values_list("rater", "seconds"):
        seconds[rater].append(took)
    usual = _median([took for rater in people if rater.counts for took in seconds[rater.id]])
    agreement, sides, marks = _agreement(catalogue, people), _sides(catalogue), _marks(catalogue)
    reasons = {r.rater_id: r.reason for r in Exclusion.objects.filter(rater__study=study, undone_at=None)}
    rows: list[dict[str, Any]] = [
        {
            "id": rater.id,
            "name": rater.name,
            "pseudonym": catalogue.pseudonyms[rater.id],
            "rated": rater.rated,
            "skipped": rater.skipped,
            "median_seconds": _median(seconds[rater.id]),
            "agreement": agreement.get(rater.name),
            "first_shown": sides.get(rater.id),
            "practice": _totals(marks[rater.id, True]),
            "checks": _totals(marks[rater.id, False]),
            "excluded": reasons.get(rater.id),
        }
        for rater in people
    ]
    typical = _median([row["agreement"]["beyond_chance"] or 0 for row in rows if row["agreement"]])
    for row in rows:
        row["flags"] = _flags(row, usual, typical or 0)
    return {
        "phases": [_coverage(catalogue, phase) for phase in catalogue.design.phases],
        "pace": _pace(study, rated.filter(rater__excluded=False), usual),
        "raters": rows,
    }


def check_totals(catalogue: Catalogue) -> dict[str, int]:
    """Among those who were not excluded."""
    marks = _marks(catalogue).items()
    return _totals(
        [m for (rater, practice), own in marks for m in own if not practice and catalogue.raters[rater].counts]
    )


def _median(values: list[float]) -> float | None:
    return statistics.median(values) if values else None


def _totals(marks: list[bool]) -> dict[str, int]:
    return {"given": len(marks), "failed": marks.count(False)}


def _marks(catalogue: Catalogue) -> dict[tuple[int, bool], list[bool]]:
    """By rater, and whether it is practice: whether each known item was answered rightly. A skip is not."""
    design, marks = catalogue.design, defaultdict(list)
    done = Assignment.objects.filter(item__in=list(design.known)).exclude(state=Assignment.State.OPEN)
    for each in done.prefetch_related("answers").iterator(500):
        item, questions = design.known[each.item_id], design.phases[each.phase].questions
        marks[each.rater_id, item.practice].append(answers.passes(item, questions, rating.stored_judgments(each)))
    return marks


def _coverage(catalogue: Catalogue, phase: Phase) -> dict[str, Any]:
    sizes = methods.ratings_per_item(catalogue, phase)
    return {
        "phase": phase.number,
        "protocol": phase.protocol,
        "items": phase.items,
        "raters_per_item": phase.raters_per_item,
        "complete": sum(items for size, items in sizes.items() if size >= phase.raters_per_item),
        "items_by_ratings": dict(sorted(sizes.items())),
    }


def _pace(study: Study, rated: QuerySet[Assignment], usual: float | None) -> dict[str, Any]:
    left = max(0, study.seats - rated_seats(study))
    return {
        "median_seconds": usual,
        "last_24_hours": rated.filter(saved_at__gte=timezone.now() - _RECENT).count(),
        "ratings_left": left,
        "work_left_seconds": usual and round(usual * left),
    }


def _agreement(catalogue: Catalogue, people: list[Rater]) -> dict[str, dict[str, Any]]:
    """Each person against the others who count, over all questions. Ordered answers have quadratic weights."""
    sums: dict[str, np.ndarray] = defaultdict(lambda: np.zeros(4))
    kept = {rater.name for rater in people if rater.counts}
    for question in catalogue.design.questions:
        if ratings := catalogue.ratings(question, people):
            asked = catalogue.asked(question)
            coded = Coded.of(ratings, asked.scale, asked.systems)
            power = 2 * (question.kind in (Kind.SCALE, Kind.RANK))
            own = against_others(coded, power, np.array([name in kept for name in coded.raters]))
            for name, row in zip(coded.raters, own, strict=True):
                sums[name] += row
    return {
        name: {"answers": int(n), "exact": same / n, "beyond_chance": 1 - apart / chance if chance > 1e-9 else None}
        for name, (n, same, apart, chance) in ((name, row.tolist()) for name, row in sums.items())
        if n
    }


def _sides(catalogue: Catalogue) -> dict[int, dict[str, Any]]:
    """Of the summaries that each rater put first, the share that was shown first, and what chance would give.

    Only a phase's first question is read, as one item's answers are not independent.
    """
    first, picks, expected = Counter[int](), Counter[int](), defaultdict[int, float](float)
    for phase in catalogue.design.phases:
        if not Kind(phase.questions[0].kind).compares:
            continue
        chosen = Answer.objects.filter(question=phase.questions[0], slot__isnull=False, value__in=("", "1"))
        chosen = chosen.filter(assignment__item__use=Item.Use.RATED)
        chosen = chosen.annotate(shown=Cast(KeyTextTransform("0", "assignment__order"), BigIntegerField())).filter(
            shown__isnull=False
        )
        counts = chosen.values_list("assignment__rater").annotate(
            Count("id"), first=Count("id", filter=Q(slot=F("shown")))
        )
        for rater, size, hits in counts:
            picks[rater] += size
            first[rater] += hits
            expected[rater] += size / known.shown_at_once(catalogue.study.definition["phases"][phase.place])
    return {
        rater: share(np.arange(size) < first[rater], np.ones(size), np.arange(size)).as_json()
        | {"expected": expected[rater] / size}
        for rater, size in picks.items()
    }


def _flags(row: dict[str, Any], usual: float | None, typical: float) -> list[str]:
    """Reasons to look closer. None is proof of careless work."""
    flags = []
    if failed := row["checks"]["failed"]:
        flags.append(ngettext("failed {count} check", "failed {count} checks", failed).format(count=numeral(failed)))
    if row["rated"] < _ENOUGH:
        return flags
    if usual and row["median_seconds"] is not None and row["median_seconds"] < usual / 3:
        flags.append(_("much faster than the others"))
    if (side := row["first_shown"]) and side["low"] is not None and not side["low"] <= side["expected"] <= side["high"]:
        flags.append(_("favours summary A") if side["value"] > side["expected"] else _("avoids summary A"))
    if (own := row["agreement"]) and typical > 0.2 and (own["beyond_chance"] or 0) < typical / 3:
        flags.append(_("seldom agrees with the others"))
    return flags
