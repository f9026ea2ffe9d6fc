"""What changed between two versions of a report, section by section and word by word."""

import re
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property
from typing import Literal, NamedTuple

from secondread.review.sections import readable, section_texts
from secondread.review.template import Template

_TOKEN = re.compile(r"\s*(?:\d+(?:[.,/]\d+)*|[\u4e00-\u9fff]|\w+|\S)")
_STRAY = 3
"""Letters. Fewer than these in common, between two changes, are more likely chance than kept text."""


class Piece(NamedTuple):
    change: Literal["same", "removed", "added"]
    text: str


@dataclass(frozen=True)
class Compared:
    """One section. Its text is None in a version that lacks it."""

    key: str
    title: str
    before: str | None
    after: str | None

    @cached_property
    def pieces(self) -> list[Piece]:
        return changes(self.before or "", self.after or "")

    @property
    def changed(self) -> bool:
        return any(piece.change != "same" for piece in self.pieces)


def compare(before: str, after: str, template: Template) -> list[Compared]:
    old, new = section_texts(before, template), section_texts(after, template)
    titles = template.titles().items()
    return [Compared(key, title, old.get(key), new.get(key)) for key, title in titles if key in old or key in new]


def changes(before: str, after: str) -> list[Piece]:
    """Spacing and bold type do not count."""
    old, new = _tokens(before), _tokens(after)
    pieces: list[Piece] = []
    removed = added = ""
    for tag, a, b, c, d in (codes := _opcodes(old, new)):
        was, now = "".join(old[a:b]), "".join(new[c:d])
        stray = (removed or added) and (tag, a, b, c, d) != codes[-1] and sum(map(str.isalnum, now)) < _STRAY
        if tag == "equal" and not stray:
            pieces += [Piece("removed", removed), Piece("added", added), Piece("same", now)]
            removed = added = ""
        else:
            removed, added = removed + was, added + now
    return [piece for piece in (*pieces, Piece("removed", removed), Piece("added", added)) if piece.text]


def words_edited(before: str, after: str) -> tuple[int, int]:
    """How many words were replaced, removed or added, and of how many: those, and the ones left alone."""
    old, new = ([token for token in _tokens(text) if token[-1].isalnum()] for text in (before, after))
    sizes = [(tag, max(b - a, d - c)) for tag, a, b, c, d in _opcodes(old, new)]
    return sum(size for tag, size in sizes if tag != "equal"), sum(size for _, size in sizes)


def _tokens(text: str) -> list[str]:
    return _TOKEN.findall(readable(text).rstrip())


def _opcodes(old: list[str], new: list[str]) -> list[tuple[str, int, int, int, int]]:
    a, b = ([token.lstrip().replace("’", "'") for token in tokens] for tokens in (old, new))
    return list(SequenceMatcher(None, a, b, autojunk=len(new) > 2000).get_opcodes())
