"""Preferences: which two systems were compared, and which of them a side stands for."""

import re
from collections.abc import Sequence
from itertools import compress

from secondread.agreement.ratings import TIE, Kind
from secondread.errors import UserError
from secondread.formats.ratings.entries import Entries, listed, quoted
from secondread.formats.ratings.spellings import Spellings, name_key
from secondread.formats.tables import column_key, each
from secondread.language import gettext as _
from secondread.text import clean

_POSITIONS = ("first", "second")
"""What stands for the systems of a file that has only their places in the data."""
UNNAMED = ("\0first", "\0second")
"""Marks for a place, where the reader knows no name. No cell can hold them, as `clean` drops a NUL."""
SIDE_MARKS = ("\0left", "\0right")
"""Marks for a value that is known to be a side."""
_TIES = {"tie", "tied", "draw", "equal", "equallygood", "equallybad", "same", "both", "neither", "nopreference"}
_TIES |= {"bothgood", "bothbad", "tiebothbad", "nodifference", "egalite"}
_SIDES = [("a", "b"), ("left", "right"), _POSITIONS]
_SIDES += [(f"{word}a", f"{word}b") for word in ("model", "system", "shown", "summary", "option", "response")]


def is_tie(cell: str) -> bool:
    return cell == "=" or column_key(cell) in _TIES


def side_of(cell: str, names: Sequence[str] = ()) -> int | None:
    """0 or 1. Where one of the systems is named A, neither A nor B is a side."""
    key, taken = re.sub("(is)?better$|wins$", "", column_key(cell)), {*map(column_key, names)}
    return next((words.index(key) for words in _SIDES if key in words and taken.isdisjoint(words)), None)


def name_pairs(entries: Entries, systems: Sequence[str], names: Spellings) -> None:
    """Fills the pair columns with one spelling of each system."""
    given = names.of([clean(system) for system in systems])
    if given and (len(given) != 2 or len({*given} - {""}) != 2):
        cause = _("Name two different systems, as in first,second. These were given: {systems}.")
        raise UserError(cause.format(systems=", ".join(systems)))
    if not (given or entries.has("shown_a") or entries.has("shown_b")):
        return
    stand_ins = dict(zip(UNNAMED, given or _POSITIONS, strict=True))
    positional = not stand_ins.keys().isdisjoint(entries["shown_a"])
    left, right = (
        each(lambda name: names[stand_ins.get(name) or name], entries[side]) for side in ("shown_a", "shown_b")
    )
    if given:
        positional |= _pair_bare_sides(entries, given, left, right)
    if positional and not given:
        entries.notes.append(
            _(
                'The files do not name the systems compared, so they are "first" and "second", by their place in the '
                "data. Give their names as the systems (on the command line, --systems X,Y)."
            )
        )
    if given and not positional:
        entries.notes.append(_("The systems given were not used, as no question has choices without system names."))

    faults = each(_fault, left, right)
    if fault := next(filter(None, faults), ""):
        raise entries.error((row for row, own in enumerate(faults) if own == fault), fault)
    entries["shown_a"], entries["shown_b"] = left, right


def choose_winners(entries: Entries) -> None:
    """Turns each preference into the name of a system or a tie."""
    cells, left, right = entries["value"], entries["shown_a"], entries["shown_b"]
    systems = [*{*left, *right}]
    winners = each(lambda cell, *pair: _winner(cell, pair, systems) if pair[0] else "", cells, left, right)
    # A question about a pair need not be a choice between them: it may ask how sure the rater is.
    paired, choices = {*compress(entries["question"], left)}, {*compress(entries["question"], winners)}
    if choices and (others := {q for q in paired - choices if entries.kinds.get(q) != Kind.PREFERENCE}):
        note = _("Not read as choices between two systems: {questions}.")
        entries.notes.append(note.format(questions=listed(sorted(others))))
        left = [name if q not in others else "" for name, q in zip(left, entries["question"], strict=True)]
        entries["shown_a"] = left
    if rows := [row for row, name in enumerate(left) if name and not winners[row]]:
        cause = _(
            '"{cell}" is neither {left} nor {right}, nor a side or a tie. Write the name of the better system, or tie.'
        ).format(cell=cells[rows[0]], left=left[rows[0]], right=right[rows[0]])
        raise entries.error(rows, cause, lambda row: quoted(cells[row]))
    entries["value"] = [winner or cell for winner, cell in zip(winners, cells, strict=True)]


def _fault(left: str, right: str) -> str:
    if bool(left) != bool(right):
        return _("only one system of the pair is named. Name both, or neither.")
    if left and left == right:
        return _("a system is compared with itself. Correct or remove the row.")
    if TIE in map(name_key, (left, right)):
        return _('a system is named "{tie}", which means a tie here. Rename it.').format(tie=TIE)
    return ""


def _winner(cell: str, pair: Sequence[str], systems: Sequence[str]) -> str:
    if cell in SIDE_MARKS:
        return pair[SIDE_MARKS.index(cell)]
    if named := [name for name in pair if name_key(name) == name_key(cell)]:
        return named[0]
    if (side := side_of(cell, systems)) is not None:
        return pair[side]
    return TIE if is_tie(cell) else ""


def _pair_bare_sides(entries: Entries, given: Sequence[str], left: list[str], right: list[str]) -> bool:
    """Gives the user's two systems to the questions that have answers such as A and B, but no pair."""
    questions = entries["question"]
    winners = each(lambda cell: _winner(cell, given, given), entries["value"])
    bare = {q for q, winner, name in zip(questions, winners, left, strict=True) if winner in given and not name}
    for row, question in enumerate(questions):
        if question in bare and not (left[row] or right[row]):
            left[row], right[row] = given
    return bool(bare)
