"""CSV, TSV, xlsx, JSON and JSON Lines, as people really save them, read into named cells."""

import csv
import io
import json
import math
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, time
from functools import cache, lru_cache
from itertools import compress, islice
from operator import itemgetter
from typing import Any, TypeVar

from secondread.errors import UserError
from secondread.formats.source import Source
from secondread.language import gettext as _
from secondread.language import gettext_noop
from secondread.text import clean, fold, listed

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
SUFFIXES = (".csv", ".tsv", ".tab", ".xlsx", *JSON_SUFFIXES)
_HEADER_WITHIN = 20
_DEPTH = 100
_FORMULA = re.compile(r"'*[=+\-@\t\r](?![\d.]+$)")
# What Python's own readers say of a faulty file, listed for the translators.
_DETAILS = (
    gettext_noop("File is not a zip file"),
    gettext_noop("Expecting value"),
    gettext_noop("Expecting ',' delimiter"),
    gettext_noop("Expecting ':' delimiter"),
    gettext_noop("Expecting property name enclosed in double quotes"),
    gettext_noop("Unterminated string starting at"),
    gettext_noop("Invalid \\escape"),
    gettext_noop("Invalid \\uXXXX escape"),
)

csv.field_size_limit(2**31 - 1)

T = TypeVar("T")
Lines = dict[int, tuple[str, ...]]
"""Cells by line number. The garbage collector soon stops visiting a tuple of strings, which it never does a list."""
Known = Callable[[str], bool]
"""Whether the caller recognises a column's name. It tells the header from a title above it."""


@dataclass(frozen=True)
class Row:
    line: int
    cells: dict[str, Any]


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: list[Row]


@dataclass(frozen=True)
class Sheet:
    """A table as columns of clean text, which is far quicker to work through than its rows."""

    lines: list[int]
    columns: dict[str, list[str]]

    @classmethod
    def of(cls, table: Table) -> "Sheet":
        columns = {name: [as_text(row.cells.get(name)) for row in table.rows] for name in table.columns}
        return cls([row.line for row in table.rows], columns)

    def table(self) -> Table:
        rows = zip(self.lines, *self.columns.values(), strict=True)
        return Table([*self.columns], [Row(line, dict(zip(self.columns, cells, strict=True))) for line, *cells in rows])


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


def storable(value: Any, depth: int = 0) -> Any:
    """JSON can spell characters and numbers that a database or a UTF-8 export cannot hold."""
    if depth > _DEPTH:
        raise UserError(_("a value is nested more than {depth} deep.").format(depth=_DEPTH))
    if isinstance(value, dict):
        return {storable(key): storable(entry, depth + 1) for key, entry in value.items()}
    if isinstance(value, list):
        return [storable(entry, depth + 1) for entry in value]
    if isinstance(value, str):
        return re.sub(r"[\x00\ud800-\udfff]", "", value)
    return None if isinstance(value, float) and math.isinf(value) else value


def read_table(source: Source, known: Known) -> Table:
    return _json(source) if source.suffix in JSON_SUFFIXES else read_sheet(source, known).table()


def read_sheet(source: Source, known: Known) -> Sheet:
    if source.suffix in JSON_SUFFIXES:
        return Sheet.of(_json(source))
    if source.suffix == ".xlsx":
        return _grid(source, _workbook(source, known), known, clean)
    return _grid(source, _delimited(source, known), known, _unguarded)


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


def _delimited(source: Source, known: Known) -> Lines:
    text = source.text()

    def fit(delimiter: str) -> tuple[int, int]:
        rows = list(islice(csv.reader(io.StringIO(text[:100_000], newline=None), delimiter=delimiter), _HEADER_WITHIN))
        recognised = max((sum(map(known, row)) for row in rows), default=0)
        return recognised, next((len(row) for row in rows if len(row) > 1), 0) * (len({*map(len, rows)} - {0, 1}) == 1)

    delimiter = max("\t,;|" if source.suffix != ".csv" else ",;\t|", key=fit)
    # Tab-separated files often have no quoting at all, and then a cell may well start with a quotation.
    for quote in ['"', None] if delimiter == "\t" else ['"']:
        rows = io.StringIO(text, newline=None)
        reader = csv.reader(rows, delimiter=delimiter, quotechar=quote, skipinitialspace=True, strict=True)
        lines: Lines = {}
        start = 1
        with suppress(csv.Error):
            for cells in reader:
                lines[start] = tuple(cells)
                start = reader.line_num + 1
            return lines
    raise source.error(_("a quoted cell is not closed properly. Write a quotation mark inside a cell twice."), start)


def _workbook(source: Source, known: Known) -> Lines:
    import openpyxl
    from openpyxl.utils.escape import unescape

    sheets: dict[str, Lines] = {}
    try:
        book = openpyxl.load_workbook(io.BytesIO(source.data), read_only=True, data_only=True)
        for sheet in book.worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # Some programs write a wrong size.
                rows = enumerate(sheet.iter_rows(values_only=True), 1)
                sheets[sheet.title] = {n: tuple(unescape(as_text(cell)) for cell in row) for n, row in rows}
    except Exception as error:  # A damaged workbook raises whatever its zip or XML reader does.
        raise source.error(_("is not a readable .xlsx workbook ({detail}).").format(detail=_(str(error)))) from error
    tops = {title: _top(lines, clean).values() for title, lines in sheets.items()}
    fits = {title: max(sum(map(known, cells)) for cells in top) for title, top in tops.items() if top}
    best = [title for title, fit in fits.items() if fit == max(fits.values())]
    if len(best) > 1:
        cause = _("the sheets {sheets} could each be the data. Save each as a file of its own.")
        raise source.error(cause.format(sheets=listed(best)))
    return sheets[best[0]] if best else {}


def _top(lines: Lines, tidy: Callable[[str], str]) -> Lines:
    """The first lines that are not blank, among which is the header."""
    tidied = ((number, tuple(map(tidy, cells))) for number, cells in lines.items())
    return dict(islice(((number, cells) for number, cells in tidied if any(cells)), _HEADER_WITHIN))


def _grid(source: Source, lines: Lines, known: Known, tidy: Callable[[str], str]) -> Sheet:
    if not (top := _top(lines, tidy)):
        raise source.error(_("is empty."))
    widest = max(sum(map(bool, cells)) for cells in top.values())
    # The header has the most known names. Failing that, it is the first row too wide to be a title.
    header_line = max(top, key=lambda n: (sum(map(known, top[n])), 2 * sum(map(bool, top[n])) > widest, -n))
    header = top[header_line]
    names = [name for name in header if name]
    if twice := next((name for i, name in enumerate(names) if name.casefold() in map(str.casefold, names[:i])), None):
        raise source.error(_('two columns are named "{name}". Rename one.').format(name=twice), header_line)
    start, width = [*lines].index(header_line) + 1, len(header)
    numbers, rows = [*lines][start:], [*lines.values()][start:]
    if uneven := {*map(len, rows)} - {width}:
        rows = [cells + ("",) * (width - len(cells)) for cells in rows]
    columns = [each(tidy, map(itemgetter(place), rows)) for place in range(width)]

    # Unnamed columns on the left are row numbers, as pandas and R write them.
    first = header.index(names[0])
    unnamed = [place for place in range(first, width) if not header[place] and any(columns[place])]
    if unnamed or max(uneven, default=0) > width:
        for number, cells in zip(numbers, rows, strict=True):
            if stray := next((i for i in (*unnamed, *range(width, len(cells))) if tidy(cells[i])), None):
                cause = _(
                    "cell {number} has a value, but its column has no name. Name the column, or put quotation marks "
                    "around text that contains the separator."
                )
                raise source.error(cause.format(number=stray + 1), number)
    if "" in columns[first] or names[0] in columns[first]:
        # The header comes again where files were pasted end to end.
        kept = [any(cells) and cells != header for cells in zip(*columns, strict=True)]
        numbers, columns = [*compress(numbers, kept)], [[*compress(column, kept)] for column in columns]
    if not numbers:
        raise source.error(_("has no rows of data."))
    return Sheet(numbers, {name: column for name, column in zip(header, columns, strict=True) if name})


def _json(source: Source) -> Table:
    """Reads one JSON value after another, so JSON Lines, an array, and an object around an array all work."""
    text = re.sub("\r\n?", "\n", source.text())
    decoder = json.JSONDecoder(strict=False, parse_constant=lambda _name: None)
    space = re.compile(r"\s*")
    position, line, counted = 0, 1, 0
    rows: list[Row] = []

    def skip(start: int) -> int:
        match = space.match(text, start)
        return match.end() if match else start

    def take(start: int) -> int:
        nonlocal line, counted
        line += text.count("\n", counted, start)
        counted = start
        value, end = decoder.raw_decode(text, start)
        if not isinstance(value, dict):
            raise source.error(_("expected a JSON object, in braces, for each record."), line)
        rows.append(Row(line, value))
        return skip(end)

    try:
        while (position := skip(position)) < len(text):
            if text[position] != "[":
                position = take(position)
                continue
            # Element by element, for the sake of line numbers in messages.
            position = skip(position + 1)
            while not text.startswith("]", position):
                position = take(position)
                if not text.startswith((",", "]"), position):
                    raise json.JSONDecodeError(gettext_noop("Expecting ',' or ']'"), text, position)
                position = skip(position + text.startswith(",", position))
            position += 1
    except json.JSONDecodeError as error:
        cause = _("is not valid JSON ({detail}, at column {column}).").format(detail=_(error.msg), column=error.colno)
        raise source.error(cause, error.lineno) from error
    except (RecursionError, ValueError) as error:
        raise source.error(_("is nested too deeply, or holds a number too long to read."), line) from error
    if len(rows) == 1:
        wrapped = [value for key, value in rows[0].cells.items() if key in ("data", "dialogues", "records", "rows")]
        if len(wrapped) == 1 and isinstance(wrapped[0], list) and all(isinstance(v, dict) for v in wrapped[0]):
            rows = [Row(0, cells) for cells in wrapped[0]]
    if not rows:
        raise source.error(_("has no rows of data."))
    return Table(list(dict.fromkeys(key for row in rows for key in row.cells)), rows)
