"""Splits a report into its template's sections, and those into sentences. Offsets count code points."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, Self

from secondread.review.headings import find_headings
from secondread.review.template import BUILT_IN, LOOSE, Template, built_in
from secondread.text import fold

_BULLET = r"(?:[-–—•·+>|#]|\*(?!\*)|\d{1,2}[.)](?=\s))"
_LEAD = re.compile(rf"(?:\s|{_BULLET}(?!\d)|\*\*(?=\s|$))*")
_BREAK = re.compile(r"\n|(?<=[.!?…])[*_»”\"')]*(?P<gap>[ \xa0]+)(?=[-–•*«“\"(]|[^\W_])|(?<=[。！？])")
# A lone capital is an initial only after a title: "Vitamine D." and "38 °C." end their sentences.
_ABBREVIATED = re.compile(
    r"(?:\b(?:M|Mme|Mlle|Mrs?|Ms|Dr|Pr)(?:\.? [A-Z])?|\b(?:St|cf|ex|env|vs|approx|[^\W\d]\.\w)|^\W*\d{1,2})\.$"
)
_NOTHING = re.compile(
    r"(?:(?:non|pas|aucune?)(?: d informations?| informations?)? ?"
    r"(?:precis|mentionn|renseign|disponibl|indiqu|specifi|fourni|abord|evoqu|connu|communiqu|rapport|applicabl)\w*"
    r"|(?:pas d|aucune) informations?|inconnue?s?|n a|unknown"
    r"|(?:not|none|no information) (?:specified|mentioned|stated|provided|available|given|discussed|applicable))"
    r"(?: (?:dans|lors de|pendant) (?:l appel|le compte rendu|le texte)| in the \w+)?"
)
_MARKDOWN = re.compile(r"(?<!\d)\*\*|\*\*(?!\d)|^#+ |^[-|: ]*-{3}[-|: ]*$|^\| ?| ?\|$", re.MULTILINE)
_SAMPLE = 50

Span = tuple[int, int]


@dataclass(frozen=True)
class Part:
    """A heading and what stands under it. A report's parts follow each other with no gap, and cover all of it."""

    key: str
    start: int
    body: int
    """Where the heading ends."""
    end: int
    sentences: tuple[Span, ...]
    reworded: bool = False
    """Whether the heading is in other words than the template's."""

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        return replace(cls(**stored), sentences=tuple((start, end) for start, end in stored["sentences"]))


def split(text: str, template: Template) -> list[Part]:
    """In the order of the text. What comes before the first heading is a part too, with the key `LOOSE`."""
    headings = find_headings(text, template)
    starts = [*(heading.start for heading in headings), len(text)]
    loose = [Part(LOOSE, 0, 0, starts[0], tuple(sentences(text, 0, starts[0])))] if starts[0] or not headings else []
    return loose + [
        Part(h.key or LOOSE, h.start, h.end, end, tuple(sentences(text, h.end, end)), h.reworded)
        for h, end in zip(headings, starts[1:], strict=True)
    ]


def section_texts(text: str, template: Template) -> dict[str, str | None]:
    """By key, in the template's order. None for a missing section. Loose text is there only if there is some."""
    found: dict[str, str | None] = dict.fromkeys([LOOSE, *(section.key for section in template.sections)])
    for part in split(text, template):
        found[part.key] = "\n".join(filter(None, [found[part.key], text[part.body : part.end].strip()]))
    return {key: body for key, body in found.items() if key != LOOSE or body or not template.sections}


def sentences(text: str, start: int = 0, end: int | None = None) -> Iterator[Span]:
    """Each line, list item or sentence that holds a letter or a digit. Bullets and spaces lie between them."""
    end = len(text) if end is None else end
    cuts = [start]
    for match in _BREAK.finditer(text, start, end):
        if not match["gap"]:
            cuts.append(match.start())
        elif not text[match.end()].islower() and not _ABBREVIATED.search(text[cuts[-1] : match.start()][-12:]):
            cuts.append(match.start("gap"))
    for begin, stop in pairwise([*cuts, end]):
        begin = lead.end() if (lead := _LEAD.match(text, begin, stop)) else begin
        if any(map(str.isalnum, piece := text[begin:stop].rstrip().rstrip("|").rstrip())):
            yield begin, begin + len(piece)


def is_placeholder(sentence: str) -> bool:
    """Whether it only says that the call gave nothing here, as "Non précisé" does. "Aucun" is a finding."""
    return _NOTHING.fullmatch(" ".join(re.findall(r"\w+", fold(sentence)))) is not None


def is_vacant(sentence: str) -> bool:
    """Whether it would no longer be true once something is added to a section in which it stands alone."""
    return is_placeholder(sentence) or fold(sentence).strip(" .*") in ("aucun", "aucune", "neant", "ras", "none")


def readable(text: str) -> str:
    """Without the Markdown that models write: bold type, heading marks, and the edges of a table."""
    return _MARKDOWN.sub("", text)


def fitting_template(reports: Sequence[str], among: Iterable[Template] = ()) -> Template:
    """The one whose headings the reports have most of, by default among those built in.

    It is free text unless a quarter of the reports have two of its sections.
    """
    sample = reports[:: len(reports) // _SAMPLE + 1]
    hits = [
        (template, [len({heading.key for heading in find_headings(text, template)}) for text in sample])
        for template in list(among) or map(built_in, BUILT_IN)
    ]
    best, sizes = max(hits, key=lambda pair: sum(pair[1]))
    return best if 4 * sum(size > 1 for size in sizes) >= len(sample) > 0 else built_in("free")
