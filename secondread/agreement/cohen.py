"""Cohen's κ for every pair of raters, and its mean over pairs."""

from dataclasses import dataclass

import numpy as np

from secondread.agreement.coefficients import NO_VARIATION, chance_agreement
from secondread.agreement.intervals import Estimate, coefficient, divide, undefined
from secondread.agreement.ratings import Coded


@dataclass(frozen=True)
class RaterPair:
    raters: tuple[str, str]
    items: int
    kappa: Estimate


def cohen_kappa(coded: Coded, distances: np.ndarray | None = None) -> tuple[Estimate, list[RaterPair]]:
    """The mean is over the pairs that share two items or more and have a defined κ.

    `distances` weighs each kind of disagreement, as a values × values matrix; by default all are equal. Each figure
    equals scikit-learn's `cohen_kappa_score`, but all pairs and all their jackknife replicates come from one pass
    over the co-ratings.
    """
    size = len(coded.scale)
    distances = 1 - np.eye(size) if distances is None else distances
    first, second = _co_ratings(coded)
    keys, pair = np.unique(coded.rater[first] * len(coded.raters) + coded.rater[second], return_inverse=True)
    x, y = coded.value[first], coded.value[second]
    shared = np.bincount(pair, minlength=len(keys))
    if not (shared >= 2).any():
        return undefined("no two raters share two items"), []

    xs, ys = (np.bincount(pair * size + v, minlength=len(keys) * size).reshape(-1, size) for v in (x, y))
    from_xs, from_ys = xs @ distances, ys @ distances
    observed, expected = np.bincount(pair, distances[x, y]), (from_xs * ys).sum(axis=1)
    kappas = 1 - shared * divide(observed, expected)
    # The κ of each co-rating's pair without that item.
    expected_without = expected[pair] - from_ys[pair, x] - from_xs[pair, y] + distances[x, y]
    without = 1 - (shared[pair] - 1) * divide(observed[pair] - distances[x, y], expected_without)
    kappas[shared < 2] = without[shared[pair] < 3] = np.nan

    chance = (xs * ys).sum(axis=1) / shared**2
    replicates = np.split(without[np.argsort(pair, kind="stable")], shared.cumsum()[:-1])
    pairs = [
        RaterPair(
            (coded.raters[keys[i] // len(coded.raters)], coded.raters[keys[i] % len(coded.raters)]),
            int(shared[i]),
            undefined(NO_VARIATION)
            if np.isnan(kappas[i])
            else coefficient(np.r_[kappas[i], replicates[i]], int(shared[i]), chance[i]),
        )
        for i in np.flatnonzero(shared >= 2)
    ]
    defined = ~np.isnan(kappas)
    if not defined.any():
        return undefined(NO_VARIATION), pairs
    counted = defined[pair]
    items, item = np.unique(coded.item[first][counted], return_inverse=True)
    change = np.bincount(item, (np.nan_to_num(without) - kappas[pair])[counted])
    lost = np.bincount(item, np.isnan(without)[counted])
    means = divide(np.nansum(kappas) + np.r_[0, change], defined.sum() - np.r_[0, lost])
    return coefficient(means, len(items), chance_agreement(coded)), pairs


def _co_ratings(coded: Coded) -> tuple[np.ndarray, np.ndarray]:
    """The positions of every two ratings of one item, the earlier rater's first."""
    order = np.lexsort((coded.rater, coded.item))
    firsts, seconds = [order[:0]], [order[:0]]
    for gap in range(1, int(np.bincount(coded.item).max(initial=0))):
        same = coded.item[order[gap:]] == coded.item[order[:-gap]]
        firsts.append(order[:-gap][same])
        seconds.append(order[gap:][same])
    return np.concatenate(firsts), np.concatenate(seconds)
