"""Bradley–Terry strengths, with ties as in Davidson (1970).

A win, a loss and a tie have odds e^d : e^−d : ν, where d is half the gap between the two strengths. The fit is by
maximum likelihood, with Newton's method. Its variance is the sandwich estimate, clustered by dialogue.
"""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

import numpy as np

from secondread.agreement.contests import Contests
from secondread.agreement.intervals import Estimate, around, renumbered, undefined
from secondread.language import gettext as _
from secondread.language import numeral, pgettext
from secondread.text import listed

_LISTED = 10


def bradley_terry(contests: Contests, systems: Sequence[str]) -> dict[str, Any]:
    """Strengths are on the log scale, and add up to 0 within a group.

    A group is a set of systems in which each has beaten or tied with each other, directly or through others. Only
    there does the likelihood have a maximum, so a system in no group gets a reason instead of a number.
    """
    wins, ties = contests.tallies(len(systems))
    paths = _shortest_paths(np.select([wins > 0, ties > 0], [-1, 1], np.inf))
    linked = np.isfinite(paths) & np.isfinite(paths.T) | np.eye(len(systems), dtype=bool)
    strengths: dict[str, dict[str, Any]] = {}
    groups: list[dict[str, Any]] = []
    for members in dict.fromkeys(tuple(np.flatnonzero(row).tolist()) for row in linked):
        names = [systems[member] for member in members]
        # Without a circle that has more wins than ties, widening the gaps and ν together always fits better.
        if (np.diag(paths)[list(members)] >= 0).all():
            strengths |= {systems[m]: undefined(_why_not(m, wins, ties)).as_json() for m in members}
            continue
        estimates, tie = _fit(contests.only(linked[members[0]][contests.first] & linked[members[0]][contests.second]))
        groups.append({"systems": names, "tie_parameter": tie})
        strengths |= {name: e.as_json() | {"group": len(groups)} for name, e in zip(names, estimates, strict=True)}
    return {
        "strengths": {name: strengths[name] for name in systems},
        "groups": groups,
        "notes": _notes(systems, wins, ties, [group["systems"] for group in groups]),
    }


def _shortest_paths(steps: np.ndarray) -> np.ndarray:
    """Floyd–Warshall. A circle of negative length shows on the diagonal."""
    for via in range(len(steps)):
        steps = np.minimum(steps, steps[:, [via]] + steps[[via]])
    return steps


def _fit(contests: Contests) -> tuple[list[Estimate], float]:
    members, places = np.unique([contests.first, contests.second], return_inverse=True)
    (first, second), size = places.reshape(2, -1), len(members)
    keys, pair = np.unique(first * size + second, return_inverse=True)
    met, net, tied = np.bincount(pair), np.bincount(pair, contests.lead), np.bincount(pair, contests.lead == 0)
    # Each pair's d and log ν, from the strengths followed by log ν.
    of_gap = (np.eye(size + 1)[keys // size] - np.eye(size + 1)[keys % size]) / 2
    of_tie = np.eye(size + 1)[np.full(len(keys), size)]
    theta = np.zeros(size + 1)
    for _step in range(200):
        odds = np.exp([of_gap @ theta, -of_gap @ theta, of_tie @ theta]) * [[1], [1], [tied.any()]]
        win, loss, tie = odds / odds.sum(axis=0)
        edge = win - loss
        cross = (of_gap.T * (-met * edge * tie)) @ of_tie
        information = (of_gap.T * (met * (win + loss - edge**2))) @ of_gap + cross + cross.T
        information[size, size] = (met * tie * (1 - tie)).sum()
        inverse = np.linalg.pinv(information, rcond=1e-12, hermitian=True)
        step = inverse @ (of_gap.T @ (net - met * edge) + of_tie.T @ (tied - met * tie))
        theta += step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-10:
            break

    dialogue = renumbered(contests.dialogue)
    units = int(dialogue.max()) + 1
    surprise, cells = (contests.lead - edge[pair]) / 2, units * (size + 1)
    scores = sum(
        np.bincount(dialogue * (size + 1) + column, part, cells)
        for column, part in [(first, surprise), (second, -surprise), (size, (contests.lead == 0) - tie[pair])]
    )
    influence = np.reshape(scores, (units, size + 1)) @ inverse
    estimates = []
    for place in range(size):
        n = int(np.count_nonzero(np.bincount(dialogue[(first == place) | (second == place)])))
        spread = float((influence[:, place] ** 2).sum()) * n / max(n - 1, 1)
        estimates.append(around(float(theta[place]), spread if spread > 1e-12 else None, n, n))
    return estimates, float(np.exp(theta[size]) * tied.any())


def _why_not(system: int, wins: np.ndarray, ties: np.ndarray) -> str:
    won, lost = wins[system].any(), wins[:, system].any()
    if not won and not lost:
        return _("all its comparisons were ties") if ties[system].any() else _("it was never compared")
    if won and lost:
        return _(
            "no system that it beat ever beat it back, directly or through others, so the gaps have no finite size"
        )
    if won:
        return _("it never lost, so no finite strength fits it")
    return _("it never won, so no finite strength fits it")


def _notes(systems: Sequence[str], wins: np.ndarray, ties: np.ndarray, groups: list[list[str]]) -> list[str]:
    notes = []
    for name, won, lost, tied in zip(systems, wins.sum(axis=1), wins.sum(axis=0), ties.sum(axis=1), strict=True):
        if bool(won) != bool(lost):
            if won:
                note = _("{system} never lost: it won {decided} and tied {tied}.")
            else:
                note = _("{system} never won: it lost {decided} and tied {tied}.")
            notes.append(note.format(system=name, decided=numeral(won + lost, ",.0f"), tied=numeral(tied, ",.0f")))
    met, pair = wins + wins.T + ties, _("{first} with {second}")
    unmet = [(a, b) for a, b in combinations(range(len(met)), 2) if not met[a, b]]
    if strangers := [pair.format(first=systems[a], second=systems[b]) for a, b in unmet]:
        notes.append(_("Never compared directly: {pairs}.").format(pairs=listed(strangers, _LISTED)))
    if len(groups) > 1:
        named = [
            _("group {number}: {systems}").format(number=n, systems=listed(own)) for n, own in enumerate(groups, 1)
        ]
        note = _("Strengths can be compared only within a group ({groups}).")
        notes.append(note.format(groups=pgettext("between clauses", "; ").join(named)))
    return notes
