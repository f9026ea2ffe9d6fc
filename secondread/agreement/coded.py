"""Ratings as the arrays that the statistics work on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import itemgetter

import numpy as np

from secondread.agreement.ratings import TIE, Rating, Scale, number
from secondread.errors import UserError
from secondread.language import gettext as _
from secondread.language import numeral

MOST_VALUES = 1000
MOST_CELLS = 10_000_000
LARGEST = 1e12
UNNAMED = "unnamed"
"""The system of the items that name none, where others do."""


def encode(names: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """The distinct names in order, and each name's place among them."""
    distinct = sorted(set(names))
    places = {name: place for place, name in enumerate(distinct)}
    return distinct, np.fromiter(map(places.__getitem__, names), dtype=np.int64, count=len(names))


def pairs_within(group: np.ndarray, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The positions of every two entries of one group, the one that is lower in `order` first."""
    places = np.lexsort((order, group))
    firsts, seconds = [places[:0]], [places[:0]]
    starts = np.arange(len(places) - 1)
    gap = 1
    while len(starts := starts[group[places[starts]] == group[places[starts + gap]]]):
        firsts.append(places[starts])
        seconds.append(places[starts + gap])
        gap += 1
        starts = starts[starts + gap < len(places)]
    return np.concatenate(firsts), np.concatenate(seconds)


@dataclass(frozen=True)
class Coded:
    """One question's ratings as numbers. The first arrays have an entry for each rating, the last for each item."""

    item: np.ndarray
    rater: np.ndarray
    value: np.ndarray
    """A place on the scale. Where `pair` is set: 0 if its first system won, 1 if its second did, 2 for a tie."""
    items: list[str]
    raters: list[str]
    scale: Scale
    systems: list[str]
    dialogue: np.ndarray
    system: np.ndarray
    pair: np.ndarray | None = None
    """Items × 2, in the order of `systems`."""

    @classmethod
    def of(cls, ratings: Sequence[Rating], scale: Scale = (), systems: Sequence[str] = ()) -> "Coded":
        """Without a scale, it is the values that occur."""
        (items, item), (raters, rater), (values, value) = (encode(list(map(itemgetter(i), ratings))) for i in range(3))
        if len(distinct := np.unique(item * len(raters) + rater, return_index=True)[1]) < len(ratings):
            again = ratings[np.setdiff1d(np.arange(len(ratings)), distinct)[0]]
            cause = _("{rater} rated the item {item} twice. Keep one rating.")
            raise UserError(cause.format(rater=again.rater, item=again.item))
        place = np.zeros(len(items), dtype=np.int64)
        place[item] = np.arange(len(ratings))
        samples = [ratings[i] for i in place.tolist()]
        named = {name for rating in samples for name in rating.pair or (rating.system,)}
        systems = [""] if named == {""} else [*dict.fromkeys([*systems, *sorted(name or UNNAMED for name in named)])]
        index = {name: place for place, name in enumerate(systems)}
        dialogue = encode([rating.dialogue or rating.item for rating in samples])[1]
        system = np.array([index.get(rating.system or UNNAMED, 0) for rating in samples], dtype=np.int64)

        if samples and all(rating.pair for rating in samples):
            if odd := next((r for r in samples if len(r.pair) != 2 or len({*r.pair} - {"", TIE}) != 2), None):
                cause = _('The item {item} needs two different systems, neither of them named "{tie}".')
                raise UserError(cause.format(item=odd.item, tie=TIE))
            pair = np.sort([[index[name] for name in rating.pair] for rating in samples], axis=1)
            winner = np.array([-1 if text == TIE else index.get(text, -2) for text in values])[value]
            value = np.select([winner == pair[item, 0], winner == pair[item, 1], winner == -1], [0, 1, 2], -1)
            if (value < 0).any():
                stray = ratings[int(value.argmin())]
                cause = _('"{value}" is neither a tie nor a system of the item {item}.')
                raise UserError(cause.format(value=stray.value, item=stray.item))
            scale = (*(systems if len(systems) == 2 else ("first", "second")), *[TIE] * (TIE in (*scale, *values)))
            return cls(item, rater, value, items, raters, scale, systems, dialogue, system, pair)

        scale = tuple(dict.fromkeys(scale) or sorted(values, key=lambda text: number(text) or 0))
        # The statistics hold items × values numbers, several times over. A scale of 0 to 100 is always allowed.
        if len(scale) > (most := min(MOST_VALUES, max(101, MOST_CELLS // max(len(items), 1)))):
            cause = _("The ratings take {n} values, and {most} is the most. Round them.")
            raise UserError(cause.format(n=numeral(len(scale)), most=numeral(most)))
        if off := set(values) - set(scale):
            raise UserError(_('"{value}" is not on the scale {scale}.').format(value=min(off), scale=", ".join(scale)))
        if huge := [text for text in scale if abs(number(text) or 0) > LARGEST]:
            cause = _("{value} is too large for a rating. Correct it, or use a larger unit.")
            raise UserError(cause.format(value=huge[0]))
        places = np.array([scale.index(text) for text in values], dtype=np.int64)
        return cls(item, rater, places[value], items, raters, scale, systems, dialogue, system)

    def only(self, kept: np.ndarray) -> "Coded":
        """Some of the ratings, by a mask. The scale and the systems stay as they are."""
        if kept.all():
            return self
        items, item = np.unique(self.item[kept], return_inverse=True)
        raters, rater = np.unique(self.rater[kept], return_inverse=True)
        return replace(
            self,
            item=item,
            rater=rater,
            value=self.value[kept],
            items=[self.items[i] for i in items.tolist()],
            raters=[self.raters[i] for i in raters.tolist()],
            dialogue=np.unique(self.dialogue[items], return_inverse=True)[1],
            system=self.system[items],
            pair=None if self.pair is None else self.pair[items],
        )

    @cached_property
    def dialogues(self) -> int:
        return int(self.dialogue.max(initial=-1)) + 1

    @cached_property
    def counts(self) -> np.ndarray:
        """Items × values: how many raters gave each value."""
        cells = np.bincount(self.item * len(self.scale) + self.value, minlength=len(self.items) * len(self.scale))
        return cells.reshape(len(self.items), len(self.scale)).astype(float)

    @cached_property
    def sizes(self) -> np.ndarray:
        """How many ratings each item has."""
        return self.counts.sum(axis=1)

    @cached_property
    def numbers(self) -> np.ndarray | None:
        """The scale's points as numbers, if they all are."""
        numbers = [number(point) for point in self.scale]
        return None if None in numbers or self.pair is not None else np.array(numbers, dtype=float)

    @cached_property
    def points(self) -> np.ndarray:
        """What each value counts for. Ordered words count from 1, and a preference is the first system's share."""
        if self.pair is not None:
            return np.array([1, 0, 0.5])[: len(self.scale)]
        return np.arange(1.0, len(self.scale) + 1) if self.numbers is None else self.numbers

    @cached_property
    def ends(self) -> tuple[float, float]:
        """The lowest and the highest that a mean could be."""
        return (float(self.points.min()), float(self.points.max())) if self.scale else (0, 0)

    def distances(self, power: int = 0) -> np.ndarray:
        """Values × values, from 0 to 1: how much each disagreement weighs. 0 is unweighted, 2 quadratic."""
        if not power or not self.scale:
            return 1 - np.eye(len(self.scale))
        return (np.abs(np.subtract.outer(self.points, self.points)) / (np.ptp(self.points) or 1)) ** power
