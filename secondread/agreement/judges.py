"""Model judges beside people: their agreement, and what a judge adds to an estimate for the whole corpus."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from secondread.agreement import intervals
from secondread.agreement.coded import LARGEST, Coded
from secondread.agreement.coefficients import NO_OVERLAP, exact_agreement
from secondread.agreement.cohen import RaterPairs
from secondread.agreement.disputes import confusion
from secondread.agreement.intervals import Estimate, around, divide, renumbered, undefined
from secondread.agreement.outcomes import outcomes
from secondread.agreement.ratings import Kind, Rating
from secondread.errors import UserError
from secondread.language import gettext as _
from secondread.language import numeral

_GROUPS = 100
_LEAST_LABELLED = 10


def judge_report(
    coded: Coded, people: np.ndarray, ratings: Sequence[Rating], judge: str, kind: Kind, *, random_sample: bool
) -> dict[str, Any]:
    """`coded` holds all of `ratings`, and `people` marks those that are not a model's.

    Both columns of agreement rest on the same items: those that this judge and at least one person rated.
    """
    own = coded.rater == coded.raters.index(judge)
    if (own & people).any():
        raise UserError(_("{judge} is the name of both a person and a model judge. Rename one.").format(judge=judge))
    verdicts = [ratings[place] for place in np.flatnonzero(own).tolist()]
    scores = np.full(len(coded.items), np.nan)
    scores[coded.item[own]] = _scores(coded, own, verdicts)
    shared = (np.isfinite(scores) & (np.bincount(coded.item, people) > 0))[coded.item]
    report: dict[str, Any] = {
        "items": len(verdicts),
        "shared_items": int((shared & own).sum()),
        **outcomes(coded.only(own), kind),
    }
    if kind == Kind.SCALE:
        report["weighted_means"] = _weighted_means(coded, scores)
    flipped = _figures(verdicts, "flipped", 0, 1)
    if (known := np.isfinite(flipped)).any():
        dialogue = coded.dialogue[coded.item[own]][known]
        report["flip_rate"] = intervals.share(flipped[known], np.ones(known.sum()), dialogue).as_json()
    if shared.any():
        together, among = coded.only(shared & (people | own)), coded.only(shared & people)
        report |= _agreement(together, among, judge, scores[np.unique(coded.item[shared])], kind)
    if random_sample and kind != Kind.CATEGORY:
        report["prediction_powered"] = _whole_corpus(coded, people, scores)
    return report


def prediction_powered(
    labels: np.ndarray, predicted: np.ndarray, unlabelled: np.ndarray, ends: tuple[float, float] = (-np.inf, np.inf)
) -> tuple[Estimate, float]:
    """The mean that people would give, and the judge's weight in it: PPI++ (Angelopoulos, Duchi and Zrnic, 2023).

    People's `labels` and the judge's `predicted` are for one random sample, and `unlabelled` is the judge on the rest.
    The weight is the one that makes the interval narrowest, so a useless judge costs next to nothing.
    """
    n, others = len(labels), len(unlabelled)
    spread = np.r_[predicted, unlabelled].var(ddof=1) * (1 + n / others)
    weight = float(np.clip(np.cov(labels, predicted, ddof=0)[0, 1] / spread, 0, 1)) if spread > 1e-15 else 0.0
    errors = labels - weight * predicted
    # The weight is fitted too, which takes a degree of freedom.
    variance = float(errors.var(ddof=2) / n + weight**2 * unlabelled.var() / others)
    value = float(np.clip(errors.mean() + weight * unlabelled.mean(), *ends))
    return around(value, variance if variance > 1e-15 else None, n, n - 1, *ends), weight


def _figures(verdicts: Sequence[Rating], field: str, lowest: float, highest: float) -> np.ndarray:
    """NaN where the judge gave none."""
    figures = np.array([getattr(verdict, field) for verdict in verdicts], dtype=float)
    if (off := (figures < lowest - 1e-6) | (figures > highest + 1e-6)).any():
        stray = verdicts[int(off.argmax())]
        value, low, high = (numeral(figure, "g") for figure in (figures[off][0], lowest, highest))
        cause = _('For the item {item}, "{field}" of {rater} is {value}. It must be from {low} to {high}.')
        raise UserError(cause.format(item=stray.item, field=field, rater=stray.rater, value=value, low=low, high=high))
    return figures.clip(lowest, highest)


def _scores(coded: Coded, own: np.ndarray, verdicts: Sequence[Rating]) -> np.ndarray:
    """The judge's weighted scores, or else its plain ones."""
    weighted = _figures(verdicts, "weighted", *((-LARGEST, LARGEST) if coded.pair is None else (0, 1)))
    if coded.pair is not None:
        firsts = coded.pair[coded.item[own], 0].tolist()
        turned = [verdict.pair[0] != coded.systems[first] for verdict, first in zip(verdicts, firsts, strict=True)]
        weighted = np.where(turned, 1 - weighted, weighted)
    return np.where(np.isnan(weighted), coded.points[coded.value[own]], weighted)


def _weighted_means(coded: Coded, scores: np.ndarray) -> dict[str, dict[str, Any]]:
    means = {}
    for place, name in enumerate(coded.systems):
        own = np.isfinite(scores) & (coded.system == place)
        estimate = intervals.mean(scores[own], np.ones(own.sum()), coded.dialogue[own], *coded.ends)
        means[name or "all"] = estimate.as_json()
    return means


def _agreement(together: Coded, people: Coded, judge: str, scores: np.ndarray, kind: Kind) -> dict[str, Any]:
    own = together.rater == together.raters.index(judge)
    same = people.counts[together.item[own], together.value[own]] / people.sizes[together.item[own]]
    with_people = {"exact_agreement": intervals.share(same, np.ones(len(same)), people.dialogue[together.item[own]])}
    among_people = {"exact_agreement": exact_agreement(people)}
    for figures, pairs in ((with_people, RaterPairs(together, judge)), (among_people, RaterPairs(people))):
        figures["cohen_kappa"] = pairs.mean()
        if kind in (Kind.SCALE, Kind.RANK):
            figures["cohen_kappa_quadratic"] = pairs.mean(2)
    if kind != Kind.CATEGORY:
        totals, given = people.counts @ people.points, people.points[people.value]
        with_people["spearman"] = _spearman(scores, totals / people.sizes, people.dialogue, len(scores))
        paired = (people.sizes >= 2)[people.item]
        item = people.item[paired]
        rest = (totals[item] - given[paired]) / (people.sizes[item] - 1)
        among_people["spearman"] = _spearman(given[paired], rest, people.dialogue[item], int((people.sizes >= 2).sum()))
    return {
        "with_people": {key: estimate.as_json() for key, estimate in with_people.items()},
        "among_people": {key: estimate.as_json() for key, estimate in among_people.items()},
        "confusion": confusion(together, judge),
    }


def _spearman(x: np.ndarray, y: np.ndarray, dialogue: np.ndarray, items: int) -> Estimate:
    """Ranks are found again for each replicate, so past `_GROUPS` dialogues several are left out at a time."""
    if not items:
        return undefined(_(NO_OVERLAP))
    group = renumbered(dialogue) % _GROUPS
    codes = [np.unique(values.round(12), return_inverse=True)[1] for values in (x, y)]

    def correlation(kept: np.ndarray) -> np.ndarray:
        counts = [np.bincount(code, kept) for code in codes]
        ranks = [count.cumsum() - count / 2 - kept.sum() / 2 for count in counts]
        spreads = np.prod([count @ rank**2 for count, rank in zip(counts, ranks, strict=True)])
        return divide((ranks[0][codes[0]] * kept) @ ranks[1][codes[1]], np.sqrt(spreads))

    values = np.array([correlation(group != left_out) for left_out in range(-1, group.max() + 1)])
    if np.isnan(values[0]):
        return undefined(_("one side gave every item the same score"))
    return intervals.coefficient(values, items)


def _whole_corpus(coded: Coded, people: np.ndarray, scores: np.ndarray) -> dict[str, dict[str, Any]]:
    """For each system, or each pair of them. A dialogue counts once."""
    size = len(coded.systems)
    group = coded.system if coded.pair is None else coded.pair @ [size, 1]
    totals, counts = (np.bincount(coded.item, part) for part in (coded.points[coded.value] * people, people))
    found = {}
    for key in np.unique(group[np.isfinite(scores)]).tolist():
        own = np.isfinite(scores) & (group == key)
        dialogue = renumbered(coded.dialogue[own])
        predicted, raters = (
            np.bincount(dialogue, scores[own]) / np.bincount(dialogue),
            np.bincount(dialogue, counts[own]),
        )
        labelled = raters > 0
        if labelled.all():
            continue
        names = [coded.systems[key] or "all"] if coded.pair is None else [coded.systems[s] for s in divmod(key, size)]
        if labelled.sum() < _LEAST_LABELLED:
            reason = _("people have rated fewer than {n} of the dialogues that the judge did")
            found[" over ".join(names)] = undefined(reason.format(n=_LEAST_LABELLED)).as_json()
            continue
        labels = np.bincount(dialogue, totals[own])[labelled] / raters[labelled]
        estimate, weight = prediction_powered(labels, predicted[labelled], predicted[~labelled], coded.ends)
        alone = intervals.mean(labels, np.ones(len(labels)), np.arange(len(labels)), *coded.ends)
        details = {"judged": len(predicted), "weight": weight, "people_alone": alone.as_json()}
        found[" over ".join(names)] = estimate.as_json() | details
    return found
