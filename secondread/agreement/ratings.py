"""Ratings, and the arrays that the statistics work on."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from secondread.errors import UserError

MOST_VALUES = 1000

Scale = tuple[str, ...]
"""Every value that could have been given, in order."""


class Rating(NamedTuple):
    item: str
    rater: str
    value: str
    system: str = ""
    """Whose work was scored, if known."""


def number(value: str) -> float | None:
    try:
        return float(value) if math.isfinite(float(value)) and "_" not in value else None
    except ValueError:
        return None


def encode(names: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """The distinct names in order, and each name's place among them."""
    distinct = sorted(set(names))
    places = {name: place for place, name in enumerate(distinct)}
    return distinct, np.fromiter((places[name] for name in names), dtype=np.int64, count=len(names))


@dataclass(frozen=True)
class Coded:
    """One question's ratings as parallel arrays of item, rater and value numbers."""

    item: np.ndarray
    rater: np.ndarray
    value: np.ndarray
    items: int
    raters: list[str]
    scale: Scale

    @classmethod
    def of(cls, ratings: Sequence[Rating], scale: Scale = ()) -> "Coded":
        """Without a scale, it is the values that occur."""
        items, item = encode([rating.item for rating in ratings])
        raters, rater = encode([rating.rater for rating in ratings])
        values, value = encode([rating.value for rating in ratings])
        scale = scale or tuple(sorted(values, key=lambda text: number(text) or 0))
        if len(scale) > MOST_VALUES:
            raise UserError(f"The ratings take {len(scale):,} values, and {MOST_VALUES:,} is the most. Round them.")
        if stray := set(values) - set(scale):
            raise UserError(f'"{min(stray)}" is not on the scale {", ".join(scale)}.')
        places = np.array([scale.index(text) for text in values], dtype=np.int64)
        return cls(item, rater, places[value], len(items), raters, scale)

    @cached_property
    def counts(self) -> np.ndarray:
        """Items × values: how many raters gave each value."""
        cells = np.bincount(self.item * len(self.scale) + self.value, minlength=self.items * len(self.scale))
        return cells.reshape(self.items, len(self.scale)).astype(float)

    @cached_property
    def numbers(self) -> np.ndarray | None:
        """The scale's points as numbers, if they all are."""
        numbers = [number(point) for point in self.scale]
        return None if None in numbers else np.array(numbers, dtype=float)
