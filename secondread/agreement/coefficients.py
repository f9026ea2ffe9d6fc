"""Agreement coefficients that need only each item's counts. Any number of raters per item will do."""

import krippendorff
import numpy as np

from secondread.agreement.intervals import Estimate, coefficient, divide, share, undefined, with_omissions
from secondread.agreement.ratings import Coded

LEVELS = ("nominal", "ordinal", "interval")
NO_OVERLAP = "no item has two ratings"
NO_VARIATION = "the same value was given every time, so agreement cannot be told from chance"


def exact_agreement(coded: Coded) -> Estimate:
    """The share of rater pairs that agree on an item, averaged over items with two ratings or more."""
    agreeing, paired = _agreement(coded)
    return share(agreeing[paired], np.ones(paired.sum())) if paired.any() else undefined(NO_OVERLAP)


def fleiss_kappa(coded: Coded) -> Estimate:
    """Gwet's form for unequal numbers of raters. With equal numbers it is Fleiss's own."""
    return _beyond_chance(coded, (_prevalence(coded) ** 2).sum(axis=1))


def gwet_ac1(coded: Coded) -> Estimate:
    """Chance agreement depends on the number of points on the scale, used or not."""
    prevalence = _prevalence(coded)
    return _beyond_chance(coded, divide((prevalence * (1 - prevalence)).sum(axis=1), np.array(len(coded.scale) - 1)))


def krippendorff_alpha(coded: Coded, level: str) -> Estimate:
    """The value is the krippendorff package's. It has no interval, so the replicates are computed here."""
    counts = coded.counts[coded.counts.sum(axis=1) >= 2]
    if not len(counts):
        return undefined(NO_OVERLAP)
    values = _alpha_with_omissions(counts, level, coded.numbers)
    if np.isnan(values[0]):
        return undefined(NO_VARIATION)
    # The package holds items × values² numbers at once, which a fine scale on many items would not survive.
    if counts.size * counts.shape[1] <= 20_000_000:
        domain = coded.numbers if level == "interval" else np.arange(counts.shape[1])
        values[0] = krippendorff.alpha(value_counts=counts, value_domain=domain, level_of_measurement=level)  # type: ignore[arg-type]
    return coefficient(values, len(counts), chance_agreement(coded))


def chance_agreement(coded: Coded) -> float:
    return float(((coded.counts.sum(axis=0) / len(coded.value)) ** 2).sum())


def _agreement(coded: Coded) -> tuple[np.ndarray, np.ndarray]:
    sizes = coded.counts.sum(axis=1)
    return (coded.counts * (coded.counts - 1)).sum(axis=1) / np.maximum(sizes * (sizes - 1), 1), sizes >= 2


def _prevalence(coded: Coded) -> np.ndarray:
    shares = with_omissions(coded.counts / coded.counts.sum(axis=1, keepdims=True))
    return divide(shares, shares.sum(axis=1, keepdims=True))


def _beyond_chance(coded: Coded, chance: np.ndarray) -> Estimate:
    agreeing, paired = _agreement(coded)
    if not paired.any():
        return undefined(NO_OVERLAP)
    observed = divide(with_omissions(agreeing), with_omissions(paired.astype(float)))
    values = divide(observed - chance, 1 - chance)
    return undefined(NO_VARIATION) if np.isnan(values[0]) else coefficient(values, int(paired.sum()), chance[0])


def _alpha_with_omissions(counts: np.ndarray, level: str, numbers: np.ndarray | None) -> np.ndarray:
    sizes = counts.sum(axis=1)
    margins = with_omissions(counts)
    total = margins.sum(axis=1)
    if level == "nominal":
        observed = with_omissions((sizes**2 - (counts**2).sum(axis=1)) / (sizes - 1))
        expected = total**2 - (margins**2).sum(axis=1)
    else:
        # The ordinal distance is the interval one between mid-ranks, which move when an item is left out.
        if level == "ordinal" or numbers is None:
            points = margins.cumsum(axis=1) - margins / 2
        else:
            points = np.broadcast_to((numbers - numbers.min()) / (np.ptp(numbers) or 1), margins.shape)
        weighted = counts / (sizes - 1)[:, None]
        form = np.diag(sizes @ weighted) - counts.T @ weighted
        observed = ((points @ form) * points).sum(axis=1)
        observed[1:] -= _spread(counts, points[1:]) / (sizes - 1)
        expected = _spread(margins, points)
    alpha = 1 - (total - 1) * divide(observed, expected)
    return np.where((margins > 0).sum(axis=1) > 1, alpha, np.nan)


def _spread(counts: np.ndarray, points: np.ndarray) -> np.ndarray:
    """For each row, the sum of squared distances over all pairs of its ratings."""
    return counts.sum(axis=1) * (counts * points**2).sum(axis=1) - (counts * points).sum(axis=1) ** 2
