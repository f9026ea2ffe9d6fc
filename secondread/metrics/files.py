"""A file's dialogues, for scoring."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from secondread import limits
from secondread.formats.columns import NUMBERED, SUMMARY
from secondread.formats.dialogues import Options, read_columns, read_dialogues
from secondread.formats.source import Source
from secondread.formats.tables import SUFFIXES, Row, as_text
from secondread.language import gettext as _
from secondread.records import Dialogue
from secondread.text import clean

_NAMING = ("id", "split", "system")


def read_for_scoring(source: Source, options: Options) -> list[Dialogue]:
    """An import drops empty summaries. Here they stay, or a system would gain by writing nothing when in doubt."""
    if source.suffix not in SUFFIXES:
        raise source.error(_("summaries are scored from a .jsonl, .json, .csv, .tsv or .xlsx file."))
    dialogues = read_dialogues(source.within(limits.HELD), options).dialogues
    scan, fields = read_columns(source, options)
    table = scan.table()
    places = {(d.split, d.id): place for place, d in enumerate(dialogues)}
    one_row_each = len(table.rows) == len(dialogues)
    for number, row in enumerate(table.rows):
        own = {fields[column]: as_text(value) for column, value in row.cells.items() if fields.get(column) in _NAMING}
        place = number if one_row_each else places.get((own.get("split", ""), own.get("id", "")))
        if place is not None:
            named = dict.fromkeys(filter(None, [own.get("system", ""), *_systems(row, fields)]), "")
            dialogues[place] = replace(dialogues[place], summaries={**named, **dialogues[place].summaries})
    return dialogues


def _systems(row: Row, fields: Mapping[str, str]) -> Iterator[str]:
    for column, value in row.cells.items():
        field = fields.get(column, "")
        if field == "summaries" and isinstance(value, dict):
            yield from map(clean, value)
        elif field.startswith(SUMMARY) and field != NUMBERED:
            yield clean(field.removeprefix(SUMMARY))
