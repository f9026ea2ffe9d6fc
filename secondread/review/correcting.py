"""Applies an expert's edits to a draft. Whatever they left alone stays as the model wrote it, headings included."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from secondread.review.sections import Part, is_vacant
from secondread.review.template import LOOSE, Template
from secondread.review.work import Work

_GONE = "\0"  # Stored text never holds it.
_BULLET = r"(?:[-–•*+]|\d{1,2}[.)])"
_TIDY = (
    re.compile(rf"\n[ \t]*{_BULLET}?(?:[ \t]*-?[ \t]*\0)+[ \t]*(?=\n|\Z)"),  # A whole line.
    re.compile(r"(?:[ \t]*[-–•]?[ \t]*\0)+(?=[ \t]*(?:\n|\Z))"),  # The end of one.
    re.compile(r"\0[ \t]*(?:[-–•] )?"),
)
_LAST_BULLET = re.compile(r"\n([ \t]*[-–•*+] )[^\n]*\Z")


@dataclass(frozen=True)
class Corrected:
    text: str
    sections: dict[str, tuple[str | None, str | None]]
    """By key, in the template's order: the draft's text and the corrected one. None where the section is missing."""


def corrected(report: str, parts: Sequence[Part], template: Template, work: Work, language: str) -> Corrected:
    """A section that was missing gets a heading, in the report's `language`."""
    drafts = [(part.key, report[part.body : part.end]) for part in parts]
    pieces = [(part.key, report[part.start : part.body], body) for part, body in _bodies(report, parts, work)]
    order = list(template.titles())
    numbered = any(re.search(r"\d", heading) for _, heading, _ in pieces)
    for key, text in work.added.items():
        if all(part.key != key for part in parts):
            place = next((n for n, piece in enumerate(pieces) if order.index(piece[0]) > order.index(key)), len(pieces))
            heading = _heading(template, order.index(key), language, numbered)
            if place and not pieces[place - 1][2].endswith("\n"):
                heading = f"\n{heading}"
            pieces.insert(place, (key, heading, f"{text}\n"))
    finals = [(key, body) for key, _, body in pieces]
    sections = {key: (_joined(drafts, key), _joined(finals, key)) for key in order}
    if template.sections and not any(sections[LOOSE]):
        del sections[LOOSE]
    return Corrected("".join(heading + body for _, heading, body in pieces).strip(), sections)


def _bodies(report: str, parts: Sequence[Part], work: Work) -> Iterator[tuple[Part, str]]:
    sizes = Counter(part.key for part in parts for _ in part.sentences)
    last, number = {part.key: part for part in parts}, 0
    for part in parts:
        addition = work.added.get(part.key, "") if part is last[part.key] else ""
        body, reached = "", part.body
        for start, end in part.sentences:
            text = work.edits.get(number, report[start:end])
            if addition and sizes[part.key] == 1 and number not in work.edits and is_vacant(text):
                text, addition = addition, ""
            body, reached, number = body + report[reached:start] + (text or _GONE), end, number + 1
        body += report[reached : part.end]
        for pattern in _TIDY:
            body = pattern.sub("", body)
        yield part, _appended(body, addition) if addition else body


def _appended(body: str, addition: str) -> str:
    written = body.rstrip().removesuffix("|").rstrip()  # Within a table's cell.
    if bullet := _LAST_BULLET.search(written):
        gap = f"\n{bullet[1]}"
    else:
        gap = " " if not written or written[-1] in ".!?…" else "\n"
    return written + gap + addition + body[len(written) :]


def _heading(template: Template, number: int, language: str, numbered: bool) -> str:
    if not number:
        return ""
    return f"{number}. " * numbered + template.sections[number - 1].title_in(language) + " " * (language == "fr") + ": "


def _joined(bodies: Sequence[tuple[str, str]], key: str) -> str | None:
    own = [body.strip() for its_key, body in bodies if its_key == key]
    return "\n".join(filter(None, own)) if own else None
