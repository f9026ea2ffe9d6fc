"""Cohen's κ for every pair of raters, and its mean over pairs."""

from typing import Any

import numpy as np

from secondread.agreement.coded import Coded, pairs_within
from secondread.agreement.coefficients import NO_VARIATION, chance_agreement
from secondread.agreement.intervals import Estimate, coefficient, divide, renumbered, undefined
from secondread.language import gettext as _

MOST_CO_RATINGS = 3_000_000
LISTED_RATERS = 50
_UNSEEN = 2
"""Two raters miss agreement on a rare answer more often than a whole panel does."""


def busiest(coded: Coded, count: int) -> np.ndarray:
    """Marks the raters with most ratings."""
    marked = np.zeros(len(coded.raters), dtype=bool)
    marked[np.argsort(-np.bincount(coded.rater), kind="stable")[:count]] = True
    return marked


class RaterPairs:
    """The pairs of raters that share two items or more, or only those of them that include one rater.

    Each κ equals scikit-learn's `cohen_kappa_score`, but all pairs and all their jackknife replicates come from one
    pass over the co-ratings. Their number grows with the square of the raters per item, so beyond `MOST_CO_RATINGS`
    only the busiest raters are compared; `coded` then holds those.
    """

    def __init__(self, coded: Coded, including: str | None = None) -> None:
        while (coded.sizes * (coded.sizes - 1)).sum() / 2 > MOST_CO_RATINGS:
            kept = busiest(coded, len(coded.raters) * 3 // 4) | [name == including for name in coded.raters]
            coded = coded.only(kept[coded.rater])
        self.coded, self._including = coded, including
        first, second = pairs_within(coded.item, coded.rater)
        if including is not None:
            own = np.array([name == including for name in coded.raters], dtype=bool)[coded.rater]
            first, second = first[own[first] | own[second]], second[own[first] | own[second]]
        # In order of pair, then dialogue. A run is what one pair loses when one dialogue is left out.
        keys = coded.rater[first] * len(coded.raters) + coded.rater[second]
        dialogue = coded.dialogue[coded.item[first]]
        order = np.argsort(keys * coded.dialogues + dialogue)
        repeats = np.diff(keys[order], prepend=-1, append=-1) == 0
        order = order[repeats[:-1] | repeats[1:]]
        first, second, keys, dialogue = first[order], second[order], keys[order], dialogue[order]
        new_pair = np.diff(keys, prepend=-1) > 0
        new_run = new_pair | (np.diff(dialogue, prepend=-1) > 0)
        self._keys, self._pair, self._run = keys[new_pair], new_pair.cumsum() - 1, new_run.cumsum() - 1
        self._run_pair, self._run_dialogue = self._pair[new_run], dialogue[new_run]
        self._item, self._x, self._y = coded.item[first], coded.value[first], coded.value[second]
        self._shared = np.bincount(self._pair)
        self._known: dict[int, tuple[np.ndarray, np.ndarray]] = {}

    def mean(self, power: int = 0) -> Estimate:
        """Over the pairs that have a defined κ. `power` is that of the weights: 1 linear, 2 quadratic."""
        if not len(self._shared):
            if self._including:
                return undefined(_("nobody shares two items with {rater}").format(rater=self._including))
            return undefined(_("no two raters share two items"))
        kappas, without = self._kappas(power)
        if not (defined := ~np.isnan(kappas)).any():
            return undefined(_(NO_VARIATION))
        counted = defined[self._run_pair]
        dialogue = renumbered(self._run_dialogue[counted])
        change = np.bincount(dialogue, (np.nan_to_num(without) - kappas[self._run_pair])[counted])
        lost = np.bincount(dialogue, np.isnan(without)[counted])
        means = divide(np.nansum(kappas) + np.r_[0, change], defined.sum() - np.r_[0, lost])
        items = int(np.count_nonzero(np.bincount(self._item[defined[self._pair]])))
        return coefficient(means, items, chance_agreement(self.coded), _UNSEEN)

    def each(self, power: int = 0) -> list[dict[str, Any]]:
        """The pairs among the `LISTED_RATERS` busiest raters."""
        if not len(self._shared):
            return []
        kappas, without = self._kappas(power)
        raters = np.stack(np.divmod(self._keys, len(self.coded.raters)), axis=1)
        starts, chance = np.r_[0, np.bincount(self._run_pair).cumsum()], chance_agreement(self.coded)
        pairs = []
        for i in np.flatnonzero(busiest(self.coded, LISTED_RATERS)[raters].all(axis=1)):
            values, items = np.r_[kappas[i], without[starts[i] : starts[i + 1]]], int(self._shared[i])
            kappa = undefined(_(NO_VARIATION)) if np.isnan(kappas[i]) else coefficient(values, items, chance, _UNSEEN)
            pairs.append({"raters": [self.coded.raters[r] for r in raters[i]], "items": items, **kappa.as_json()})
        return pairs

    def _kappas(self, power: int) -> tuple[np.ndarray, np.ndarray]:
        """Each pair's κ, and for each run, its pair's κ without it."""
        if power in self._known:
            return self._known[power]
        pair, run, x, y, shared = self._pair, self._run, self._x, self._y, self._shared
        distances, size = self.coded.distances(power), len(self.coded.scale)
        cells = [pair * size + values for values in (x, y)]
        xs, ys = (np.bincount(cell, minlength=len(shared) * size).reshape(-1, size) for cell in cells)
        from_xs, from_ys, apart = xs @ distances, ys @ distances, distances.ravel()[x * size + y]
        observed, expected = np.bincount(pair, apart), (from_xs * ys).sum(axis=1)
        kappas = 1 - shared * divide(observed, expected)

        lost = np.bincount(run, from_ys.ravel()[cells[0]] + from_xs.ravel()[cells[1]]) - self._within_runs(distances)
        left = shared[self._run_pair] - np.bincount(run)
        without = 1 - left * divide(observed[self._run_pair] - np.bincount(run, apart), expected[self._run_pair] - lost)
        without[left < 2] = np.nan
        return self._known.setdefault(power, (kappas, without))

    def _within_runs(self, distances: np.ndarray) -> np.ndarray:
        """For each run, the sum of distances from each of one rater's values to each of the other's."""
        run, x, y = self._run, self._x, self._y
        # One pass over the co-ratings for each value, or for each step within the longest run: whichever are fewer.
        if (longest := np.bincount(run).max()) > len(distances):
            rows = enumerate(distances)
            return np.sum([np.bincount(run, row[x]) * np.bincount(run, y == value) for value, row in rows], axis=0)
        flat, x = distances.ravel(), x * len(distances)
        sums = flat[x + y]
        for gap in range(1, longest):
            near = np.flatnonzero(run[gap:] == run[:-gap])
            sums[near] += flat[x[near] + y[near + gap]] + flat[x[near + gap] + y[near]]
        return np.bincount(run, sums)
