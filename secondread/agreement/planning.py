"""How many dialogues a study needs for its paired test to detect a difference between two systems."""

import math
from bisect import bisect_left
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

_MOST = 10**8


class Plan(BaseModel):
    """Give either `preference` or `difference`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    preference: float | None = Field(
        None, gt=0, lt=1, description="The share of ratings, ties aside, in which the better system wins, as in 0.6."
    )
    ties: float = Field(0, ge=0, lt=1, description="With a preference: the share of ratings that are ties.")
    difference: float | None = Field(None, gt=0, description="The gap between two mean scores, in points of the scale.")
    sd: float = Field(
        1, gt=0, description="With a difference: the standard deviation of one rater's gap between two summaries."
    )
    raters_per_item: int = Field(1, ge=1, le=1000, description="How many people rate each item.")
    correlation: float = Field(0.3, ge=0, le=1, description="Between two raters of one item, such as a pilot's ICC.")
    systems: int = Field(2, ge=2, le=100, description="How many systems are compared, each with each.")
    power: float = Field(0.8, ge=0.5, lt=1, description="The chance of detecting the difference if it is there.")
    alpha: float = Field(0.05, ge=1e-6, le=0.5, description="The two-sided level, shared among all pairs of systems.")

    @model_validator(mode="after")
    def _has_one_effect(self) -> Self:
        if (self.preference is None) == (self.difference is None):
            raise ValueError("give either a preference rate or a mean difference to detect")
        if self.preference == 0.5:
            raise ValueError("a preference of 0.5 is no difference at all; try 0.6")
        return self


def plan(asked: Plan) -> dict[str, Any]:
    """By the power of the paired t test. Several pairs share the level equally, which is Holm's strictest step."""
    from scipy.special import nctdtr, stdtrit

    if asked.preference is None:
        gap, spread = asked.difference or 0, asked.sd
        effect = f"a mean difference of {gap:g}"
    else:
        gap = abs(2 * asked.preference - 1) * (1 - asked.ties)
        spread = math.sqrt(1 - asked.ties - gap**2)
        effect = f"a preference of {asked.preference * 100:.4g}%"
    pairs = math.comb(asked.systems, 2)
    size = gap / spread / math.sqrt(asked.correlation + (1 - asked.correlation) / asked.raters_per_item)

    def enough(dialogues: int) -> bool:
        # Far in the tail, where the test cannot miss, SciPy gives NaN.
        miss = nctdtr(dialogues - 1, size * math.sqrt(dialogues), stdtrit(dialogues - 1, 1 - asked.alpha / pairs / 2))
        return not miss > 1 - asked.power

    dialogues = bisect_left(range(_MOST), True, lo=2, key=enough)
    items = dialogues * (asked.systems if asked.preference is None else pairs)
    reading = (
        f"To detect {effect} with {asked.power:.0%} power, rate {'over ' * (dialogues == _MOST)}{dialogues:,} "
        f"dialogues: {items:,} items, and {items * asked.raters_per_item:,} ratings in all."
    )
    counts = {"dialogues": dialogues, "items": items, "ratings": items * asked.raters_per_item}
    return counts | {"reading": reading, "assumptions": asked.model_dump(exclude_none=True)}
