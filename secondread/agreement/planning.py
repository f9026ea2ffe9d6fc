"""How many dialogues a study needs for its paired test to detect a difference between two systems."""

import math
from bisect import bisect_left
from statistics import NormalDist
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from secondread.language import gettext as _
from secondread.language import gettext_noop, numeral

_MOST = 10**8


class Plan(BaseModel):
    """Give either `preference` or `difference`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    preference: float | None = Field(
        None,
        gt=0,
        lt=1,
        description=gettext_noop("The share of ratings, ties aside, in which the better system wins, as in 0.6."),
    )
    ties: float = Field(
        0, ge=0, lt=1, description=gettext_noop("With a preference: the share of ratings that are ties.")
    )
    difference: float | None = Field(
        None, gt=0, description=gettext_noop("The gap between two mean scores, in points of the scale.")
    )
    sd: float = Field(
        1,
        gt=0,
        description=gettext_noop("With a difference: the standard deviation of one rater's gap between two summaries."),
    )
    raters_per_item: int = Field(1, ge=1, le=1000, description=gettext_noop("How many people rate each item."))
    correlation: float = Field(
        0.3, ge=0, le=1, description=gettext_noop("Between two raters of one item, such as a pilot's ICC.")
    )
    systems: int = Field(2, ge=2, le=100, description=gettext_noop("How many systems are compared, each with each."))
    power: float = Field(
        0.8, ge=0.5, lt=1, description=gettext_noop("The chance of detecting the difference if it is there.")
    )
    alpha: float = Field(
        0.05, ge=1e-6, le=0.5, description=gettext_noop("The two-sided level, shared among all pairs of systems.")
    )

    @model_validator(mode="after")
    def _has_one_effect(self) -> Self:
        if (self.preference is None) == (self.difference is None):
            raise ValueError(_("give either a preference rate or a mean difference to detect"))
        if self.preference == 0.5:
            raise ValueError(_("a preference of 0.5 is no difference at all; try 0.6"))
        return self


def plan(asked: Plan) -> dict[str, Any]:
    """Several pairs share the level equally, which is Holm's strictest step."""
    pairs = math.comb(asked.systems, 2)
    level = asked.alpha / pairs
    # The share of one rating's variance that is left in the mean of an item's ratings.
    left = asked.correlation + (1 - asked.correlation) / asked.raters_per_item
    if asked.preference is None:
        gap = asked.difference or 0
        dialogues = _for_scores(gap / asked.sd / math.sqrt(left), level, asked.power)
        effect, items = _("a mean difference of {gap}").format(gap=numeral(gap, "g")), dialogues * asked.systems
    else:
        gap = abs(2 * asked.preference - 1) * (1 - asked.ties)
        dialogues = _for_preferences(gap, max(0, 1 - asked.ties - gap**2) * left, level, asked.power)
        effect, items = _("a preference of {share}").format(share=_percent(asked.preference, ".4g")), dialogues * pairs
    counts = {"dialogues": dialogues, "items": items, "ratings": items * asked.raters_per_item}
    figures = {key: numeral(count) for key, count in counts.items()}
    if dialogues == _MOST:
        figures["dialogues"] = _("over {n}").format(n=figures["dialogues"])
    reading = _(
        "To detect {effect} with {power} power, rate {dialogues} dialogues: {items} items, and {ratings} ratings "
        "in all."
    ).format(effect=effect, power=_percent(asked.power, ".6g"), **figures)
    return counts | {"reading": reading, "assumptions": asked.model_dump(exclude_none=True)}


def _percent(share: float, form: str) -> str:
    """To so many significant digits, which the format "%" cannot do."""
    return _("{number}%").format(number=numeral(share * 100, form))


def _for_scores(size: float, level: float, power: float) -> int:
    """By the power of the paired t test."""
    from scipy.special import nctdtr, stdtrit

    def enough(dialogues: int) -> bool:
        # Far in the tail, where the test cannot miss, SciPy gives NaN.
        return not nctdtr(dialogues - 1, size * math.sqrt(dialogues), stdtrit(dialogues - 1, 1 - level / 2)) > 1 - power

    return bisect_left(range(_MOST), True, lo=2, key=enough)


def _for_preferences(gap: float, variance: float, level: float, power: float) -> int:
    """The usual formula for paired proportions, as for McNemar's test.

    That of the t test would promise too much, since wins and losses vary more as the lead shrinks.
    """
    z = NormalDist().inv_cdf
    needed = ((z(1 - level / 2) * math.sqrt(variance + gap**2) + z(power) * math.sqrt(variance)) / gap) ** 2
    # Even if every dialogue goes one way, the report's sign test needs this many.
    fewest = math.floor(math.log2(2 / level)) + 1
    return min(_MOST, max(fewest, math.ceil(needed)))
