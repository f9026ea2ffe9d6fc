"""What the ratings say of the systems: preference rates and mean scores."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from secondread.agreement import intervals
from secondread.agreement.ratings import Coded, Rating, Scale


def outcomes(ratings: Sequence[Rating], scale: Scale = (), systems: Sequence[str] = ()) -> dict[str, Any]:
    """Mean scores where the values are numbers, and otherwise preference rates."""
    coded = Coded.of(ratings, scale)
    if coded.numbers is None:
        return {"preference": preference_rates(ratings, coded.scale)}
    systems = systems or sorted({rating.system for rating in ratings})
    return {"means": {s or "all": mean_score([r for r in ratings if r.system == s], coded.scale) for s in systems}}


def preference_rates(ratings: Sequence[Rating], scale: Scale) -> dict[str, dict[str, Any]]:
    """The share of all ratings that chose each value, ties included."""
    if not ratings:
        return {value: intervals.undefined("there are no ratings").as_json() | {"ratings": 0} for value in scale}
    counts = Coded.of(ratings, scale).counts
    return {
        value: intervals.share(column, counts.sum(axis=1)).as_json() | {"ratings": int(column.sum())}
        for value, column in zip(scale, counts.T, strict=True)
    }


def mean_score(ratings: Sequence[Rating], scale: Scale) -> dict[str, Any]:
    """The mean of one system's ratings on a numeric scale."""
    if not ratings:
        return intervals.undefined("there are no ratings").as_json() | {"ratings": 0}
    counts, points = Coded.of(ratings, scale).counts, np.array(scale, dtype=float)
    estimate = intervals.mean(counts @ points, counts.sum(axis=1), float(points.min()), float(points.max()))
    return estimate.as_json() | {"ratings": len(ratings)}
