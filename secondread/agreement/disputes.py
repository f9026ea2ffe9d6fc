"""Where raters part: on which values, on which items, and who."""

from typing import Any

import numpy as np

from secondread.agreement.coded import Coded
from secondread.agreement.coefficients import disagreement
from secondread.agreement.intervals import summed
from secondread.agreement.ratings import TIE

MOST_CONFUSED_VALUES = 15
DISPUTED = 10
ONE_RATER, ANOTHER, PEOPLE = "one rater", "another", "people"
"""Who has the rows or the columns of a confusion table, where it is no one by name."""


def confusion(coded: Coded, rater: str = "") -> dict[str, Any] | None:
    """Counts of co-ratings, by their two values. `rater`, or the first of only two raters, has the rows.

    Otherwise each co-rating counts in both directions, and the table is symmetric.
    """
    if len(coded.scale) > MOST_CONFUSED_VALUES or not (coded.sizes >= 2).any():
        return None
    rater = rater or (coded.raters[0] if len(coded.raters) == 2 else "")
    if rater:
        own = np.zeros_like(coded.counts)
        mine = coded.rater == coded.raters.index(rater)
        own[coded.item[mine], coded.value[mine]] = 1
        counts = own.T @ (coded.counts - own)
    else:
        counts = coded.counts.T @ coded.counts - np.diag(coded.counts.sum(axis=0))
    others = [name for name in coded.raters if name != rater]
    return {
        "rows": rater or ONE_RATER,
        "columns": others[0] if len(others) == 1 else PEOPLE if rater else ANOTHER,
        "values": list(coded.scale),
        "counts": counts.astype(int).tolist(),
    }


def disputed(coded: Coded, power: int) -> list[dict[str, Any]]:
    """The items whose ratings lie furthest apart, on average, with how often each value was given."""
    apart = disagreement(coded, coded.distances(power))
    found = []
    for item in np.lexsort((-coded.sizes, -apart.round(12)))[:DISPUTED]:
        values = coded.scale if coded.pair is None else (*(coded.systems[s] for s in coded.pair[item]), TIE)
        if apart[item] > 0:
            given = {value: int(count) for value, count in zip(values, coded.counts[item], strict=False) if count}
            found.append({"item": coded.items[item], "disagreement": float(apart[item]), "ratings": given})
    return found


def against_others(coded: Coded, power: int, counted: np.ndarray) -> np.ndarray:
    """Raters × 4 sums, over their ratings of items that a `counted` rater also rated.

    They are: how many such ratings, the share of the others who gave the same value, the mean distance from the
    others, and that distance if the others had answered at random with their own habits.
    """
    distances, mine = coded.distances(power), counted[coded.rater]
    size = len(coded.scale)
    counts = np.bincount(coded.item * size + coded.value, mine, len(coded.items) * size).reshape(-1, size)
    others = counts.sum(axis=1)[coded.item] - mine
    per_rating = np.maximum(others, 1)
    same = (counts[coded.item, coded.value] - mine) / per_rating
    apart = (counts @ distances)[coded.item, coded.value] / per_rating
    habits = np.bincount(coded.rater * size + coded.value, mine, len(coded.raters) * size).reshape(-1, size)
    rest = habits.sum(axis=0) - habits
    by_chance = (rest / np.maximum(rest.sum(axis=1, keepdims=True), 1) @ distances)[coded.rater, coded.value]
    return summed(np.stack([np.ones(len(same)), same, apart, by_chance], axis=1) * (others > 0)[:, None], coded.rater)
