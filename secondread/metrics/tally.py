"""What every metric takes and gives, so that one jackknife serves them all."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from secondread.agreement.intervals import Estimate, around, variance, with_omissions


@dataclass(frozen=True)
class Case:
    summary: str
    references: tuple[str, ...]
    language: str


@dataclass(frozen=True)
class Tally:
    parts: np.ndarray
    """A row for each case. The sum of any rows is all that the metric needs to know of those cases."""
    statistic: Callable[[np.ndarray], np.ndarray]
    """The score from 0 to 100 for each row of sums."""
    method: str

    def estimate(self, rows: Sequence[int]) -> Estimate:
        return _interval(self._replicates(rows), lowest=0.0)

    def value(self, rows: Sequence[int]) -> float:
        """Without the interval, and so without its cost."""
        return float(self.statistic(self.parts[list(rows)].sum(axis=0, keepdims=True)).round(10)[0])

    def difference(self, rows: Sequence[int], others: Sequence[int]) -> Estimate:
        """Paired: each replicate leaves the same dialogue out of both."""
        return _interval(self._replicates(rows) - self._replicates(others), lowest=-100.0)

    def _replicates(self, rows: Sequence[int]) -> np.ndarray:
        sums = with_omissions(self.parts[list(rows)], np.arange(len(rows)))
        # Without its only dialogue, a corpus has no score. Rounding can put a perfect one just over 100.
        return self.statistic(sums if len(rows) > 1 else sums[:1]).round(10)


def averaged(scores: Sequence[float] | np.ndarray, method: str) -> Tally:
    """For a metric that is the mean of the cases' own scores, which run from 0 to 1."""
    return Tally(np.column_stack([scores, np.ones(len(scores))]), lambda sums: 100 * sums[:, 0] / sums[:, 1], method)


def by_language(choices: Mapping[str, str]) -> str:
    """For a signature: `13a` if every language has it, and otherwise `en=13a,zh=zh`."""
    if len(set(choices.values())) == 1:
        return next(iter(choices.values()))
    return ",".join(f"{language}={choice}" for language, choice in sorted(choices.items()))


def _interval(values: np.ndarray, lowest: float) -> Estimate:
    dialogues = max(1, len(values) - 1)
    return around(float(values[0]), variance(values[1:]), dialogues, dialogues, lowest, 100.0)
