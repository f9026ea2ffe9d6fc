"""Ratings from users' files: sheets, and what Potato and Label Studio write."""

from collections.abc import Sequence

from secondread.errors import UserError
from secondread.formats.ratings.entries import Entries
from secondread.formats.ratings.files import read_entries, sources_at
from secondread.formats.ratings.settle import RatingsFile, settle
from secondread.formats.ratings.spellings import read_scale
from secondread.formats.source import Source
from secondread.language import gettext as _

__all__ = ["RatingsFile", "read_ratings", "read_scale", "sources_at"]


def read_ratings(
    sources: Source | Sequence[Source],
    *,
    level: str = "nominal",
    scale: Sequence[str] = (),
    systems: Sequence[str] = (),
) -> RatingsFile:
    """Each question's ratings, from files of any known form, joined.

    `systems` names the two systems of a pairwise file that has only their positions.
    """
    if not (sources := [sources] if isinstance(sources, Source) else sources):
        raise UserError(_("Give at least one file of ratings."))
    entries = Entries.joined(read_entries(sources))
    return settle(entries, level=level, scale=scale, systems=systems)
