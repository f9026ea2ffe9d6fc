"""How well a checker's verdicts match people's answers.

A pair is one abstract and one criterion that people answered. A pair with no verdict, or an undecided one, counts as if
the checker had given the wrong answer. Intervals treat an abstract's pairs as one observation.
"""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from secondread.agreement import intervals
from secondread.agreement.cohen import RaterPairs
from secondread.agreement.intervals import Estimate, undefined
from secondread.consort import evaluation_layout, grids
from secondread.consort.checklists import Checklist
from secondread.consort.grids import STATES, State, answered, grid
from secondread.consort.records import Labelled, Verdict
from secondread.language import gettext as _
from secondread.language import gettext_noop
from secondread.reporting.text import report_text

Verdicts = Sequence[Sequence[Verdict]]
"""A list for each abstract, in the order of the abstracts."""

_NO_PAIRS = gettext_noop("people have answered nothing that was checked")
_CONFIDENCE_EDGES = (0, 0.6, 0.7, 0.8, 0.9, 1)


def evaluate(
    labelled: Sequence[Labelled],
    verdicts: Verdicts,
    checklist: Checklist,
    *,
    kappas: Mapping[str, float | None] | None = None,
) -> dict[str, Any]:
    """`kappas` is people's agreement by code, where it is not the checklist's own. Unanswered criteria are left out."""
    codes = checklist.codes
    truth, said = grid((each.answers for each in labelled), codes), _said(labelled, verdicts, codes)
    if kappas is None:
        kappas = {criterion.code: criterion.kappa for criterion in checklist.criteria}
    criteria = {
        criterion.code: {"title": criterion.said("title"), "experts_kappa": kappas.get(criterion.code)}
        | _figures(truth[:, [place]], said[:, [place]])
        for place, criterion in enumerate(checklist.criteria)
        if answered(truth[:, place]).any()
    }
    scored = [
        (verdict, each.answers[verdict.code])
        for each, own in zip(labelled, verdicts, strict=True)
        for verdict in own
        if verdict.code in each.answers and verdict.code in criteria
    ]
    sure = [{verdict.code: verdict.confidence for verdict in own} for own in verdicts]
    confidence = np.array([[own.get(code, 0) for code in codes] for own in sure], dtype=float).reshape(truth.shape)
    return {
        "abstracts": int(answered(truth).any(axis=1).sum()),
        **_figures(truth, said),
        "baseline": {key: rate.as_json() for key, rate in _rates(truth, _commonest(truth)).items()},
        "calibration": _calibration(truth, said, confidence),
        "quotes": {
            "yes": sum(verdict.answer == "yes" for verdict, _truth in scored),
            "yes_with_evidence": sum(verdict.answer == "yes" and bool(verdict.evidence) for verdict, _truth in scored),
            "invented": sum(len(verdict.invented) for verdict, _truth in scored),
            "verdicts_with_invented": sum(bool(verdict.invented) for verdict, _truth in scored),
        },
        "correlation": _correlation(criteria),
        "criteria": criteria,
    }


def compare(labelled: Sequence[Labelled], before: Verdicts, after: Verdicts) -> dict[str, Any]:
    """Two sets of verdicts on the same pairs: those of every criterion that either set has.

    `outcome` is "better" or "worse" only where the interval of the difference leaves out zero, and else "unclear".
    """
    codes = list(dict.fromkeys(verdict.code for own in (*before, *after) for verdict in own)) or [""]
    truth = grid((each.answers for each in labelled), codes)
    pairs = answered(truth)
    was, now = (pairs & (_said(labelled, verdicts, codes) == truth) for verdicts in (before, after))
    difference = _difference(now, was, pairs)
    found = {
        "abstracts": int(pairs.any(axis=1).sum()),
        **_changes(was, now, pairs),
        "difference": difference.as_json(),
        "outcome": "better" if (difference.low or 0) > 0 else "worse" if (difference.high or 0) < 0 else "unclear",
        "criteria": {
            code: _changes(was[:, place], now[:, place], pairs[:, place])
            for place, code in enumerate(codes)
            if pairs[:, place].any()
        },
    }
    return found | {"reading": evaluation_layout.change(found)}


def as_text(document: dict[str, Any]) -> str:
    return report_text([evaluation_layout.section(document, _("Evaluation"))])


def _said(labelled: Sequence[Labelled], verdicts: Verdicts, codes: Sequence[str]) -> np.ndarray:
    rows = ({v.code: STATES[v.answer] for v in own} for _each, own in zip(labelled, verdicts, strict=True))
    return grid(rows, codes, State.UNDECIDED)


def _commonest(truth: np.ndarray) -> np.ndarray:
    """Each criterion's commonest answer, in every row. A tie goes to "no"."""
    most = (truth == State.YES).sum(axis=0) > (truth == State.NO).sum(axis=0)
    return np.broadcast_to(most.astype(np.int8), truth.shape)


def _figures(truth: np.ndarray, said: np.ndarray) -> dict[str, Any]:
    pairs, right, usual = answered(truth), said == truth, _commonest(truth) == truth
    estimates = _rates(truth, said) | {
        "majority_baseline": grids.share(usual, pairs, _(_NO_PAIRS)),
        "over_baseline": _difference(right, usual, pairs),
    }
    confusion = {
        name: {
            state.key: int(((truth == answer) & (said == state)).sum())
            for state in (State.YES, State.NO, State.UNDECIDED)
        }
        for name, answer in (("reported", State.YES), ("missing", State.NO))
    }
    return {
        "pairs": int(pairs.sum()),
        **{key: estimate.value for key, estimate in estimates.items()},
        "undecided": sum(row["undecided"] for row in confusion.values()),
        "confusion": confusion,
        "intervals": {key: estimate.as_json() for key, estimate in estimates.items()},
    }


def _rates(truth: np.ndarray, said: np.ndarray) -> dict[str, Estimate]:
    pairs, right = answered(truth), said == truth
    missing = grids.share(right, truth == State.NO, _("people found nothing missing"))
    reported = grids.share(right, truth == State.YES, _("people found nothing reported"))
    if pairs.sum() < 2:
        kappa = undefined(_("it needs two answers or more"))
    else:
        guessed = np.where(pairs & ~right, 1 - truth, truth)
        kappa = RaterPairs(grids.coded({"people": truth, "checker": guessed})).mean()
    return {
        "accuracy": grids.share(right, pairs, _(_NO_PAIRS)),
        "balanced_accuracy": _balanced(missing, reported, truth, right),
        "kappa": kappa,
        "recall_missing": missing,
        "recall_reported": reported,
    }


def _balanced(first: Estimate, second: Estimate, truth: np.ndarray, right: np.ndarray) -> Estimate:
    """The mean of the recalls of "no" and "yes".

    Its interval squares and adds theirs (Newcombe), so it keeps a width at 100%. An abstract that is hard lowers both,
    so their correlation over abstracts is added too.
    """
    if first.value is None or second.value is None:
        return undefined(first.undefined or second.undefined)
    value, n = (first.value + second.value) / 2, int(answered(truth).any(axis=1).sum())
    if first.low is None or first.high is None or second.low is None or second.high is None:
        return Estimate(value, n=n)
    x, y = (((right - own) * (truth == answer)).sum(axis=1) for answer, own in enumerate((first.value, second.value)))
    linked = float(x @ y) / (math.sqrt((x @ x) * (y @ y)) or 1)

    def reach(a: float, b: float) -> float:
        return math.sqrt(max(0, a**2 + b**2 + 2 * linked * a * b)) / 2

    down = reach(first.value - first.low, second.value - second.low)
    return Estimate(value, value - down, value + reach(first.high - first.value, second.high - second.value), n)


def _difference(first: np.ndarray, second: np.ndarray, pairs: np.ndarray) -> Estimate:
    """In accuracy, from where each is right."""
    if not pairs.any():
        return undefined(_(_NO_PAIRS))
    return intervals.mean(*grids.by_abstract(first.astype(int) - second, pairs), -1, 1)


def _changes(was: np.ndarray, now: np.ndarray, pairs: np.ndarray) -> dict[str, Any]:
    n = int(pairs.sum())
    return {
        "pairs": n,
        "before": int(was.sum()) / n if n else None,
        "after": int(now.sum()) / n if n else None,
        "mended": int((now & ~was).sum()),
        "broken": int((was & ~now).sum()),
    }


def _calibration(truth: np.ndarray, said: np.ndarray, confidence: np.ndarray) -> dict[str, Any]:
    """Of the decided verdicts: an undecided one claims no confidence, so it would pass for well calibrated."""
    decided, right = answered(truth) & answered(said), said == truth
    band = np.digitize(confidence, _CONFIDENCE_EDGES[1:-1])
    bands: list[dict[str, Any]] = [
        {
            "from": low,
            "to": high,
            "verdicts": int(within.sum()),
            "confidence": float(confidence[within].mean()),
            "accuracy": grids.share(right, within, "").as_json(),
        }
        for place, (low, high) in enumerate(pairwise(_CONFIDENCE_EDGES))
        if (within := decided & (band == place)).any()
    ]
    if not bands:
        return {"error": None, "brier": None, "bands": []}
    gaps = sum(each["verdicts"] * abs(each["confidence"] - each["accuracy"]["value"]) for each in bands)
    brier = float(((confidence - right)[decided] ** 2).mean())
    return {"error": gaps / int(decided.sum()), "brier": brier, "bands": bands}


def _correlation(criteria: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """Pearson's, between accuracy and people's κ, with Fisher's interval. n counts criteria."""
    points = [(own["accuracy"], own["experts_kappa"]) for own in criteria.values() if own["experts_kappa"] is not None]
    if len(points) < 3:
        return undefined(_("people’s κ is known for fewer than three criteria")).as_json()
    accuracies, kappas = np.array(points).T
    if min(np.ptp(accuracies), np.ptp(kappas)) < 1e-9:
        return undefined(_("accuracy or people’s κ is the same on every criterion")).as_json()
    from scipy.special import betainc, ndtri  # scipy.stats, which has this whole test, takes a second to import.

    n, r = len(points), float(np.corrcoef(accuracies, kappas)[0, 1])
    reach = math.tanh(ndtri(0.975) / math.sqrt(n - 3)) if n > 3 else None
    low, high = ((r - reach) / (1 - r * reach), (r + reach) / (1 + r * reach)) if reach else (None, None)
    return Estimate(r, low, high, n).as_json() | {"p": float(betainc(n / 2 - 1, 0.5, 1 - r * r))}
