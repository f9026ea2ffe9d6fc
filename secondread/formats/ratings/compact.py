"""Ratings that stay in their file's columns, where they take a fraction of the memory."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import repeat
from typing import Any

from secondread.agreement.ratings import Rating

# A named tuple's own constructor is a Python function, and would take a quarter of the whole reading time.
_rating = partial(tuple.__new__, Rating)


class Compact(Sequence[Rating]):
    """Some rows of columns that are named as a rating's fields. Each rating is made when it is asked for."""

    def __init__(self, columns: Mapping[str, Sequence[Any]], rows: Sequence[int]) -> None:
        self._columns, self._rows = columns, rows
        self._fields = [(columns.get(name), Rating._field_defaults.get(name)) for name in Rating._fields]

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, place: Any) -> Any:
        row: Any = self._rows[place]
        if isinstance(place, slice):
            return Compact(self._columns, row)
        return _rating([column[row] if column else default for column, default in self._fields])

    def __iter__(self) -> Iterator[Rating]:
        cells = (map(column.__getitem__, self._rows) if column else repeat(default) for column, default in self._fields)
        return map(_rating, zip(*cells, strict=False))
