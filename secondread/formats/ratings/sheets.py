"""A sheet's three shapes: a row per rating, a column per rater, or a column per question."""

from array import array
from collections import Counter
from collections.abc import Callable, Sequence
from itertools import chain

from secondread.agreement.ratings import Kind, number
from secondread.formats.ratings.entries import Entries, listed
from secondread.formats.ratings.spellings import Spellings, is_missing, is_text, read_number
from secondread.formats.source import Source
from secondread.formats.tables import Sheet, column_key, each
from secondread.language import gettext as _
from secondread.language import ngettext, numeral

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
_UNCOUNTED = ("excluded", "practice", "check")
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
            _(
                'has no "{missing}" column. It needs item, rater and value; or item and one column per rater; or item, '
                "rater and one column per question. Its columns are: {columns}."
            ).format(missing=missing, columns=", ".join(sheet.columns)[:300])
        )

    halves = [name for name in rated if any(column_key(name) in pair for pair in _PAIRS[:-1])]
    if len(halves) == 1 and "shown_a" not in fields and not spread:
        cause = _('has the column "{column}", but none for the other system of each pair. Add it.')
        raise source.error(cause.format(column=halves[0]))

    entries = Entries([source], [source] * len(sheet.lines), array("i", sheet.lines))
    entries.columns = {"question": ["value"] * len(entries)} | {f: sheet.columns[name] for f, name in fields.items()}
    _refuse_totals(entries)
    if spread:
        _spread(entries, spread, {name: sheet.columns[name] for name in rated})
    else:
        _exported(entries, {column_key(name): sheet.columns[name] for name in rest})
    # Beside a value column, notes and times are expected. Elsewhere, one of them might have been meant as ratings.
    unused = [name for name in rest if name not in rated] if spread else rated
    if unused := [name for name in unused if column_key(name) not in _EXPORTED and any(sheet.columns[name])]:
        note = _("Columns left out of {file}: {columns}.")
        entries.notes.append(note.format(file=source.name, columns=listed(unused)))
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
        cause = _('"{cell}" looks like a row of totals, not an item. Remove it.')
        raise entries.error(rows, cause.format(cell=items[rows[0]]))


def _spread(entries: Entries, field: str, columns: dict[str, list[str]]) -> None:
    """Makes a row of each cell, in reading order."""
    names = [*columns] * len(entries)
    entries.rework(lambda column: (cell for cell in column for _name in columns))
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
        entries.notes += [_left_out(status, counts[status]) for status in _UNCOUNTED if counts[status]]
    elif any(counts):
        note = _("The status column of {file} was not used: every row counts.")
        entries.notes.append(note.format(file=entries.files[0].name))


def _left_out(status: str, n: int) -> str:
    return {
        "excluded": ngettext("Left out {n} rating by excluded raters.", "Left out {n} ratings by excluded raters.", n),
        "practice": ngettext("Left out {n} rating from practice.", "Left out {n} ratings from practice.", n),
        "check": ngettext(
            "Left out {n} rating from attention checks.", "Left out {n} ratings from attention checks.", n
        ),
    }[status].format(n=numeral(n))


def _doubt_odd_raters(entries: Entries) -> None:
    """A column of notes would otherwise pass for a rater."""
    cells, values = entries["value"], Spellings(numeric=True)
    by_rater = entries.by("rater").items()
    rows = {rater: array("i", (row for row in own if not is_missing(cells[row]))) for rater, own in by_rater}
    used = {rater: {values[cells[row]] for row in own} for rater, own in rows.items() if own}
    words = {value for value in values.values() if number(value) is None}
    for rater, own in used.items() if len(used) > 2 else ():
        others = set().union(*(theirs for other, theirs in used.items() if other != rater))
        if own.isdisjoint(others) and (own <= words or others <= words):
            cause = _(
                '"{cell}" is in "{column}", a column with no value that others use. Remove the column if it is not a '
                "rater's, or give every value as the scale (on the command line, --scale)."
            )
            entries.doubts.append(entries.error(rows[rater], cause.format(cell=cells[rows[rater][0]], column=rater)))
            return
