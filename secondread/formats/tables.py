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
from functools import lru_cache
from itertools import islice
from typing import Any

from secondread.errors import UserError
from secondread.formats.source import Source
from secondread.text import clean, fold

SUFFIXES = (".csv", ".tsv", ".tab", ".xlsx", ".json", ".jsonl", ".ndjson")
_HEADER_WITHIN = 20
_DEPTH = 100
_FORMULA = re.compile(r"'*[=+\-@\t\r](?![\d.]+$)")

csv.field_size_limit(2**31 - 1)

Lines = list[tuple[int, list[str]]]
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
        raise UserError(f"a value is nested more than {_DEPTH} deep.")
    if isinstance(value, dict):
        return {storable(key): storable(entry, depth + 1) for key, entry in value.items()}
    if isinstance(value, list):
        return [storable(entry, depth + 1) for entry in value]
    if isinstance(value, str):
        return re.sub(r"[\x00\ud800-\udfff]", "", value)
    return None if isinstance(value, float) and math.isinf(value) else value


def read_table(source: Source, known: Known) -> Table:
    if source.suffix in (".json", ".jsonl", ".ndjson"):
        table = _json(source)
    else:
        table = _grid(source, _sheet(source, known) if source.suffix == ".xlsx" else _delimited(source, known), known)
    if not table.rows:
        raise source.error("has no rows of data.")
    return table


def csv_lines(rows: Iterable[Iterable[object]]) -> Iterator[str]:
    """CSV, a line at a time. Text that a spreadsheet would run as a formula gets an apostrophe, which reading drops."""
    buffer = io.StringIO()
    writer = csv.writer(buffer)
    for row in rows:
        writer.writerow(f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell for cell in row)
        yield buffer.getvalue()
        buffer.seek(0)
        buffer.truncate()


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
        lines: Lines = []
        start = 1
        with suppress(csv.Error):
            for cells in reader:
                lines.append((start, [clean(c[1:] if c[:1] == "'" and _FORMULA.match(c) else c) for c in cells]))
                start = reader.line_num + 1
            return lines
    raise source.error("a quoted cell is not closed properly. Write a quotation mark inside a cell twice.", start)


def _sheet(source: Source, known: Known) -> Lines:
    import openpyxl
    from openpyxl.utils.escape import unescape

    sheets: dict[str, Lines] = {}
    try:
        book = openpyxl.load_workbook(io.BytesIO(source.data), read_only=True, data_only=True)
        for sheet in book.worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # Some programs write a wrong size.
                rows = enumerate(sheet.iter_rows(values_only=True), 1)
                sheets[sheet.title] = [(n, [clean(unescape(as_text(cell))) for cell in row]) for n, row in rows]
    except Exception as error:  # A damaged workbook raises whatever its zip or XML reader does.
        raise source.error(f"is not a readable .xlsx workbook ({error}).") from error
    filled = {title: lines for title, lines in sheets.items() if any(any(cells) for _, cells in lines)}
    fits = {title: max(sum(map(known, c)) for _, c in lines[:_HEADER_WITHIN]) for title, lines in filled.items()}
    best = [title for title, fit in fits.items() if fit == max(fits.values())]
    if len(best) > 1:
        raise source.error(f"the sheets {' and '.join(best)} could each be the data. Save each as a file of its own.")
    return filled[best[0]] if best else []


def _grid(source: Source, lines: Lines, known: Known) -> Table:
    lines = [(number, cells) for number, cells in lines if any(cells)]
    if not lines:
        raise source.error("is empty.")
    top = lines[:_HEADER_WITHIN]
    widest = max(sum(map(bool, cells)) for _, cells in top)
    # The header has the most known names. Failing that, it is the first row too wide to be a title.
    start = max(range(len(top)), key=lambda i: (sum(map(known, top[i][1])), 2 * sum(map(bool, top[i][1])) > widest, -i))
    header_line, header = lines[start]
    names = [name for name in header if name]
    if twice := next((name for i, name in enumerate(names) if name.casefold() in map(str.casefold, names[:i])), None):
        raise source.error(f'two columns are named "{twice}". Rename one.', header_line)
    rows = []
    for number, cells in lines[start + 1 :]:
        if cells == header:  # Files pasted end to end.
            continue
        # Unnamed columns on the left are row numbers, as pandas and R write them.
        first = header.index(names[0])
        if stray := next((i for i, c in enumerate(cells) if c and i > first and not "".join(header[i : i + 1])), None):
            raise source.error(
                f"cell {stray + 1} has a value, but its column has no name. Name the column, or put quotation marks "
                "around text that contains the separator.",
                number,
            )
        rows.append(Row(number, {name: cell for name, cell in zip(header, cells, strict=False) if name}))
    return Table(names, rows)


def _json(source: Source) -> Table:
    """Reads one JSON value after another, so JSON Lines, an array, and an object around an array all work."""
    text = re.sub("\r\n?", "\n", source.text())
    decoder = json.JSONDecoder(strict=False, parse_constant=lambda _: None)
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
            raise source.error("expected a JSON object, in braces, for each record.", line)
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
                    raise json.JSONDecodeError("Expecting ',' or ']'", text, position)
                position = skip(position + text.startswith(",", position))
            position += 1
    except json.JSONDecodeError as error:
        raise source.error(f"is not valid JSON ({error.msg}, at column {error.colno}).", error.lineno) from error
    except (RecursionError, ValueError) as error:
        raise source.error("is nested too deeply, or holds a number too long to read.", line) from error
    if len(rows) == 1:
        wrapped = [value for key, value in rows[0].cells.items() if key in ("data", "dialogues", "records", "rows")]
        if len(wrapped) == 1 and isinstance(wrapped[0], list) and all(isinstance(v, dict) for v in wrapped[0]):
            rows = [Row(0, cells) for cells in wrapped[0]]
    return Table(list(dict.fromkeys(key for row in rows for key in row.cells)), rows)
