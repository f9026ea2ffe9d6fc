"""Agreement coefficients that need only each item's counts. Any number of raters per item will do."""

import krippendorff
import numpy as np

from secondread.agreement.coded import Coded
from secondread.agreement.intervals import (
    Estimate,
    coefficient,
    divide,
    renumbered,
    share,
    undefined,
    with_omissions,
)
from secondread.language import gettext as _
from secondread.language import gettext_noop

LEVELS = ("nominal", "ordinal", "interval", "ratio")
NO_OVERLAP = gettext_noop("no item has two ratings")
NO_VARIATION = gettext_noop("the same value was given every time, so agreement cannot be told from chance")


def exact_agreement(coded: Coded) -> Estimate:
    """The share of rater pairs that agree on an item, averaged over items with two ratings or more."""
    if not (paired := coded.sizes >= 2).any():
        return undefined(_(NO_OVERLAP))
    return share(1 - disagreement(coded, coded.distances())[paired], np.ones(paired.sum()), coded.dialogue[paired])


def fleiss_kappa(coded: Coded) -> Estimate:
    """Gwet's form for unequal numbers of raters. With equal numbers it is Fleiss's own."""
    if not (coded.sizes >= 2).any():
        return undefined(_(NO_OVERLAP))
    return _beyond_chance(coded, coded.distances(), (_prevalence(coded) ** 2).sum(axis=1))


def gwet(coded: Coded, power: int = 0) -> Estimate:
    """AC1, or with weights AC2. Chance agreement depends on the number of points on the scale, used or not."""
    if not (coded.sizes >= 2).any():
        return undefined(_(NO_OVERLAP))
    distances, prevalence, size = coded.distances(power), _prevalence(coded), len(coded.scale)
    spread = (prevalence * (1 - prevalence)).sum(axis=1)
    return _beyond_chance(coded, distances, divide((1 - distances).sum() * spread, np.array(size * (size - 1))))


def krippendorff_alpha(coded: Coded, level: str) -> Estimate:
    """The value is the krippendorff package's. It has no interval, so the replicates are computed here."""
    if not (paired := coded.sizes >= 2).any():
        return undefined(_(NO_OVERLAP))
    counts = coded.counts[paired]
    values = _alpha_with_omissions(counts, renumbered(coded.dialogue[paired]), level, coded.points)
    if np.isnan(values[0]):
        return undefined(_(NO_VARIATION))
    # The package holds items × values² numbers at once, which many items would make slow or too large.
    if counts.size * counts.shape[1] <= 500_000:
        domain = coded.points if level in ("interval", "ratio") else np.arange(counts.shape[1])
        values[0] = krippendorff.alpha(value_counts=counts, value_domain=domain, level_of_measurement=level)  # type: ignore[arg-type]
    return coefficient(values, len(counts), chance_agreement(coded))


def chance_agreement(coded: Coded) -> float:
    return float(((coded.counts.sum(axis=0) / len(coded.value)) ** 2).sum())


def disagreement(coded: Coded, distances: np.ndarray) -> np.ndarray:
    """For each item, the mean distance between two of its ratings."""
    return _quadratic(coded.counts, distances) / np.maximum(coded.sizes * (coded.sizes - 1), 1)


def _prevalence(coded: Coded) -> np.ndarray:
    shares = with_omissions(coded.counts / coded.sizes[:, None], coded.dialogue)
    return divide(shares, shares.sum(axis=1, keepdims=True))


def _beyond_chance(coded: Coded, distances: np.ndarray, chance: np.ndarray) -> Estimate:
    paired = coded.sizes >= 2
    apart, items = (with_omissions(part, coded.dialogue) for part in (disagreement(coded, distances), paired * 1.0))
    values = 1 - divide(divide(apart, items), 1 - chance)
    return undefined(_(NO_VARIATION)) if np.isnan(values[0]) else coefficient(values, int(paired.sum()), chance[0])


def _alpha_with_omissions(counts: np.ndarray, dialogue: np.ndarray, level: str, points: np.ndarray) -> np.ndarray:
    sizes = counts.sum(axis=1)
    margins = with_omissions(counts, dialogue)
    if level == "ordinal":
        # The ordinal distance is the interval one between mid-ranks, which move when a dialogue is left out.
        ranks = margins.cumsum(axis=1) - margins / 2
        weighted = counts / (sizes - 1)[:, None]
        observed = _quadratic(ranks, np.diag(sizes @ weighted) - counts.T @ weighted)
        observed[1:] -= np.bincount(dialogue, _spread(counts, ranks[1:][dialogue]) / (sizes - 1))
        expected = _spread(margins, ranks)
    else:
        gaps = np.subtract.outer(points, points)
        scale = np.add.outer(points, points) if level == "ratio" else np.array(np.ptp(points))
        distances = 1 - np.eye(len(points)) if level == "nominal" else np.nan_to_num(divide(gaps, scale)) ** 2
        observed = with_omissions(_quadratic(counts, distances) / (sizes - 1), dialogue)
        expected = _quadratic(margins, distances)
    alpha = 1 - (margins.sum(axis=1) - 1) * divide(observed, expected)
    return np.where((margins > 0).sum(axis=1) > 1, alpha, np.nan)


def _quadratic(rows: np.ndarray, form: np.ndarray) -> np.ndarray:
    return ((rows @ form) * rows).sum(axis=1)


def _spread(counts: np.ndarray, points: np.ndarray) -> np.ndarray:
    """For each row, the sum of squared distances over all pairs of its ratings."""
    return counts.sum(axis=1) * (counts * points**2).sum(axis=1) - (counts * points).sum(axis=1) ** 2
