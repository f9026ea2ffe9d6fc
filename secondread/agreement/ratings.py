"""Ratings, and the kinds of question that they answer."""

import math
from enum import StrEnum
from typing import NamedTuple

TIE = "tie"

Scale = tuple[str, ...]
"""Every value that could have been given, in order."""


class Kind(StrEnum):
    """What a question asks for."""

    PREFERENCE = "preference"
    """The better of two systems, or a tie."""
    SCALE = "scale"
    CATEGORY = "category"
    """One of some labels that have no order."""
    RANK = "rank"
    """Each system's place, from 1."""
    BEST = "best"
    """For each system, 1 if it is among the best, else 0."""

    @property
    def compares(self) -> bool:
        return self not in (Kind.SCALE, Kind.CATEGORY)


class Rating(NamedTuple):
    item: str
    """What was rated. A rater rates it once: one system's summary of a dialogue, or one pair of them."""
    rater: str
    value: str
    system: str = ""
    """Whose work was scored or ranked, if known."""
    dialogue: str = ""
    """What the item shares with other items. Without it, the item stands alone."""
    pair: tuple[str, ...] = ()
    """The two systems of a preference, in the order shown if that is known. The value is one of them, or a tie."""
    model: bool = False
    """Whether the rater is a model judge."""
    weighted: float | None = None
    """A judge's mean score under its probabilities. For a preference, its chance of choosing the pair's first."""
    flipped: float | None = None
    """How often a judge's choice changed with the order of the summaries, from 0 to 1."""


def number(value: str) -> float | None:
    try:
        return float(value) if math.isfinite(float(value)) and "_" not in value else None
    except ValueError:
        return None
