"""What the ratings say of each system: how often it was chosen, and its mean score."""

from typing import Any

import numpy as np

from secondread.agreement import intervals
from secondread.agreement.coded import Coded
from secondread.agreement.ratings import TIE, Kind
from secondread.language import gettext as _

Figures = dict[str, dict[str, Any]]


def outcomes(coded: Coded, kind: Kind) -> dict[str, Figures]:
    if kind == Kind.PREFERENCE:
        return {"preference": preference_rates(coded)}
    if kind == Kind.CATEGORY:
        everything = np.ones(len(coded.items), dtype=bool)
        return {"preference": {v: _share(coded, coded.counts[:, i], everything) for i, v in enumerate(coded.scale)}}
    if kind == Kind.SCALE:
        return {"means": mean_scores(coded)}
    first = coded.counts @ (coded.points == 1)
    shares = {name or "all": _share(coded, first, coded.system == i) for i, name in enumerate(coded.systems)}
    return {"first_place": shares} | ({"means": mean_scores(coded)} if kind == Kind.RANK else {})


def preference_rates(coded: Coded) -> Figures:
    """For each system, the share of its comparisons that it won. For a tie, the share of all comparisons."""
    if (pair := coded.pair) is None:
        nothing = intervals.undefined(_(intervals.NO_RATINGS)).as_json()
        return {name: nothing | {"ratings": 0} for name in (*coded.systems, *{TIE} & {*coded.scale})}
    rates = {
        name: _share(coded, (coded.counts[:, :2] * (pair == place)).sum(axis=1), (pair == place).any(axis=1))
        for place, name in enumerate(coded.systems)
    }
    if TIE in coded.scale:
        rates[TIE] = _share(coded, coded.counts[:, -1], np.ones(len(pair), dtype=bool))
    return rates


def mean_scores(coded: Coded) -> Figures:
    """The mean of each system's ratings. Ratings of no named system come under `all`."""
    totals, means = coded.counts @ coded.points, {}
    for place, name in enumerate(coded.systems):
        own = coded.system == place
        estimate = intervals.mean(totals[own], coded.sizes[own], coded.dialogue[own], *coded.ends)
        means[name or "all"] = estimate.as_json() | {"ratings": int(coded.sizes[own].sum())}
    return means


def _share(coded: Coded, hits: np.ndarray, items: np.ndarray) -> dict[str, Any]:
    estimate = intervals.share(hits[items], coded.sizes[items], coded.dialogue[items])
    return estimate.as_json() | {"ratings": int(hits[items].sum())}
