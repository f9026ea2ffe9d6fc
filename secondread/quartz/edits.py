"""What experts say about a dialogue's question–answer pairs, and the pairs that result."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from secondread.quartz.questions import Pair, answer_key
from secondread.text import digest

EXPERT = "expert"
"""The asker of a pair that an expert wrote or reworded."""


def key_of(question: str) -> str:
    """Names a pair by the question as first written, so that an edit finds it again in a later run."""
    return digest(answer_key(question))[:16]


@dataclass(frozen=True)
class Row:
    """A pair as it now stands."""

    key: str
    pair: Pair
    standing: bool = False
    looked_up: bool = True
    """False for a standing question that no asker has yet tried to answer from this dialogue."""
    edited: bool = False
    dropped: bool = False

    @property
    def counts(self) -> bool:
        return bool(self.pair.answer) and not self.dropped

    @property
    def awaited(self) -> bool:
        return not (self.looked_up or self.pair.answer or self.dropped)


@dataclass(frozen=True)
class Edit:
    """A change to one pair. What it leaves as None stays as it was."""

    key: str
    before: Pair | None = None
    """The pair that the expert saw, which thus outlasts a run whose askers do not write it. None adds a pair."""
    standing: bool = False
    """Whether that was a standing question. The edit lapses when the question does."""
    wording: tuple[str, str] | None = None
    """The question and its answer."""
    weight: Fraction | None = None
    dropped: bool | None = None

    def applied(self, row: Row) -> Row:
        pair = Pair(*self.wording, EXPERT, row.pair.weight) if self.wording else row.pair
        dropped = row.dropped if self.dropped is None else self.dropped
        return replace(row, pair=replace(pair, weight=self.weight or pair.weight), dropped=dropped, edited=True)


@dataclass(frozen=True)
class Advice:
    standing: Sequence[Pair] = ()
    """Questions asked of every dialogue, with their weights and no answers."""
    edits: Sequence[Edit] = ()
    """Oldest first."""

    def rows(self, written: Sequence[Pair] = (), found: Sequence[Pair] = ()) -> list[Row]:
        """Askers wrote `written`, and gave `found` for standing questions, with no answer where the dialogue has none.

        A question is asked once: an expert's version comes before a standing question, and that before an asker's.
        """
        rows = {key_of(pair.question): Row(key_of(pair.question), pair) for pair in written}
        answered = {key_of(pair.question): pair for pair in (*found, *written)}
        for asked in self.standing:
            key = key_of(asked.question)
            pair = replace(answered.get(key, asked), question=asked.question, weight=asked.weight)
            rows[key] = Row(key, pair, standing=True, looked_up=key in answered)
        for edit in self.edits:
            if edit.key in rows or not edit.standing:
                rows[edit.key] = edit.applied(rows.get(edit.key) or Row(edit.key, edit.before or Pair("", "", EXPERT)))
        taken = {key_of(row.pair.question) for row in rows.values() if row.edited and not row.dropped}
        return [row for row in rows.values() if row.edited or row.key not in taken]
