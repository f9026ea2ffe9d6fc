"""CSV, TSV, xlsx, JSON and JSON Lines, as people really save them, read into named cells."""

import csv
import io
import math
import re
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, time
from functools import cache, lru_cache, partial
from itertools import chain, compress, dropwhile
from operator import itemgetter
from typing import Any, TypeVar

from secondread import limits
from secondread.formats.grids import Known, Line, delimited, top, worksheets
from secondread.formats.json_records import Row, read_records
from secondread.formats.source import Source
from secondread.language import gettext as _
from secondread.text import clean, fold, listed

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
SUFFIXES = (".csv", ".tsv", ".tab", ".xlsx", *JSON_SUFFIXES)
_FORMULA = re.compile(r"'*[=+\-@\t\r](?![\d.]+$)")
_PART = 1_000_000
"""The characters of a sheet that are worked on at once."""

T = TypeVar("T")


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: list[Row]


@dataclass(frozen=True)
class Scan:
    """A table of any length, whose rows are read from its file each time that they are asked for."""

    source: Source
    columns: list[str]
    rows: Callable[[], Iterator[Row]]

    @classmethod
    def of(cls, source: Source, rows: Callable[[], Iterator[Row]]) -> "Scan":
        """For records, whose columns are all the keys that any of them has."""
        columns: dict[str, Any] = {}
        for number, row in enumerate(rows(), 1):
            columns |= dict.fromkeys(row.cells)
            if len(columns) > limits.COLUMNS:
                raise source.too_large(limits.too_many_columns(limits.COLUMNS))
            if number > limits.STREAMED_ROWS:
                raise source.too_large(limits.too_many_rows(limits.STREAMED_ROWS))
        return cls(source, [*columns], rows)

    def table(self) -> Table:
        return _held(self.source, self.rows(), self.columns)


@dataclass(frozen=True)
class Sheet:
    """A table as columns of clean text, which is far quicker to work through than its rows."""

    lines: Sequence[int]
    columns: dict[str, list[str]]

    @classmethod
    def of(cls, table: Table) -> "Sheet":
        columns = {name: [as_text(row.cells.get(name)) for row in table.rows] for name in table.columns}
        return cls([row.line for row in table.rows], columns)

    def table(self) -> Table:
        rows = zip(self.lines, *self.columns.values(), strict=True)
        return Table(
            [*self.columns],
            [Row(line, dict(zip(self.columns, cells, strict=True)), sum(map(len, cells))) for line, *cells in rows],
        )


def each(function: Callable[..., T], *columns: Iterable[Any]) -> list[T]:
    """Like `map`, but works out each distinct cell once."""
    return list(map(cache(function), *columns))


@lru_cache(maxsize=1024)
def column_key(name: str) -> str:
    """Column names match whatever their case, accents and separators."""
    return re.sub(r"[\W_]+", "", fold(name))


def as_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return clean(value or "")
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    return clean(str(value))


def storable(value: Any) -> Any:
    """JSON can spell characters and numbers that a database or a UTF-8 export cannot hold."""
    if isinstance(value, dict):
        return {storable(key): storable(entry) for key, entry in value.items()}
    if isinstance(value, list):
        return [storable(entry) for entry in value]
    if isinstance(value, str):
        return re.sub(r"[\x00\ud800-\udfff]", "", value)
    return None if isinstance(value, float) and not math.isfinite(value) else value


def scan_table(source: Source, known: Known) -> Scan:
    if source.suffix in JSON_SUFFIXES:
        return Scan.of(source, partial(read_records, source))
    columns, parts = _grid(source, known)
    return Scan(source, columns, lambda: chain.from_iterable(part.table().rows for part in parts()))


def read_table(source: Source, known: Known) -> Table:
    if source.suffix in JSON_SUFFIXES:
        return _held(source, read_records(source), [])
    return read_sheet(source, known).table()


def read_sheet(source: Source, known: Known) -> Sheet:
    if source.suffix in JSON_SUFFIXES:
        return Sheet.of(read_table(source, known))
    columns, parts = _grid(source.within(limits.HELD), known)
    whole = Sheet(lines := array("i"), {name: [] for name in columns})
    for part in parts():
        lines.extend(part.lines)
        for name, cells in part.columns.items():
            whole.columns[name] += cells
        _check_held(source, len(whole.lines), len(columns))
    return whole


def csv_lines(rows: Iterable[Iterable[object]]) -> Iterator[str]:
    """CSV, a line at a time. Text that a spreadsheet would run as a formula gets an apostrophe, which reading drops."""
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    for row in rows:
        writer.writerow(f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row)
        yield buffer.getvalue()
        buffer.seek(0)
        buffer.truncate()


def _unguarded(cell: str) -> str:
    return clean(cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell)


def _held(source: Source, rows: Iterator[Row], columns: list[str]) -> Table:
    source.within(limits.HELD)
    names, held = dict.fromkeys(columns), []
    for row in rows:
        held.append(row)
        names |= dict.fromkeys(row.cells)
        _check_held(source, len(held), len(names))
    return Table([*names], held)


def _check_held(source: Source, rows: int, columns: int) -> None:
    if columns > limits.COLUMNS:
        raise source.too_large(limits.too_many_columns(limits.COLUMNS))
    if rows > limits.HELD_ROWS:
        raise source.too_large(limits.too_many_rows(limits.HELD_ROWS))
    if rows * columns > limits.HELD_CELLS:
        raise source.too_large(limits.too_many_cells())


def _grid(source: Source, known: Known) -> tuple[list[str], Callable[[], Iterator[Sheet]]]:
    """A sheet's columns, and what reads the rows under its header, a part at a time."""
    lines: Callable[[], Iterator[Line]]
    if source.suffix == ".xlsx":
        lines, tidy = partial(iter, _data_sheet(source, known)), clean
    else:
        lines, tidy = delimited(source, known), _unguarded  # type: ignore[assignment]
    if not (first := top(lines(), tidy)):
        raise source.error(_("is empty."))
    widest = max(sum(map(bool, cells)) for cells in first.values())
    # The header has the most known names. Failing that, it is the first row too wide to be a title.
    header_line = max(first, key=lambda n: (sum(map(known, first[n])), 2 * sum(map(bool, first[n])) > widest, -n))
    header = first[header_line]
    names = [name for name in header if name]
    uses = Counter(map(str.casefold, names))
    if twice := next((name for name in reversed(names) if uses[name.casefold()] > 1), None):
        raise source.error(_('two columns are named "{name}". Rename one.').format(name=twice), header_line)

    def parts() -> Iterator[Sheet]:
        found = False
        for part in _in_parts(dropwhile(lambda line: line[0] <= header_line, lines()), len(header)):
            if (sheet := _named(source, header, part, tidy)).lines:
                found = True
                yield sheet
        if not found:
            raise source.error(_("has no rows of data."))

    return names, parts


def _data_sheet(source: Source, known: Known) -> list[Line]:
    sheets = worksheets(source, as_text)
    tops = {title: top(lines, clean).values() for title, lines in sheets.items()}
    fits = {title: max(sum(map(known, cells)) for cells in first) for title, first in tops.items() if first}
    best = [title for title, fit in fits.items() if fit == max(fits.values())]
    if len(best) > 1:
        cause = _("the sheets {sheets} could each be the data. Save each as a file of its own.")
        raise source.error(cause.format(sheets=listed(best)))
    return sheets[best[0]] if best else []


def _in_parts(lines: Iterable[Line], width: int) -> Iterator[list[Line]]:
    part, size = [], 0
    for line in lines:
        part.append(line)
        if (size := size + line[2] + 10 * width) > _PART:
            yield part
            part, size = [], 0
    yield part


def _named(source: Source, header: tuple[str, ...], lines: list[Line], tidy: Callable[[str], str]) -> Sheet:
    width, numbers, rows = len(header), [line[0] for line in lines], [line[1] for line in lines]
    if uneven := {*map(len, rows)} - {width}:
        rows = [cells + ("",) * (width - len(cells)) for cells in rows]
    columns = [each(tidy, map(itemgetter(place), rows)) for place in range(width)]

    # Unnamed columns on the left are row numbers, as pandas and R write them.
    first = next(place for place, name in enumerate(header) if name)
    unnamed = [place for place in range(first, width) if not header[place] and any(columns[place])]
    if unnamed or max(uneven, default=0) > width:
        for number, cells in zip(numbers, rows, strict=True):
            if stray := next((i for i in (*unnamed, *range(width, len(cells))) if tidy(cells[i])), None):
                cause = _(
                    "cell {number} has a value, but its column has no name. Name the column, or put quotation marks "
                    "around text that contains the separator."
                )
                raise source.error(cause.format(number=stray + 1), number)
    if "" in columns[first] or header[first] in columns[first]:
        # The header comes again where files were pasted end to end.
        kept = [any(cells) and cells != header for cells in zip(*columns, strict=True)]
        numbers, columns = [*compress(numbers, kept)], [[*compress(column, kept)] for column in columns]
    return Sheet(numbers, {name: column for name, column in zip(header, columns, strict=True) if name})
