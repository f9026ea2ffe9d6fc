"""Finds a template's headings in a report, as models write them: numbered or not, bold, reworded, or run together."""

import re
from collections.abc import Iterator
from difflib import get_close_matches
from functools import lru_cache
from typing import NamedTuple

from secondread.review.template import Template
from secondread.text import fold

_CLOSE_ENOUGH = 0.88
_ROMAN = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix", "x", "xi", "xii")
_STARTS = re.compile(r"^|(?<=[.;!?] )|(?<= )(?=\d{1,2} ?[-.)] ?[^\W\d]|\*\*)", re.MULTILINE)
_HEADING = re.compile(
    r"""
    (?P<open>(?:[ \t\xa0>#*_|•"«\[–—-]|[^\w\s.,;:()]){0,16})
    (?:(?P<number>\d{1,2}|[IVX]{1,4}(?=[.)]|\ [-–]))[ \xa0]?(?:[-.)/°:–—]{1,2}|(?=\ ))[ \t*_]{0,6})?
    (?P<title>[^\W\d_](?:[^\W\d_]|[ '’/&,]|-(?=\w)){0,70}?)
    (?:[ ]?\((?:s|[A-Z]{1,4})\))?(?P<aside>[ ]\([^()\n]{1,60}\))?
    (?:
        [ \xa0\u202f*_"»\]]{0,6}(?P<colon>[:：|]|(?<=\ )[-–—](?=\ ))(?:[ ]?[*_]{1,3}(?=\s|$)|(?<=:)\*\*)?
      | (?P<bold>\.?\*\*)
      | [ \t*_#.\]]{0,8}(?P<alone>$)
    )
    """,
    re.VERBOSE | re.MULTILINE,
)
_SMALL_WORDS = {"de", "du", "des", "d", "l", "le", "la", "les", "the", "of", "s"}


class Heading(NamedTuple):
    key: str | None
    """None where the template has no such section."""
    start: int
    end: int
    number: int | None
    marked: bool
    """Whether it is numbered, bold or a Markdown heading."""
    reworded: bool
    """Whether its words say more than the template's title, and so have to be shown."""


def find_headings(text: str, template: Template) -> list[Heading]:
    """In the order of the text. A section may have none, or several."""
    if not template.sections:
        return []
    found = _by_number(list(_candidates(text, template)), template)
    # "- Orientation : urgences" inside the plan is no heading, if "10. Décision de triage" follows.
    marked = {heading.key for heading in found if heading.marked}
    kept = [heading for heading in found if heading.marked or heading.key not in marked]
    numbered = {heading.key for heading in kept if heading.number}
    kept = [heading for heading in kept if heading.number or heading.key not in numbered]
    return [heading for place, heading in enumerate(kept) if not place or heading.key != kept[place - 1].key]


def _candidates(text: str, template: Template) -> Iterator[Heading]:
    keys = {_plain(heading): section.key for section in template.sections for heading in section.headings}
    titles = {_plain(section.title_in(code)) for section in template.sections for code in ("en", "fr")}
    reached = 0
    for start in (match.start() for match in _STARTS.finditer(text)):
        if start < reached or not (match := _HEADING.match(text, start)):
            continue
        opens_line, bold = start == 0 or text[start - 1] == "\n", "**" in text[start : match.start("title")]
        marked = bool(match["number"]) or bold or "#" in match["open"]
        words = _plain(match["title"])
        known = _nearest(words, tuple(keys))
        # In mid-line, or with no colon, only a sure one is a heading: "Diagnostic." may be a sentence.
        sure = marked or known in titles or bool(known and " " in known and match["colon"] in (":", "："))
        if (match["bold"] and not bold) or not (sure or (opens_line and match["colon"]) or _is_bare(match, opens_line)):
            continue
        if known or (marked and opens_line):
            reached = match.end() if known else reached
            end = match.start("aside") if match["aside"] and not match["colon"] else match.end()
            reworded = words not in titles or bool(match["aside"] and match["colon"])
            yield Heading(keys.get(known or ""), start, end, _number(match["number"]), marked, reworded)


def _is_bare(match: re.Match[str], opens_line: bool) -> bool:
    return opens_line and match[0].strip() == match["title"].strip() and len(match["title"]) > 1


def _by_number(candidates: list[Heading], template: Template) -> list[Heading]:
    """An unknown heading is section 5 if it is numbered 5, and stands alone between the known headings 4 and 6."""
    keys = [section.key for section in template.sections]
    taken, numbered = {heading.key for heading in candidates}, [heading for heading in candidates if heading.number]
    placed = {}
    for place, heading in enumerate(numbered):
        number = heading.number or 0
        if heading.key is None and number <= len(keys) and keys[number - 1] not in taken:
            around = [each.key for each in (*numbered[max(0, place - 1) : place], *numbered[place + 1 : place + 2])]
            if around and around == [*keys[max(0, number - 2) : number - 1], *keys[number : number + 1]]:
                placed[heading] = heading._replace(key=keys[number - 1])
    return [found for heading in candidates if (found := placed.get(heading, heading)).key is not None]


def _number(written: str | None) -> int | None:
    if written and written.lower() in _ROMAN:
        return _ROMAN.index(written.lower()) + 1
    return int(written) if written and written.isdecimal() else None


@lru_cache(maxsize=4096)
def _plain(heading: str) -> str:
    """Without case, accents, plurals and articles."""
    words = re.findall(r"\w+", fold(heading))
    return " ".join(w.removesuffix("s") for w in words if w not in _SMALL_WORDS) if len(words) > 1 else _one(words)


def _one(words: list[str]) -> str:
    return "".join(word.removesuffix("s") or word for word in words)


@lru_cache(maxsize=4096)
def _nearest(words: str, known: tuple[str, ...]) -> str | None:
    return words if words in known else next(iter(get_close_matches(words, known, 1, _CLOSE_ENOUGH)), None)
