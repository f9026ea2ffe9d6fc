"""Preferences and rankings as contests between two systems."""

from dataclasses import dataclass

import numpy as np

from secondread.agreement.coded import Coded, pairs_within
from secondread.agreement.ratings import Kind


@dataclass(frozen=True)
class Contests:
    """Parallel arrays. `first` comes before `second` in the list of systems."""

    dialogue: np.ndarray
    first: np.ndarray
    second: np.ndarray
    lead: np.ndarray
    """1 if the first won, −1 if the second did, 0 for a tie."""

    @classmethod
    def of(cls, coded: Coded, kind: Kind) -> "Contests":
        """A ranking is a contest between every two of its systems. Two that are both not the best had none."""
        dialogue = coded.dialogue[coded.item]
        if coded.pair is not None:
            first, second = coded.pair[coded.item].T
            return cls(dialogue, first, second, np.array([1, -1, 0])[coded.value])
        system, points = coded.system[coded.item], coded.points[coded.value]
        # Two dialogues with one text are one cluster, yet were ranked apart: what precedes the system tells which.
        shown = [item.removesuffix(f":{coded.systems[s]}") for item, s in zip(coded.items, coded.system, strict=True)]
        ranking = np.unique(shown, return_inverse=True)[1]
        if len(set(shown)) == len(shown):
            ranking = coded.dialogue
        a, b = pairs_within(ranking[coded.item] * len(coded.raters) + coded.rater, system)
        lead = np.sign(points[a] - points[b]).astype(np.int64) * (1 if kind == Kind.BEST else -1)
        met = (system[a] != system[b]) & (points[a] + points[b] > 0)
        return cls(dialogue[a], system[a], system[b], lead).only(met)

    def only(self, kept: np.ndarray) -> "Contests":
        return Contests(self.dialogue[kept], self.first[kept], self.second[kept], self.lead[kept])

    def tallies(self, size: int) -> tuple[np.ndarray, np.ndarray]:
        """Systems × systems: how often the row beat the column, and how often they tied."""
        cell = self.first * size + self.second
        won, lost, tied = (np.bincount(cell, self.lead == lead, size**2).reshape(size, size) for lead in (1, -1, 0))
        return won + lost.T, tied + tied.T
