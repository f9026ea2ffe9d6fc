"""The records of a JSON file, one at a time: JSON Lines, an array, or an object around an array."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import IO, Any, NamedTuple

from secondread import limits
from secondread.formats.source import Source
from secondread.language import gettext as _
from secondread.language import gettext_noop

_WRAPPERS = ("data", "dialogues", "records", "rows")
_SPACE = re.compile(r"[\s\ufeff]*")
_DECODER = json.JSONDecoder(strict=False, parse_constant=lambda _name: None)
_BLOCK = 2**18
_MARGIN = 16
"""A fault this near the end of what has been read may be only a number, a word or an escape cut short."""
# What Python's own reader says of a faulty file, listed for the translators.
_DETAILS = (
    gettext_noop("Expecting value"),
    gettext_noop("Expecting ',' delimiter"),
    gettext_noop("Expecting ':' delimiter"),
    gettext_noop("Expecting property name enclosed in double quotes"),
    gettext_noop("Unterminated string starting at"),
    gettext_noop("Invalid \\escape"),
    gettext_noop("Invalid \\uXXXX escape"),
)


class Row(NamedTuple):
    line: int
    cells: dict[str, Any]
    size: int = 0
    """The characters that it took in its file."""


def read_records(source: Source) -> Iterator[Row]:
    with source.stream() as file:
        rows = _Reader(source, file).rows()
        if not (first := list(islice(rows, 2))):
            raise source.error(_("has no rows of data."))
        wrapped = [value for key, value in first[0].cells.items() if key in _WRAPPERS] if len(first) == 1 else []
        if len(wrapped) == 1 and isinstance(wrapped[0], list) and all(isinstance(v, dict) for v in wrapped[0]):
            if not wrapped[0]:
                raise source.error(_("has no rows of data."))
            first = [Row(0, cells, first[0].size // len(wrapped[0])) for cells in wrapped[0]]
        yield from chain(first, rows)


def read_json(text: str) -> Any:
    """A cell's or a request's JSON. Like any fault in it, too much nesting is a `ValueError`."""
    try:
        if not limits.is_too_deep(value := json.loads(text)):
            return value
    except RecursionError:
        pass
    raise ValueError(limits.too_deep().rstrip("."))


class _Reader:
    """Holds only the text from the current record on."""

    def __init__(self, source: Source, file: IO[str]) -> None:
        self.source, self.file = source, file
        self.text, self.position, self.ended = "", 0, False
        self.line, self.column = 1, 0

    def rows(self) -> Iterator[Row]:
        first = True
        while mark := self._next():
            if mark == "[":
                yield from self._array()
            elif first and mark == "{":
                yield from self._first()
            else:
                yield self._row()
            first = False

    def _first(self) -> Iterator[Row]:
        """An object too long for a record may be the one around all the records."""
        try:
            yield self._row()
            return
        except limits.TooLarge as error:
            too_large, found = error.with_traceback(None), False
        self._move(self.position + 1)
        while self._next() == '"':
            key, _size = self._value()
            self._expect(":", "Expecting ':' delimiter")
            if self._next() == "[" and key in _WRAPPERS and not found:
                found = True
                yield from self._array()
            else:
                self._value()
            if self._next() != "}":
                self._expect(",", "Expecting ',' delimiter")
        self._expect("}", "Expecting property name enclosed in double quotes")
        if self._next() or not found:
            raise too_large

    def _array(self) -> Iterator[Row]:
        self._move(self.position + 1)
        while self._next() != "]":
            yield self._row()
            if self._next() != "]":
                self._expect(",", gettext_noop("Expecting ',' or ']'"))
        self._move(self.position + 1)

    def _row(self) -> Row:
        line = self.line
        value, size = self._value()
        if not isinstance(value, dict):
            raise self.source.error(_("expected a JSON object, in braces, for each record."), line)
        return Row(line, value, size)

    def _value(self) -> tuple[Any, int]:
        while True:
            try:
                value, end = _DECODER.raw_decode(self.text, self.position)
                if self.ended or end < len(self.text) - _MARGIN:
                    break
            except json.JSONDecodeError as error:
                if self.ended or not (error.pos >= len(self.text) - _MARGIN or error.msg.startswith("Unterminated")):
                    raise self._invalid(error.msg, error.pos) from error
            except (RecursionError, ValueError) as error:
                cause = _("is nested too deeply, or holds a number too long to read.")
                raise self.source.error(cause, self.line) from error
            if len(self.text) - self.position > limits.RECORD + _MARGIN:
                raise self.source.too_large(limits.too_long(), self.line)
            self._read()
        if (size := end - self.position) > limits.RECORD:
            raise self.source.too_large(limits.too_long(), self.line)
        openings = self.text.count("[", self.position, end) + self.text.count("{", self.position, end)
        if openings > limits.DEPTH and limits.is_too_deep(value):
            raise self.source.error(limits.too_deep(), self.line)
        self._move(end)
        return value, size

    def _next(self) -> str:
        """The next character that is not a space, or nothing at the end."""
        while True:
            self._move(_SPACE.match(self.text, self.position).end())  # type: ignore[union-attr]
            if self.position < len(self.text) or self.ended:
                return self.text[self.position : self.position + 1]
            self._read()

    def _expect(self, mark: str, detail: str) -> None:
        if self._next() != mark:
            raise self._invalid(detail, self.position)
        self._move(self.position + 1)

    def _read(self) -> None:
        kept = self.text[self.position :]
        more = self.file.read(max(_BLOCK, min(len(kept), limits.RECORD - len(kept))))
        self.text, self.position, self.ended = kept + more, 0, not more

    def _move(self, end: int) -> None:
        if breaks := self.text.count("\n", self.position, end):
            self.line, self.column = self.line + breaks, end - self.text.rindex("\n", self.position, end) - 1
        else:
            self.column += end - self.position
        self.position = end

    def _invalid(self, detail: str, position: int) -> Exception:
        self._move(position)
        cause = _("is not valid JSON ({detail}, at column {column}).")
        return self.source.error(cause.format(detail=_(detail), column=self.column + 1), self.line)
