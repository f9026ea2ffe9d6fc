"""The different ways in which people write one name, one number, or nothing."""

import re
from collections.abc import Sequence
from unicodedata import normalize

from secondread.agreement.ratings import Scale, number
from secondread.text import fold

_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "-", "–", "—"}


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


def read_number(cell: str) -> float | None:
    return number(re.sub(r"^(-?\d+),(\d+)$", r"\1.\2", fold(cell).replace("−", "-")))


def name_key(name: str) -> str:
    return " ".join(normalize("NFKC", name).casefold().removesuffix(".").split()) or name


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
        spelling = text if value is None else f"{value:.12g}"
        self[text] = self._first.setdefault(name_key(spelling), spelling)
        return self[text]

    def of(self, column: Sequence[str]) -> list[str]:
        return list(map(self.__getitem__, column))
