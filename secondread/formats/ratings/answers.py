"""What the readers of other annotation tools share: an answer, and what its item's data says about it."""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from secondread.agreement.ratings import Kind, number
from secondread.formats.ratings.entries import Entries, Place, listed
from secondread.formats.ratings.pairs import SIDE_MARKS, UNNAMED, is_tie, side_of
from secondread.formats.ratings.sheets import named_fields
from secondread.formats.ratings.spellings import is_missing, is_text
from secondread.formats.source import Source
from secondread.formats.tables import as_text
from secondread.language import gettext as _
from secondread.language import gettext_noop, numeral

# Why questions are left out.
SEVERAL = gettext_noop("{tool} questions left out, as they allow several answers: {questions}.")
UNRATED = gettext_noop("{tool} questions left out, as they are not ratings or choices: {questions}.")
_MIXED = gettext_noop(
    "{tool} questions left out, as they mix other answers with sides that may have been shuffled: {questions}."
)


@dataclass(frozen=True)
class Visit:
    """One rater's work on one item."""

    source: Source
    place: Place
    item: str
    rater: str
    details: Mapping[str, str] = field(default_factory=dict)
    model: bool = False
    swapped: bool = False
    """Whether the second summary in the data was shown first."""
    unknown_order: str = ""
    """Why a side chosen here cannot be traced to a summary, if it cannot. It is translated where it is shown."""


class Answers:
    def __init__(self, files: Sequence[Source], tool: str) -> None:
        self._tool = tool
        self._entries = Entries([*files])
        self._given: dict[str, list[tuple[Visit, str]]] = defaultdict(list)
        self._left_out: dict[str, str] = {}

    def add(self, visit: Visit, question: str, value: Any, kind: Kind) -> None:
        self._given[question].append((visit, as_text(value)))
        self._entries.kinds[question] = kind

    def leave_out(self, question: str, why: str) -> None:
        """Drops all of a question, as the answers that happen to be readable would be a biased sample."""
        self._left_out[question] = why

    def note(self, sentence: str) -> None:
        self._entries.notes.append(sentence)

    def skipped(self, count: int, sentence: str, **fields: str) -> None:
        if count:
            self.note(sentence.format(n=numeral(count), **fields))

    def entries(self) -> Entries:
        entries, rows, untraced = self._entries, [], []
        for question, given in self._given.items():
            if question in self._left_out:
                continue
            values = {value for _visit, value in given if not is_missing(value)}
            kind = entries.kinds[question] = _kind(entries.kinds[question], values)
            if kind != Kind.PREFERENCE:
                shuffled = any(visit.swapped or visit.unknown_order for visit, _value in given)
                if shuffled and {0, 1} <= {*map(side_of, values)}:
                    self.leave_out(question, _MIXED)
                    continue
                if any(visit.swapped for visit, _value in given):
                    untraced.append(question)
            for visit, value in given:
                entries.sources.append(visit.source)
                entries.places.append(visit.place)
                rows.append(_row(visit, question, value, kind))
        entries.columns = {name: [row[name] for row in rows] for name in (rows[0] if rows else ())}
        if untraced:
            self.note(
                _(
                    "{tool} shuffled the summaries, and that is undone only for choices of a side. Disregard any of "
                    "these questions that asks about summary A or B: {questions}."
                ).format(tool=self._tool, questions=listed(untraced))
            )
        for why in dict.fromkeys(self._left_out.values()):
            names = [question for question, own in self._left_out.items() if own == why]
            self.note(_(why).format(tool=self._tool, questions=listed(names)))
        return entries


def details(data: Mapping[str, Any]) -> dict[str, str]:
    """The system, dialogue, split and pair in an item's data, under the names that a sheet would use."""
    # Both tools use left and right for the texts themselves.
    fields = named_fields([key for key in data if key not in ("left", "right")], rated=True)
    found = {name: data[key] for name, key in fields.items()}
    if isinstance(pair := data.get("systems"), list) and len(pair) == 2:
        found["shown_a"], found["shown_b"] = pair
    cells = {name: json.dumps(cell) if isinstance(cell, list | dict) else as_text(cell) for name, cell in found.items()}
    return {name: cell for name, cell in cells.items() if name == "dialogue" or not is_text(cell)}


@contextmanager
def laid_out(source: Source, tool: str) -> Iterator[None]:
    """Any part of an edited or damaged file may be missing, or of another type."""
    try:
        yield
    except (AttributeError, LookupError, TypeError, ValueError, RecursionError) as error:
        cause = _("is not laid out as {tool} writes it. Give the file as it came from {tool}.")
        raise source.error(cause.format(tool=tool)) from error


def _kind(kind: Kind, values: set[str]) -> Kind:
    """Plain choices also serve for scores, and for preferences with a tie."""
    if kind != Kind.CATEGORY:
        return kind
    if all(number(value) is not None for value in values):
        return Kind.SCALE
    decided = [value for value in values if not is_tie(value)]
    return Kind.PREFERENCE if decided and all(side_of(value) is not None for value in decided) else kind


def _row(visit: Visit, question: str, value: str, kind: Kind) -> dict[str, str]:
    row = {name: visit.details.get(name, "") for name in ("system", "dialogue", "split")}
    row |= {"item": visit.item, "rater": visit.rater, "question": question, "value": value}
    row |= {"status": "model" if visit.model else "", "shown_a": "", "shown_b": ""}
    if kind == Kind.PREFERENCE:
        if visit.unknown_order:
            cause = _('"{question}" holds the side that each rater chose, but {reason}')
            raise visit.source.error(cause.format(question=question, reason=_(visit.unknown_order)))
        names = visit.details.get("shown_a", ""), visit.details.get("shown_b", "")
        pair = (names if all(names) else UNNAMED)[:: -1 if visit.swapped else 1]
        # The tool's A is a side even where a system is named A.
        side = side_of(value)
        row |= {
            "shown_a": pair[0],
            "shown_b": pair[1],
            "system": "",
            "value": value if side is None else SIDE_MARKS[side],
        }
    return row
