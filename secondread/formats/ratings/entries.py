"""Ratings as a file gives them, before any is checked, each with the place that it came from."""

from array import array
from collections import defaultdict
from collections.abc import Callable, Iterable, MutableSequence, Sequence
from dataclasses import dataclass, field
from itertools import chain, compress
from typing import Any

from secondread.agreement.ratings import Kind
from secondread.errors import UserError, located
from secondread.formats.source import Source
from secondread.language import gettext as _
from secondread.text import and_more

_LISTED = 10

Place = int | str
"""A line's number, or words such as "task 12" where the whole file may be one line."""


@dataclass
class Entries:
    """Parallel columns, with one row per rating.

    The fields are item, rater, question, value, system, dialogue, split, shown_a, shown_b, status, weighted
    and flipped. One that a file lacks reads as empty cells.
    """

    files: list[Source]
    """All that were read, with ratings or without."""
    sources: list[Source] = field(default_factory=list)
    places: MutableSequence[Any] = field(default_factory=list)
    """Each a `Place`. A sheet's are an array, which takes a tenth of a list's memory."""
    columns: dict[str, list[str]] = field(default_factory=dict)
    kinds: dict[str, Kind] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    doubts: list[UserError] = field(default_factory=list)
    """Likely slips, which stop the reading unless the user has said which values to expect."""

    def __len__(self) -> int:
        return len(self.places)

    def __getitem__(self, name: str) -> list[str]:
        return self.columns.get(name) or [""] * len(self)

    def __setitem__(self, name: str, column: list[str]) -> None:
        self.columns[name] = column

    def has(self, name: str) -> bool:
        return any(self.columns.get(name, ()))

    @classmethod
    def joined(cls, parts: Sequence["Entries"]) -> "Entries":
        if len(parts) == 1:
            return parts[0]
        names = dict.fromkeys(name for part in parts for name in part.columns)
        return cls(
            [*chain.from_iterable(part.files for part in parts)],
            [*chain.from_iterable(part.sources for part in parts)],
            [*chain.from_iterable(part.places for part in parts)],
            {name: [*chain.from_iterable(part[name] for part in parts)] for name in names},
            {question: kind for part in parts for question, kind in part.kinds.items()},
            [*chain.from_iterable(part.notes for part in parts)],
            [*chain.from_iterable(part.doubts for part in parts)],
        )

    def keep(self, kept: Sequence[bool]) -> None:
        if not all(kept):
            self.rework(lambda column: compress(column, kept))

    def rework(self, change: Callable[[Sequence[Any]], Iterable[Any]]) -> None:
        """Drops or repeats the same rows in every column."""
        before, self.places = self.places, self.places[:0]
        self.places.extend(change(before))
        self.sources = [*change(self.sources)]
        for name, column in self.columns.items():
            self.columns[name] = [*change(column)]

    def by(self, name: str) -> dict[str, Sequence[int]]:
        """The rows that hold each of a column's values."""
        rows: dict[str, array[int]] = defaultdict(lambda: array("i"))
        for row, cell in enumerate(self[name]):
            rows[cell].append(row)
        return dict(rows)

    def where(self, row: int, beside: int) -> str:
        """A row's place, with its file if that is not the file of the row `beside`."""
        place = self.places[row]
        place = _("line {number}").format(number=place) if isinstance(place, int) else place
        if self.sources[row] is self.sources[beside]:
            return place
        return _("{place} of {file}").format(place=place, file=self.sources[row].name)

    def error(self, rows: Iterable[int], cause: str, detail: Callable[[int], str] | None = None) -> UserError:
        """Gives the cause for the first of the rows, then lists the rest, so that one round of edits can fix all."""
        rows = [*rows]
        first = rows[0]
        # One line of a wide sheet holds several ratings.
        places = dict.fromkeys(self.where(row, first) + (f" ({detail(row)})" if detail else "") for row in rows)
        if others := [*places][1:]:
            cause += " " + _("The same goes for {places}.").format(places=listed(others))
        source, place = self.sources[first], self.places[first]
        return source.error(cause, place) if isinstance(place, int) else source.error(str(located(cause, place)))


def listed(names: Sequence[str]) -> str:
    return and_more(names, _LISTED)


def quoted(cell: str) -> str:
    return _('"{cell}"').format(cell=cell)
