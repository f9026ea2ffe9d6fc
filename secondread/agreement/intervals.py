"""Estimates with 95% jackknife intervals. The unit left out is an item, as its ratings are not independent."""

import math
from dataclasses import asdict, dataclass, replace
from functools import cache
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Estimate:
    value: float | None
    low: float | None = None
    high: float | None = None
    n: int = 0
    """How many items it rests on."""
    undefined: str = ""
    """Why there is no value."""

    def as_json(self) -> dict[str, Any]:
        if self.value is None:
            return {"value": None, "undefined": self.undefined}
        return {key: value for key, value in asdict(self).items() if key != "undefined"}


def undefined(reason: str) -> Estimate:
    return Estimate(None, undefined=reason)


def with_omissions(parts: np.ndarray) -> np.ndarray:
    """The sum of the items' parts, then the sum without each item in turn.

    A statistic computed from this gives its estimate in row 0 and its jackknife replicates below, in one pass.
    """
    total = parts.sum(axis=0, keepdims=True)
    return np.concatenate([total, total - parts])


def coefficient(values: np.ndarray, n: int, chance: float) -> Estimate:
    """An agreement coefficient, from its estimate and replicates. `chance` is the agreement expected by luck.

    Perfect agreement has no jackknife variance, yet is no certainty. Its lower end is the coefficient at the lower
    end of exact agreement on n items. Any other figure that no item moves gets no interval.
    """
    estimate = _jackknife(values, n, -1, 1)
    if estimate.low is None or estimate.high is None or estimate.high - estimate.low > 1e-9:
        return estimate
    if estimate.low < 1 - 1e-9:
        return Estimate(estimate.value, n=n)
    least = share(np.ones(n), np.ones(n)).low or 0
    return replace(estimate, low=max(-1.0, float((least - chance) / (1 - chance))))


def _jackknife(values: np.ndarray, n: int, lowest: float, highest: float) -> Estimate:
    """From an estimate and its replicates. If one item alone makes the statistic defined, there is no interval."""
    value, variance = float(values[0]), _variance(values[1:])
    if variance is None or n < 2:
        return Estimate(value, n=n)
    reach = _quantile(n) * math.sqrt(variance)
    return Estimate(value, max(min(lowest, value), value - reach), min(highest, value + reach), n)


def mean(totals: np.ndarray, counts: np.ndarray, lowest: float, highest: float) -> Estimate:
    """The mean of all ratings, from each item's total and count."""
    return _jackknife(_ratio(totals, counts), len(counts), lowest, highest)


def share(hits: np.ndarray, counts: np.ndarray) -> Estimate:
    """A proportion, with Wilson's interval at the sample size that the jackknife variance implies.

    Unlike value ± error, that keeps a width at 0% and 100%, where each item counts as one observation.
    """
    values = _ratio(hits, counts)
    value, variance, items = float(values[0]), _variance(values[1:]), len(counts)
    if variance is None:
        return Estimate(value, n=items)
    size = value * (1 - value) / variance if variance > 1e-15 else items
    pull = _quantile(items) ** 2 / size
    centre, reach = value + pull / 2, math.sqrt(pull * value * (1 - value) + pull**2 / 4)
    low, high = (centre - reach) / (1 + pull), (centre + reach) / (1 + pull)
    return Estimate(value, max(0.0, min(value, low)), min(1.0, max(value, high)), items)


def divide(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """NaN where the divisor is zero, give or take rounding."""
    return top / np.where(np.abs(bottom) > 1e-9, bottom, np.nan)


def _ratio(totals: np.ndarray, counts: np.ndarray) -> np.ndarray:
    return divide(with_omissions(totals), with_omissions(counts))


def _variance(replicates: np.ndarray) -> float | None:
    if len(replicates) < 2 or np.isnan(replicates).any():
        return None
    return float((len(replicates) - 1) * replicates.var())


@cache
def _quantile(n: int) -> float:
    from scipy.special import stdtrit  # Slow to import, and most commands never get here.

    return float(stdtrit(n - 1, 0.975))
