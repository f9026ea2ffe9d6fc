"""Statistics for ratings files, with nothing stored."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from apps.annotation import protocols
from apps.annotation.models import Protocol
from secondread.agreement.ratings import TIE, Kind
from secondread.agreement.report import Asked, recognise, report
from secondread.formats.ratings import RatingsFile, read_ratings, read_scale
from secondread.formats.source import Source
from secondread.reporting.methods import statistical_methods


def file_report(
    sources: Sequence[Source],
    *,
    level: str = "nominal",
    scale: Sequence[str] = (),
    systems: Sequence[str] = (),
    protocol: str = "",
) -> dict[str, Any]:
    found = read_ratings(sources, level=level, scale=scale, systems=systems)
    figures = report(found, described(found, level=level, scale=scale, protocol=protocol))
    raters = sorted({rating.rater for own in found.values() for rating in own})
    return figures | {"raters": raters, "notes": found.notes, "methods": statistical_methods(figures["questions"])}


def described(found: RatingsFile, *, level: str | None, scale: Sequence[str], protocol: str = "") -> dict[str, Asked]:
    """What a file and its user say of each question. Without a level, it is ordinal where the values have an order.

    Preferences in `found` that lacked their pair get it.
    """
    asked = {}
    for name, ratings in found.items():
        kind = protocols.KINDS[Protocol(protocol)] if protocol else found.kinds.get(name)
        # As in the reader, a file with several kinds of question applies them only to its scores.
        scored = kind in (None, Kind.SCALE) or (len(found) == 1 and not ratings[0].pair)
        points, given = (read_scale(scale), level) if scored else ((), None)
        tied = TIE in map(str.casefold, points)
        own = Asked(kind, points, given or ("ordinal" if points and not tied else "nominal"))
        kind, found[name] = recognise(ratings, own)
        usual = "ordinal" if kind in (Kind.SCALE, Kind.RANK) else "nominal"
        asked[name] = replace(own, kind=kind, scale=("0", "1") if kind == Kind.BEST else points, level=given or usual)
    return asked
