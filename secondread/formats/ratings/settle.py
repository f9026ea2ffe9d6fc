"""Checks what the files gave, whatever their form, and makes ratings of it."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from secondread.agreement.ratings import TIE, Kind, Rating, number
from secondread.formats.ratings.compact import Compact
from secondread.formats.ratings.entries import Entries, listed, quoted
from secondread.formats.ratings.items import identify
from secondread.formats.ratings.pairs import choose_winners, name_pairs
from secondread.formats.ratings.spellings import Spellings, is_missing, read_number
from secondread.formats.tables import each
from secondread.language import gettext as _
from secondread.language import gettext_noop

_NUMBERS_NEEDED = {
    "ordinal": gettext_noop(
        '"{cell}" is not a number, as the ordinal level needs. Give the order of the words with --scale, or in the '
        "scale field."
    ),
    "interval": gettext_noop('"{cell}" is not a number, as the interval level needs.'),
    "ratio": gettext_noop('"{cell}" is not a number, as the ratio level needs.'),
}
_REQUIRED = {
    "item": gettext_noop("this rating has no item."),
    "rater": gettext_noop("this rating has no rater."),
    "question": gettext_noop("this rating has no question."),
}


class RatingsFile(dict[str, Sequence[Rating]]):
    """Each question's ratings."""

    def __init__(self, *questions: Any) -> None:
        super().__init__(*questions)
        self.kinds: dict[str, Kind] = {}
        """What each question asks for, where the files tell."""
        self.notes: list[str] = []
        """Sentences for the user, on what was left out or assumed."""


def settle(entries: Entries, *, level: str, scale: Sequence[str], systems: Sequence[str]) -> RatingsFile:
    values = Spellings(numeric=True)
    points = {*values.of(scale)}
    entries.keep(each(lambda cell: not is_missing(cell) or values[cell] in points, entries["value"]))
    if not entries:
        cause = _("has no ratings, nor have the other files.") if len(entries.files) > 1 else _("has no ratings.")
        raise entries.files[0].error(" ".join([cause, *dict.fromkeys(entries.notes)]))
    _name(entries, systems)
    identify(entries)
    cells = entries["value"]
    if entries.has("shown_a"):
        choose_winners(entries)
        cells = entries["value"]
        # A system may well be named 3.10 or 007.
        entries["value"] = each(lambda cell, pair: cell if pair else values[cell], entries["value"], entries["shown_a"])
    else:
        entries["value"] = values.of(cells)

    columns = _columns(entries)
    rows = entries.by("question")
    found = RatingsFile({question: Compact(columns, own) for question, own in rows.items()})
    _refuse_repeats(entries, cells)
    used = {question: Counter(map(entries["value"].__getitem__, own)) for question, own in rows.items()}
    for question, own in found.items():
        if all(rating.pair for rating in own):
            found.kinds[question] = Kind.PREFERENCE
        elif kind := entries.kinds.get(question):
            # The user's scale puts a set of words in order.
            ordered = kind == Kind.CATEGORY and any(v in points and number(v) is None for v in used[question])
            found.kinds[question] = Kind.SCALE if ordered else kind
    # One scale and one level cannot suit both the scores and the choices of a file that has both.
    exempt = {question for question, kind in found.kinds.items() if kind != Kind.SCALE and len(found) > 1}

    def refuse(wrong: Callable[[str, str], bool], cause: str) -> None:
        bad = {(q, value) for q, counts in used.items() if q not in exempt for value in counts if wrong(q, value)}
        if bad:
            keys = zip(entries["question"], entries["value"], strict=True)
            offending = [row for row, key in enumerate(keys) if key in bad]
            cause = cause.format(cell=cells[offending[0]], scale=", ".join(scale))
            raise entries.error(offending, cause, lambda row: quoted(cells[row]))

    if points:
        refuse(
            lambda _question, value: values[value] not in points,
            _('"{cell}" is not on the scale {scale}. Correct it, or add it to the scale.'),
        )
        if exempt:
            entries.notes.append(
                _("The scale does not apply to: {questions}.").format(questions=listed(sorted(exempt)))
            )
    if level in _NUMBERS_NEEDED and not (level == "ordinal" and points):
        refuse(lambda _question, value: number(value) is None, _(_NUMBERS_NEEDED[level]))
    if level == "ratio":
        refuse(
            lambda _question, value: float(value) < 0,
            _('"{cell}" is below zero, which the ratio level does not allow.'),
        )
    if not points:
        slips = {question: _slips(counts) for question, counts in used.items() if question not in found.kinds}
        refuse(
            lambda question, value: value in slips.get(question, ()),
            _(
                '"{cell}" is not a number, unlike the other ratings. Correct or remove it, or give every value as the '
                "scale (on the command line, --scale)."
            ),
        )
        if entries.doubts and not entries.has("shown_a"):
            raise entries.doubts[0]
    found.notes = [*dict.fromkeys(entries.notes)]
    return found


def _name(entries: Entries, systems: Sequence[str]) -> None:
    """Settles on one spelling of each rater, question and system."""
    for field, cause in _REQUIRED.items():
        if not all(entries[field]):
            raise entries.error((row for row, c in enumerate(entries[field]) if not c), _(cause))
    questions, names = Spellings(), Spellings()
    entries["rater"], entries["question"] = Spellings().of(entries["rater"]), questions.of(entries["question"])
    entries.kinds = {questions[question]: kind for question, kind in entries.kinds.items()}
    for field in filter(entries.has, ("system", "dialogue", "split", "shown_a", "shown_b")):
        entries[field] = each(lambda cell: "" if is_missing(cell) else cell, entries[field])
    name_pairs(entries, systems, names)
    if entries.has("system"):
        entries["system"] = names.of(entries["system"])


def _columns(entries: Entries) -> dict[str, Sequence[Any]]:
    """A rating's fields, but for those that no rating has."""
    texts = filter(entries.has, ("system", "dialogue"))
    columns: dict[str, Sequence[Any]] = {field: entries[field] for field in ("item", "rater", "value", *texts)}
    if entries.has("shown_a"):
        columns["pair"] = each(lambda *pair: pair if pair[0] else (), entries["shown_a"], entries["shown_b"])
    if "model" in entries["status"]:
        models = columns["model"] = [status == "model" for status in entries["status"]]
        columns |= {field: _figures(entries, field, models) for field in ("weighted", "flipped")}
    return columns


def _figures(entries: Entries, field: str, models: list[bool]) -> list[float | None]:
    cells = [cell if model and not is_missing(cell) else "" for cell, model in zip(entries[field], models, strict=True)]
    figures = each(read_number, cells)
    if rows := [row for row, cell in enumerate(cells) if cell and figures[row] is None]:
        cause = _('"{cell}", under {column}, is not a number.').format(cell=cells[rows[0]], column=field)
        raise entries.error(rows, cause, lambda row: quoted(cells[row]))
    return figures


def _refuse_repeats(entries: Entries, cells: list[str]) -> None:
    items, raters = entries["item"], entries["rater"]
    # Hashes are far cheaper to keep than keys, and nearly every file is cleared by them.
    hashes = np.fromiter(map(hash, zip(entries["question"], items, raters, strict=True)), np.int64, len(entries))
    hashes.sort()
    if (hashes[1:] != hashes[:-1]).all():
        return
    keys = [*zip(entries["question"], items, raters, strict=True)]
    first: dict[tuple[str, str, str], int] = {}
    if not (rows := [row for row, key in enumerate(keys) if first.setdefault(key, row) != row]):
        return

    def worded(message: str, row: int) -> str:
        earlier = first[keys[row]]
        place = entries.where(earlier, row)
        return message.format(rater=raters[row], item=items[row], place=place, there=cells[earlier], here=cells[row])

    cause = _('{rater} already rated item {item} on {place} ("{there}" there, "{here}" here). Keep one.')
    raise entries.error(rows, worded(cause, rows[0]), partial(worded, _("{rater}, item {item}, as on {place}")))


def _slips(counts: Counter[str]) -> set[str]:
    """A few words among numbers, which would otherwise pass for values."""
    words = {value for value in counts if number(value) is None and value != TIE}
    return words if sum(counts[word] for word in words) <= counts.total() / 4 else set()
