"""Finds the files in a folder or a zip, and gives each to its reader."""

from collections.abc import Sequence

from secondread.formats.ratings import sheets
from secondread.formats.ratings.entries import Entries
from secondread.formats.source import Source
from secondread.formats.tables import read_sheet


def sources_at(paths: Sequence[str]) -> list[Source]:
    return [Source.read(path) for path in paths]


def read_entries(sources: Sequence[Source]) -> list[Entries]:
    return [sheets.read(source, read_sheet(source, sheets.is_known)) for source in sources]
