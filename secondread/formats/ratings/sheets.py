"""A sheet's three shapes: a row per rating, a column per rater, or a column per question."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain

from secondread.agreement.ratings import Kind, number
from secondread.formats.ratings.entries import LIST_THE_SCALE, Entries, listed
from secondread.formats.ratings.spellings import Spellings, is_missing, is_text, read_number
from secondread.formats.source import Source
from secondread.formats.tables import Sheet, column_key, each
from secondread.text import counted

_TOTALS = {"total", "sum", "mean", "average", "avg", "median", "moyenne"}
_DIALOGUES = ("dialogue", "dialog", "document", "doc", "article", "conversation")
_FIELDS = {
    "item": ("item", "itemid", "unit", "instanceid", "summaryid", "pairid"),
    "rater": ("rater", "raterid", "annotator", "annotatorid", "coder", "workerid", "userid", "participantid"),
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
_NOTES |= _TOTALS | {"id", "seconds", "time", "duration", "date", "timestamp", "savedat", "side", "simulated"}
_NOTES |= {name for field in ("item", "rater", "dialogue", "system") for name in _FIELDS[field]}


def is_known(name: str) -> bool:
    return any(column_key(name) in names for names in _FIELDS.values())


def read(source: Source, sheet: Sheet) -> Entries:
    fields = _fields(sheet)
    rest = [name for name in sheet.columns if name not in fields.values()]
    rated = [name for name in rest if column_key(name) not in _NOTES]
    if "value" not in fields:
        rated = [name for name in rated if not _holds(is_text, sheet.columns[name])]
    if "value" not in fields and {"rater", "question"} <= fields.keys() and len(rated) == 1:
        fields["value"] = rated.pop()
    spread = "" if "value" in fields else "question" if "rater" in fields else "rater"
    needed = ["item"] + (["rater", "value"] if not spread or spread in fields or not rated else [])
    if missing := next((field for field in needed if field not in fields), None):
        raise source.error(
            f'has no "{missing}" column. It needs item, rater and value; or item and one column per rater; or item, '
            f"rater and one column per question. Its columns are: {', '.join(sheet.columns)[:300]}."
        )

    halves = [name for name in rated if any(column_key(name) in pair for pair in _PAIRS[:-1])]
    if len(halves) == 1 and "shown_a" not in fields and not spread:
        raise source.error(f'has the column "{halves[0]}", but none for the other system of each pair. Add it.')

    entries = Entries([source], [source] * len(sheet.lines), [*sheet.lines])
    entries.columns = {"question": ["value"] * len(entries)} | {f: sheet.columns[name] for f, name in fields.items()}
    _refuse_totals(entries)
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


def named_fields(columns: Sequence[str], *, rated: bool = False) -> dict[str, str]:
    """The column that fills each field, going by names alone. `rated` says that no column is named after a rater."""
    keys = {column_key(name): name for name in reversed(columns)}
    fields = {field: keys[key] for field, names in _FIELDS.items() for key in reversed(names) if key in keys}
    if (rated or "rater" in fields) and "system" not in fields and "model" in keys:
        fields["system"] = keys["model"]
    if pair := next((pair for pair in _PAIRS if keys.keys() >= {*pair}), None):
        fields |= {"shown_a": keys[pair[0]], "shown_b": keys[pair[1]]}
    return fields


def _fields(sheet: Sheet) -> dict[str, str]:
    fields = named_fields([*sheet.columns])
    # A column such as model_a may hold that model's summaries, or its ratings, and not the names of systems.
    for own in (["system"], ["shown_a", "shown_b"]):
        column = sheet.columns[fields[own[0]]] if own[0] in fields else []
        if _holds(is_text, column) or (len(own) == 2 and "value" not in fields and _holds(_is_number, column)):
            fields = {field: name for field, name in fields.items() if field not in own}
    if "item" not in fields and "dialogue" in fields:
        fields["item"] = fields["dialogue"]
    return fields


def _holds(test: Callable[[str], bool], column: list[str]) -> bool:
    """Whether most of a column's filled cells pass the test."""
    counts = {cell: count for cell, count in Counter(column).items() if not is_missing(cell)}
    return 2 * sum(count for cell, count in counts.items() if test(cell)) > sum(counts.values())


def _is_number(cell: str) -> bool:
    return read_number(cell) is not None


def _refuse_totals(entries: Entries) -> None:
    items = entries["item"]
    if totals := {item for item in {*items} if item.casefold() in _TOTALS}:
        rows = [row for row, item in enumerate(items) if item in totals]
        raise entries.error(rows, f'"{items[rows[0]]}" looks like a row of totals, not an item. Remove it.')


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
