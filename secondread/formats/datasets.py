"""The JSON of QMSum, STAC and Molweni, brought to the usual columns.

Their topics and links point to turns by position. They stay true because a list's entries are read as a turn each.
"""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from itertools import count, islice
from pathlib import PurePath
from typing import Any

from secondread.formats.columns import FIELDS
from secondread.formats.source import Source
from secondread.formats.tables import JSON_SUFFIXES, Row, Scan, as_text, column_key
from secondread.language import gettext as _


def with_usual_columns(table: Scan) -> Scan:
    """Any other table is returned as it is."""
    source = table.source
    if source.suffix not in JSON_SUFFIXES:
        return table
    if "edus" in table.columns:
        return Scan.of(source, partial(_with_own_ids, table))
    if "meeting_transcripts" in table.columns:
        alone = source.suffix == ".json" and len([*islice(table.rows(), 2)]) == 1
        name = PurePath(source.name).stem if alone else ""
        return Scan.of(source, lambda: (_meeting(source, row, name) for row in table.rows()))
    return table


def _with_own_ids(table: Scan) -> Iterator[Row]:
    """A STAC id names a game, which has many dialogues, some of them word for word alike. Each gets a number."""
    ids = [as_text(row.cells.get("id")) or PurePath(table.source.name).stem for row in table.rows()]
    uses = Counter(ids)
    numbers = {name: count(1) for name in uses}
    for name, row in zip(ids, table.rows(), strict=True):
        cells = {**row.cells, "id": name}
        if uses[name] > 1:
            cells["id"] = next(free for n in numbers[name] if (free := f"{name}-{n}") not in uses)
            cells |= {"original_id": row.cells["id"]} if "id" in row.cells else {}
        yield row._replace(cells=cells)


def _meeting(source: Source, row: Row, name: str) -> Row:
    """The first general query asks for a summary of the whole meeting. What the record says itself comes first."""
    queries = row.cells.get("general_query_list") or []
    if not (isinstance(queries, list) and all(isinstance(query, dict) for query in queries)):
        cause = _('"general_query_list" must be a list of objects, each with a "query" and an "answer".')
        raise source.error(cause, row.line)
    derived: dict[str, Any] = {"id": name, "reference": queries[0].get("answer") if queries else None}
    own = {column_key(column) for column in row.cells}
    added = {field: value for field, value in derived.items() if value and own.isdisjoint(FIELDS[field])}
    return row._replace(cells=added | row.cells)
