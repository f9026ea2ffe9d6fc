"""Tests between every two systems. Each dialogue gives one difference, however many ratings it has.

scipy.stats has these tests, and the checks compare with it, but importing it takes longer than a whole report.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from secondread.agreement.coded import Coded
from secondread.agreement.contests import Contests
from secondread.agreement.intervals import Estimate, around, renumbered, undefined
from secondread.agreement.ratings import Kind
from secondread.language import gettext as _

_LEAST_FOR_WILCOXON = 10


def comparisons(coded: Coded, kind: Kind) -> list[dict[str, Any]]:
    """The first system's lead over the second: in mean score, or for a preference in wins less losses per rating."""
    found = list(_preferences(coded) if kind == Kind.PREFERENCE else _scores(coded))
    correct(found, "p", "p_holm")
    correct(found, "wilcoxon_p", "wilcoxon_p_holm")
    return found


def correct(tests: Sequence[dict[str, Any]], key: str, corrected: str) -> None:
    """Adds Holm's correction to the tests that have a p."""
    done = sorted((test for test in tests if test.get(key) is not None), key=lambda test: test[key])
    highest = 0.0
    for place, test in enumerate(done):
        test[corrected] = highest = max(highest, min(1.0, test[key] * (len(done) - place)))


def _mid_ranks(values: np.ndarray) -> np.ndarray:
    place, counts = np.unique(values, return_inverse=True, return_counts=True)[1:]
    return (counts.cumsum() - (counts - 1) / 2)[place]


def _preferences(coded: Coded) -> Iterator[dict[str, Any]]:
    contests = Contests.of(coded, Kind.PREFERENCE)
    size = len(coded.systems)
    wins, ties = contests.tallies(size)
    key = contests.first * size + contests.second
    order = np.argsort(key, kind="stable")
    for a, b in combinations(range(size), 2):
        own = order[slice(*np.searchsorted(key, [a * size + b, a * size + b + 1], sorter=order))]
        record = {"wins": int(wins[a, b]), "losses": int(wins[b, a]), "ties": int(ties[a, b])}
        test = undefined(_("they were never compared")).as_json()
        if len(own):
            dialogue = renumbered(contests.dialogue[own])
            test = _paired(np.bincount(dialogue, contests.lead[own]) / np.bincount(dialogue), 1)
        yield {"systems": [coded.systems[a], coded.systems[b]], **record, **test}


def _scores(coded: Coded) -> Iterator[dict[str, Any]]:
    size = len(coded.systems)
    cell, cells = coded.system * coded.dialogues + coded.dialogue, size * coded.dialogues
    totals, counts = (
        np.bincount(cell, part, cells).reshape(size, -1) for part in (coded.counts @ coded.points, coded.sizes)
    )
    means, rated, widest = totals / np.maximum(counts, 1), counts > 0, float(np.ptp(coded.points))
    for a, b in combinations(range(size), 2):
        both, sizes = rated[a] & rated[b], (rated[a].sum(), rated[b].sum())
        if not min(sizes):
            test = undefined(_("{system} has no ratings").format(system=coded.systems[b if sizes[0] else a])).as_json()
        elif 2 * both.sum() >= min(sizes):
            test = _paired((means[a] - means[b])[both], widest)
        else:
            # Pairing would discard most ratings. The few shared dialogues count for the system with fewer.
            own = (rated[a], rated[b] & ~both) if sizes[0] <= sizes[1] else (rated[a] & ~both, rated[b])
            test = _apart(means[a][own[0]], means[b][own[1]], widest)
        yield {"systems": [coded.systems[a], coded.systems[b]], **test}


def _paired(differences: np.ndarray, widest: float) -> dict[str, Any]:
    """Student's paired test. Differences that never vary have no t, and get the exact sign test."""
    # Rounding errors must not break the ties among the differences, or pass for differences.
    differences = differences.round(12 - math.ceil(math.log10(widest or 1)))
    n, lead = len(differences), float(differences.mean())
    if np.ptp(differences) <= 1e-10 * widest:
        return Estimate(lead, n=n).as_json() | {"test": "sign", "p": min(1.0, 2 * 0.5**n) if lead else 1.0}
    spread = float(differences.var(ddof=1))
    estimate = around(lead, spread / n, n, n, -widest, widest)
    test = _student(lead, spread / n, n - 1) | {"effect_size": lead / math.sqrt(spread)}
    return estimate.as_json() | {"test": "paired t"} | test | {"wilcoxon_p": _wilcoxon(differences[differences != 0])}


def _apart(first: np.ndarray, second: np.ndarray, widest: float) -> dict[str, Any]:
    """Welch's test, for systems rated on different dialogues."""
    if min(len(first), len(second)) < 2:
        return undefined(_("they share no dialogue, and one of them was rated on only one")).as_json()
    lead, n = float(first.mean() - second.mean()), len(first) + len(second)
    a, b = (float(own.var(ddof=1)) / len(own) for own in (first, second))
    if max(np.ptp(first), np.ptp(second)) <= 1e-12 * widest:
        return undefined(_("they were rated on different dialogues, and their scores never vary")).as_json()
    freedom = (a + b) ** 2 / (a**2 / (len(first) - 1) + b**2 / (len(second) - 1))
    estimate = around(lead, a + b, n, max(freedom, 1) + 1, -widest, widest)
    return estimate.as_json() | {"test": "Welch t"} | _student(lead, a + b, freedom)


def _student(lead: float, spread: float, freedom: float) -> dict[str, float]:
    from scipy.special import stdtr

    t = lead / math.sqrt(spread)
    return {"t": t, "df": freedom, "p": float(2 * stdtr(freedom, -abs(t)))}


def _wilcoxon(differences: np.ndarray) -> float | None:
    """The signed-rank test, by the normal approximation with a correction for ties."""
    if len(differences) < _LEAST_FOR_WILCOXON:
        return None
    ranks = _mid_ranks(np.abs(differences))
    return math.erfc(abs(float(ranks @ np.sign(differences))) / math.sqrt(2 * float(ranks @ ranks)))
