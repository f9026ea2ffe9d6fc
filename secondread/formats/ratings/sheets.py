"""A sheet's three shapes: a row per rating, a column per rater, or a column per question."""

from collections import Counter
from itertools import chain

from secondread.agreement.ratings import Kind, number
from secondread.formats.ratings.entries import LIST_THE_SCALE, Entries, listed
from secondread.formats.ratings.spellings import Spellings, is_missing
from secondread.formats.source import Source
from secondread.formats.tables import Sheet, column_key, each
from secondread.text import counted

TOTALS = {"total", "sum", "mean", "average", "avg", "median", "moyenne"}
_DIALOGUES = ("dialogue", "dialog", "document", "doc", "article", "conversation")
_FIELDS = {
    "item": ("item", "itemid", "unit", "instanceid", "summaryid", "pairid"),
    "rater": ("rater", "raterid", "annotator", "annotatorid", "coder", "workerid"),
    "value": ("value", "rating", "score"),
    "question": ("question", "criterion"),
    "system": ("system", "systemid", "systemname"),
    "dialogue": (*(f"{name}id" for name in _DIALOGUES), *_DIALOGUES),
    "split": ("split",),
}
_PAIRS = [("showna", "shownb"), ("systema", "systemb"), ("modela", "modelb"), ("left", "right")]
_EXPORTED = ("kind", "status", "weighted", "flipped")
_UNCOUNTED = {"excluded": "by excluded raters", "practice": "from practice", "check": "from attention checks"}
_NOTES = {"comment", "comments", "commentaire", "notes", "remark", "remarks", "text", "summary", "summarya", "summaryb"}
_NOTES |= TOTALS | {"id", "seconds", "time", "duration", "date", "timestamp", "savedat", "side", "simulated"}
_NOTES |= {name for field in ("item", "rater", "dialogue", "system") for name in _FIELDS[field]}


def is_known(name: str) -> bool:
    return any(column_key(name) in names for names in _FIELDS.values())


def read(source: Source, sheet: Sheet) -> Entries:
    fields = _fields(sheet)
    rest = [name for name in sheet.columns if name not in fields.values()]
    rated = [name for name in rest if column_key(name) not in _NOTES]
    if "value" not in fields and {"rater", "question"} <= fields.keys() and len(rated) == 1:
        fields["value"] = rated.pop()
    spread = "" if "value" in fields else "question" if "rater" in fields else "rater"
    needed = ["item"] + (["rater", "value"] if not spread or spread in fields or not rated else [])
    if missing := next((field for field in needed if field not in fields), None):
        raise source.error(
            f'has no "{missing}" column. It needs item, rater and value; or item and one column per rater; or item, '
            f"rater and one column per question. Its columns are: {', '.join(sheet.columns)[:300]}."
        )

    entries = Entries([source], [source] * len(sheet.lines), [*sheet.lines])
    entries.columns = {"question": ["value"] * len(entries)} | {f: sheet.columns[name] for f, name in fields.items()}
    if spread:
        _spread(entries, spread, {name: sheet.columns[name] for name in rated})
    else:
        _exported(entries, {column_key(name): sheet.columns[name] for name in rest})
    # Beside a value column, notes and times are expected. Elsewhere, one of them might have been meant as ratings.
    unused = [name for name in rest if name not in rated] if spread else rated
    if unused := [name for name in unused if column_key(name) not in _EXPORTED and any(sheet.columns[name])]:
        entries.notes.append(f"Columns left out of {source.name}: {listed(unused)}.")
    if spread == "rater":
        _doubt_odd_raters(entries)
    return entries


def _fields(sheet: Sheet) -> dict[str, str]:
    """The column that fills each field."""
    keys = {column_key(name): name for name in reversed(sheet.columns)}
    fields = {field: keys[key] for field, names in _FIELDS.items() for key in reversed(names) if key in keys}
    # With no rater column, these could be the names of raters.
    if "rater" in fields and "system" not in fields and "model" in keys:
        fields["system"] = keys["model"]
    for first, second in _PAIRS:
        if first in keys and second in keys and not _scores(sheet.columns[keys[first]], fields):
            fields |= {"shown_a": keys[first], "shown_b": keys[second]}
            break
    if "item" not in fields and "dialogue" in fields:
        fields["item"] = fields["dialogue"]
    return fields


def _scores(column: list[str], fields: dict[str, str]) -> bool:
    """Whether a column such as model_a holds that model's ratings, and not the names of systems."""
    cells = {cell for cell in set(column) if not is_missing(cell)}
    return "value" not in fields and bool(cells) and all(number(cell.replace(",", ".")) is not None for cell in cells)


def _spread(entries: Entries, field: str, columns: dict[str, list[str]]) -> None:
    """Makes a row of each cell, in reading order."""
    rows = [row for row in range(len(entries)) for _ in columns]
    names = [*columns] * len(entries)
    entries.sources, entries.places = entries.sources * len(columns), [entries.places[row] for row in rows]
    entries.columns = {name: [column[row] for row in rows] for name, column in entries.columns.items()}
    entries[field], entries["value"] = names, [*chain.from_iterable(zip(*columns.values(), strict=True))]


def _exported(entries: Entries, columns: dict[str, list[str]]) -> None:
    """Takes the columns of our own export. Other people's sheets may use the same names for something else."""
    if "kind" in columns:
        for question, kind in dict.fromkeys(zip(entries["question"], columns["kind"], strict=True)):
            if kind.casefold() in {*Kind}:
                entries.kinds[question] = Kind(kind.casefold())
    statuses = each(str.casefold, columns.get("status", ()))
    counts = Counter(statuses)
    if counts and counts.keys() <= {"", "counted", "model", *_UNCOUNTED}:
        entries.columns |= {name: columns[name] for name in ("weighted", "flipped") if name in columns}
        entries["status"] = statuses
        entries.keep(each(lambda status: status not in _UNCOUNTED, statuses))
        entries.notes += [
            f"Left out {counted(counts[s], 'rating')} {why}." for s, why in _UNCOUNTED.items() if counts[s]
        ]
    elif any(counts):
        entries.notes.append(f"The status column of {entries.files[0].name} was not used: every row counts.")


def _doubt_odd_raters(entries: Entries) -> None:
    """A column of notes would otherwise pass for a rater."""
    cells, values = entries["value"], Spellings(numeric=True)
    rows = {rater: [row for row in own if not is_missing(cells[row])] for rater, own in entries.by("rater").items()}
    used = {rater: {values[cells[row]] for row in own} for rater, own in rows.items() if own}
    words = {value for value in values.values() if number(value) is None}
    for rater, own in used.items() if len(used) > 2 else ():
        others = set().union(*(theirs for other, theirs in used.items() if other != rater))
        if own.isdisjoint(others) and (own <= words or others <= words):
            entries.doubts.append(
                entries.error(
                    rows[rater],
                    f'"{cells[rows[rater][0]]}" is in "{rater}", a column with no value that others use. Remove the '
                    f"column if it is not a rater's, or {LIST_THE_SCALE}.",
                )
            )
            return
