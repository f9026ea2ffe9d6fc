"""The different ways in which people write one name, one number, or nothing."""

import re
from collections.abc import Sequence
from unicodedata import normalize

from secondread.agreement.ratings import Scale, number
from secondread.text import fold

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "-", "–", "—"}
_LONGEST_ID = 200
_LONGEST_PHRASE = 60


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


def is_text(cell: str) -> bool:
    """Whether this is a piece of writing, and not a name, an id or a label."""
    return len(cell) > _LONGEST_ID or "\n" in cell or (len(cell) > _LONGEST_PHRASE and " " in cell)


def read_number(cell: str) -> float | None:
    return number(re.sub(r"^(-?\d+),(\d+)$", r"\1.\2", fold(cell).replace("−", "-")))


def plain_id(name: str) -> str:
    """pandas writes 12 as 12.0 in a column with a gap."""
    name = normalize("NFKC", name)
    return name[:-2] if name.endswith(".0") and name[:-2].isdecimal() else name


def name_key(name: str) -> str:
    return " ".join(plain_id(name).casefold().removesuffix(".").split()) or name


def read_scale(points: Sequence[str]) -> Scale:
    values = Spellings(numeric=True)
    return tuple(dict.fromkeys(values[point] for point in points))


class Spellings(dict[str, str]):
    """Maps each way of writing something to the first that was met."""

    def __init__(self, *, numeric: bool = False) -> None:
        self._numeric = numeric
        self._first: dict[str, str] = {}

    def __missing__(self, text: str) -> str:
        value = read_number(text) if self._numeric else None
        spelling = " ".join(text.split()) if value is None else f"{value:.12g}"
        self[text] = self._first.setdefault(name_key(spelling), spelling)
        return self[text]

    def of(self, column: Sequence[str]) -> list[str]:
        return list(map(self.__getitem__, column))
