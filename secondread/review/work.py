"""What an expert does to a report. All of it refers to the draft, which never changes."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from secondread.errors import UserError
from secondread.language import gettext as _
from secondread.records import Turn
from secondread.review.sections import Part, Span
from secondread.review.template import LOOSE, Template
from secondread.text import clean

LONGEST = 20_000
Text = Annotated[str, Field(max_length=LONGEST), AfterValidator(clean)]


class Mark(BaseModel):
    """A fault: a span of the draft, or a turn of the call that it omits."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    kind: Literal["invented", "wrong", "misattributed", "unclear", "omitted"]
    severity: Literal["minor", "major"] = "minor"
    start: int | None = Field(None, ge=0, description="In code points. Not for an omission.")
    end: int | None = Field(None, ge=0)
    turn: int | None = Field(None, ge=0, description="For an omission, from 0.")
    section: str | None = Field(None, description="Where an omission belongs, if known. Filled in for a span.")
    quote: str | None = Field(None, description="The span or the turn. Checked if given, and otherwise filled in.")

    @property
    def span(self) -> Span | None:
        return None if self.start is None or self.end is None else (self.start, self.end)

    @property
    def target(self) -> tuple[object, ...]:
        """Each has one mark. A turn may be omitted from several sections."""
        return self.span, self.turn, self.section


class Work(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    edits: dict[int, Text] = Field({}, description="New text, by sentence from 0. An empty one removes it.")
    added: dict[str, Text] = Field({}, description="Text to add to the end of a section, by its key.")
    marks: list[Mark] = Field([], max_length=500)
    checked: list[Annotated[str, Field(max_length=60)]] = Field([], max_length=2000, description="Ids of hints.")

    def settled(self, report: str, parts: Sequence[Part], template: Template, turns: Sequence[Turn]) -> Self:
        """Checked against its report, and in one form: equal work then compares equal."""
        spans, keys = sentence_spans(parts), template.titles()
        if odd := [number for number in self.edits if not 0 <= number < len(spans)]:
            raise UserError(_("The report has no sentence {number}.").format(number=odd[0]))
        if unknown := [
            key for key in (*self.added, *(mark.section or LOOSE for mark in self.marks)) if key not in keys
        ]:
            raise UserError(_("The report has no section “{key}”.").format(key=unknown[0]))
        marks = (_placed(mark, report, parts, turns) for mark in self.marks)
        changes = {
            "edits": {n: text for n, text in sorted(self.edits.items()) if text != report[slice(*spans[n])]},
            "added": {key: self.added[key] for key in keys if self.added.get(key)},
            "marks": list({mark.target: mark for mark in marks}.values()),
            "checked": sorted(set(self.checked)),
        }
        return self.model_copy(update=changes)


def sentence_spans(parts: Sequence[Part]) -> list[Span]:
    return [span for part in parts for span in part.sentences]


def meets(span: Span, others: Sequence[Span]) -> bool:
    return any(start < span[1] and span[0] < end for start, end in others)


def section_at(parts: Sequence[Part], offset: int) -> str:
    return next(part.key for part in parts if offset < part.end)


def steps(before: Work, after: Work, report: str, parts: Sequence[Part]) -> Iterator[dict[str, Any]]:
    """What was done between two saves, for a report's history."""
    spans = sentence_spans(parts)
    for number in sorted({*before.edits, *after.edits}):
        start, end = spans[number]
        was, now = (work.edits.get(number, report[start:end]) for work in (before, after))
        if was != now:
            yield {"did": "edited", "sentence": number, "section": section_at(parts, start), "was": was, "now": now}
    for key in {**before.added, **after.added}:
        if (was := before.added.get(key, "")) != (now := after.added.get(key, "")):
            yield {"did": "edited", "sentence": None, "section": key, "was": was, "now": now}
    kept = {mark.target for mark in after.marks}
    yield from ({"did": "unmarked"} | m.model_dump() for m in before.marks if m.target not in kept)
    yield from ({"did": "marked"} | mark.model_dump() for mark in after.marks if mark not in before.marks)


def _placed(mark: Mark, report: str, parts: Sequence[Part], turns: Sequence[Turn]) -> Mark:
    if mark.kind == "omitted":
        if mark.turn is None or mark.turn >= len(turns) or (mark.start, mark.end) != (None, None):
            raise UserError(_("An omission needs a turn of the dialogue, and no span."))
        section, quote = mark.section, turns[mark.turn]["text"]
    elif mark.start is None or mark.end is None or not mark.start < mark.end <= len(report) or mark.turn is not None:
        raise UserError(_("A mark needs a start and an end within the report, and no turn."))
    else:
        section, quote = section_at(parts, mark.start), report[mark.start : mark.end]
    if mark.quote not in (None, quote):
        raise UserError(
            _("A mark quotes “{given}”, but the text there is “{found}”.").format(given=mark.quote, found=quote)
        )
    return mark.model_copy(update={"section": section, "quote": quote})
