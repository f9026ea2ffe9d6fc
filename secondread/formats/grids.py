"""The cells of a CSV file or a workbook, line by line, before any has a name."""

import csv
import io
import zipfile
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from typing import Any

from secondread import limits
from secondread.errors import UserError
from secondread.formats.archives import in_zip
from secondread.formats.source import Source
from secondread.language import gettext as _
from secondread.language import gettext_noop

_HEADER_WITHIN = 20
_DETAILS = (gettext_noop("File is not a zip file"),)
"""What openpyxl says of a faulty file, listed for the translators."""

csv.field_size_limit(2**31 - 1)

Line = tuple[int, tuple[str, ...], int]
"""Its number, cells and length. The garbage collector soon stops visiting a tuple of strings, but never a list."""
Known = Callable[[str], bool]
"""Whether the caller recognises a column's name. It tells the header from a title above it."""


def top(lines: Iterable[Line], tidy: Callable[[str], str]) -> dict[int, tuple[str, ...]]:
    """The first lines that are not blank, among which is the header."""
    tidied = ((number, tuple(map(tidy, cells))) for number, cells, _size in lines)
    return dict(islice(((number, cells) for number, cells in tidied if any(cells)), _HEADER_WITHIN))


def delimited(source: Source, known: Known) -> Callable[[], Iterator[Line]]:
    """Finds the separator, and returns what reads the file with it."""
    with source.stream() as file:
        start = file.read(100_000)

    def fit(delimiter: str) -> tuple[int, int]:
        rows = list(islice(csv.reader(io.StringIO(start), delimiter=delimiter), _HEADER_WITHIN))
        recognised = max((sum(map(known, row)) for row in rows), default=0)
        return recognised, next((len(row) for row in rows if len(row) > 1), 0) * (len({*map(len, rows)} - {0, 1}) == 1)

    delimiter = max("\t,;|" if source.suffix != ".csv" else ",;\t|", key=fit)
    if delimiter == "\t":
        # Tab-separated files often have no quoting at all, and then a cell may well start with a quotation.
        try:
            deque(_lines(source, delimiter, '"'), maxlen=0)
        except UserError:
            return partial(_lines, source, delimiter, None)
    return partial(_lines, source, delimiter, '"')


def worksheets(source: Source, as_text: Callable[[Any], str]) -> dict[str, list[Line]]:
    """The visible ones, by title."""
    import openpyxl
    from openpyxl.utils.escape import unescape

    data, sheets, rows, cells = source.data, dict[str, list[Line]](), 0, 0
    try:
        if zipfile.is_zipfile(io.BytesIO(data)):  # What is not is left for openpyxl to name.
            in_zip(source, limits.HELD)
        book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        for sheet in (sheet for sheet in book.worksheets if sheet.sheet_state == "visible"):
            sheet.reset_dimensions()  # Some programs write a wrong size.
            lines = sheets[sheet.title] = []
            for number, row in enumerate(sheet.iter_rows(values_only=True), 1):
                rows, cells = rows + 1, cells + len(row)
                if rows > limits.HELD_ROWS:
                    raise source.too_large(limits.too_many_rows(limits.HELD_ROWS))
                if cells > limits.HELD_CELLS:
                    raise source.too_large(limits.too_many_cells())
                if row.count(None) < len(row):
                    texts = tuple("" if cell is None else unescape(as_text(cell)) for cell in row)
                    lines.append(_line(source, number, texts, sum(map(len, texts))))
    except UserError:
        raise
    except Exception as error:  # A damaged workbook raises whatever its zip or XML reader does.
        raise source.error(_("is not a readable .xlsx workbook ({detail}).").format(detail=_(str(error)))) from error
    return sheets


def _lines(source: Source, delimiter: str, quote: str | None) -> Iterator[Line]:
    start, size = 1, 0

    def measured(read: Callable[[int], str]) -> Iterator[str]:
        """A quotation mark that is never closed would otherwise take in the rest of the file."""
        nonlocal size
        while text := read(limits.RECORD + 1):
            if (size := size + len(text)) > limits.RECORD:
                raise source.too_large(limits.too_long(), start)
            yield text

    with source.stream() as file:
        texts = measured(file.readline)
        reader = csv.reader(texts, delimiter=delimiter, quotechar=quote, skipinitialspace=True, strict=True)
        try:
            for count, cells in enumerate(reader, 1):
                if count > limits.STREAMED_ROWS:
                    raise source.too_large(limits.too_many_rows(limits.STREAMED_ROWS))
                if cells:
                    yield _line(source, start, tuple(cells), size)
                start, size = reader.line_num + 1, 0
        except csv.Error as error:
            cause = _("a quoted cell is not closed properly. Write a quotation mark inside a cell twice.")
            raise source.error(cause, start) from error


def _line(source: Source, number: int, cells: tuple[str, ...], size: int) -> Line:
    if len(cells) > limits.COLUMNS:
        raise source.too_large(limits.too_many_columns(limits.COLUMNS), number)
    if size > limits.RECORD:
        raise source.too_large(limits.too_long(), number)
    return number, cells, size
