"""Ratings from a user's sheet, in long or wide form."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from unicodedata import normalize

from secondread.agreement.ratings import Rating, Scale, number
from secondread.formats.source import Source
from secondread.formats.tables import Row, as_text, column_key, read_table
from secondread.text import fold

_COLUMNS = {
    "item": ("item", "itemid", "unit"),
    "rater": ("rater", "raterid", "annotator", "coder"),
    "value": ("value", "rating", "score"),
    "question": ("question", "criterion"),
    "system": ("system",),
}
_NOTES = {"comment", "comments", "commentaire", "notes", "remark", "remarks", "text", "dialogue", "summary"}
_TOTALS = {"total", "sum", "mean", "average", "avg", "median", "moyenne"}
_NOTES |= _TOTALS | {"id", "seconds", "time", "duration", "date"}
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "-", "–", "—"}


def read_ratings(source: Source, *, level: str = "nominal", scale: Sequence[str] = ()) -> dict[str, list[Rating]]:
    """Each question's ratings. Names and values match whatever their case and spacing, and 4,0 is 4."""
    table = read_table(source, lambda name: any(column_key(name) in names for names in _COLUMNS.values()))
    columns = {
        field: found[0]
        for field, names in _COLUMNS.items()
        if (found := [column for name in names for column in table.columns if column_key(column) == name])
    }
    wide = "rater" not in columns and "value" not in columns
    if missing := [field for field in (["item"] if wide else ["item", "rater", "value"]) if field not in columns]:
        raise source.error(
            f'has no "{missing[0]}" column. It needs item, rater and value, or item and one column per rater. '
            f"Its columns are: {', '.join(table.columns)[:300]}."
        )
    raters = [c for c in table.columns if c not in columns.values() and column_key(c) not in _NOTES]

    names, values = _Spellings(), _Spellings(numeric=True)
    points = {values[point] for point in scale}
    questions: dict[str, list[Rating]] = {}
    seen: dict[tuple[str, str, str], tuple[int, str]] = {}
    for row in table.rows:
        for rater, cell in _cells(row, columns, raters if wide else None):
            if cell.casefold() in _MISSING and values[cell] not in points:
                continue
            question = as_text(row.cells.get(columns["question"])) if "question" in columns else "value"
            item, value = normalize("NFKC", as_text(row.cells.get(columns["item"]))), values[cell]
            if not (item and rater and question):
                blank = "item" if not item else "rater" if not rater else "question"
                raise source.error(f"this rating has no {blank}.", row.line)
            if item.casefold() in _TOTALS:
                raise source.error(f'"{item}" looks like a row of totals, not an item. Remove it.', row.line)
            if points and value not in points:
                raise source.error(f'"{cell}" is not on the scale {", ".join(scale)}. List every value.', row.line)
            if (level == "interval" or (level == "ordinal" and not points)) and number(value) is None:
                fix = " Give the order of the words with --scale." if level == "ordinal" else ""
                raise source.error(f'"{cell}" is not a number, as the {level} level needs.{fix}', row.line)
            question, rater = names[question], names[rater]
            system = as_text(row.cells.get(columns["system"])) if "system" in columns else ""
            if (question, item, rater) in seen:
                line, earlier = seen[question, item, rater]
                raise source.error(
                    f'{rater} already rated item {item} on line {line} ("{earlier}" there, "{cell}" here). Keep one.',
                    row.line,
                )
            seen[question, item, rater] = row.line, cell
            questions.setdefault(question, []).append(Rating(item, rater, value, system))
    if not questions:
        raise source.error("has no ratings.")
    for question, ratings in questions.items():
        if not scale and (suspect := _stray(ratings, wide=wide)):
            stray, cause = suspect
            line, cell = seen[question, stray.item, stray.rater]
            raise source.error(f'"{cell}" {cause}. Correct or remove it, or list every value with --scale.', line)
    return questions


def read_scale(points: Sequence[str]) -> Scale:
    values = _Spellings(numeric=True)
    return tuple(dict.fromkeys(values[point] for point in points))


def _stray(ratings: list[Rating], *, wide: bool) -> tuple[Rating, str] | None:
    """A typing slip or a column of notes would otherwise pass for a value, or for a rater."""
    words = {value for value in {rating.value for rating in ratings} if number(value) is None}
    worded = [rating for rating in ratings if rating.value in words and rating.value != "tie"]
    if worded and len(worded) <= len(ratings) / 4:
        return worded[0], "is not a number, unlike the other ratings"
    used: dict[str, set[str]] = defaultdict(set)
    for rating in ratings if wide else ():
        used[rating.rater].add(rating.value)
    for rater, own in used.items():
        others = set().union(*(values for other, values in used.items() if other != rater))
        if len(used) > 2 and own.isdisjoint(others) and (own <= words or others <= words):
            return next(
                r for r in ratings if r.rater == rater
            ), f'is in "{rater}", a column with no value that others use'
    return None


def _cells(row: Row, columns: dict[str, str], raters: list[str] | None) -> Iterator[tuple[str, str]]:
    if raters is None:
        yield as_text(row.cells.get(columns["rater"])), as_text(row.cells.get(columns["value"]))
    else:
        yield from ((rater, as_text(row.cells.get(rater))) for rater in raters)


class _Spellings(dict[str, str]):
    """Maps each way of writing something to the first that was met."""

    def __init__(self, *, numeric: bool = False) -> None:
        self._numeric = numeric
        self._first: dict[str, str] = {}

    def __missing__(self, text: str) -> str:
        value = number(re.sub(r"^(-?\d+),(\d+)$", r"\1.\2", fold(text).replace("−", "-"))) if self._numeric else None
        spelling = text if value is None else f"{value:.12g}"
        key = " ".join(normalize("NFKC", spelling).casefold().removesuffix(".").split())
        self[text] = self._first.setdefault(key, spelling)
        return self[text]
