"""Reduces one review to the counts that figures need, so that a dashboard reads no text."""

from collections.abc import Sequence
from typing import TypedDict

from secondread.hints.records import Hints
from secondread.review.comparing import words_edited
from secondread.review.correcting import Corrected
from secondread.review.sections import Part
from secondread.review.work import Work, meets, sentence_spans


class Tally(TypedDict):
    sections: dict[str, tuple[int, int, bool]]
    """By key: the words edited, of how many, and whether the draft lacked the section."""
    faults: list[tuple[str | None, str, str]]
    """Each mark's section, kind and severity."""
    sentences: int
    faulty: list[int]
    """The sentences that were marked or edited."""
    hints: dict[str, int]
    """How many were `shown` and `acted_on`; and with hints on, how many `faults` there were, and how many `hinted`."""


def tally(parts: Sequence[Part], work: Work, result: Corrected, hints: Hints | None) -> Tally:
    spans = sentence_spans(parts)
    marked = [mark.span for mark in work.marks if mark.span]
    omitted = {mark.turn for mark in work.marks if mark.turn is not None}
    touched = marked + [spans[number] for number in work.edits]
    flags = [(flag.start, flag.end) for flag in hints.flags] if hints else []
    omissions = [set(omission.turns) for omission in hints.omissions] if hints else []
    return {
        "sections": {
            key: (*words_edited(draft or "", final or ""), draft is None)
            for key, (draft, final) in result.sections.items()
        },
        "faults": [(mark.section, mark.kind, mark.severity) for mark in work.marks],
        "sentences": len(spans),
        "faulty": [number for number, span in enumerate(spans) if meets(span, touched)],
        "hints": {
            "shown": len(flags) + len(omissions),
            "acted_on": sum(meets(flag, touched) for flag in flags) + sum(bool(own & omitted) for own in omissions),
            "faults": len(work.marks) if hints else 0,
            "hinted": sum(meets(span, flags) for span in marked) + len(omitted & set().union(*omissions)),
        },
    }
