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
    compact: bool = False,
) -> RatingsFile:
    """Each question's ratings, from files of any known form, joined.

    `systems` names the two systems of a pairwise file that has only their positions. With `compact`, each question has
    in place of a list a sequence that is slower to read, and takes far less memory.
    """
    if not (sources := [sources] if isinstance(sources, Source) else sources):
        raise UserError(_("Give at least one file of ratings."))
    entries = Entries.joined(read_entries(sources))
    found = settle(entries, level=level, scale=scale, systems=systems)
    if not compact:
        found.update({question: list(ratings) for question, ratings in found.items()})
    return found
