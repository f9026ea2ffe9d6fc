"""The major faults that an expert marked, and that their edits plainly leave in the report."""

import re
from collections.abc import Sequence

from secondread.review.sections import Part, Span
from secondread.review.work import Mark, Work, meets, section_at, sentence_spans

_WORD = re.compile(r"\w+")


def uncorrected(report: str, parts: Sequence[Part], work: Work) -> list[Mark]:
    """A span must change in each of its sentences. An omission needs new words in its section, or with none, in any."""
    spans = sentence_spans(parts)
    grown = set(work.added) | {
        section_at(parts, spans[number][0])
        for number, text in work.edits.items()
        if set(_WORD.findall(text)) - set(_WORD.findall(report[slice(*spans[number])]))
    }

    def remains(mark: Mark) -> bool:
        if mark.span is None:
            return not grown if mark.section is None else mark.section not in grown
        own = [(span, work.edits.get(number)) for number, span in enumerate(spans) if meets(span, [mark.span])]
        # A misattributed or unclear passage can be put right anywhere in its sentence.
        exact = mark.kind in ("invented", "wrong")
        return any(text is None or _stands(report, mark.span if exact else span, span, text) for span, text in own)

    return [mark for mark in work.marks if mark.severity == "major" and remains(mark)]


def _stands(report: str, marked: Span, sentence: Span, edited: str) -> bool:
    """Whether the marked words are still there, between the same neighbours: "fever" does not stand in "no fever"."""
    words = [word.span() for word in _WORD.finditer(report, *sentence)]
    start = max([first for first, last in words if last <= marked[0]], default=sentence[0])
    end = min([last for first, last in words if first >= marked[1]], default=sentence[1])
    return edited.startswith(report[start:end]) if marked[0] <= sentence[0] else report[start:end] in edited
