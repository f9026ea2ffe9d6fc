"""Cuts a meeting into passages, which a model reads whole or not at all, and chunks, which extractors score."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

from secondread.records import Dialogue, Turn, transcript

PASSAGE_LENGTH = 300
_NAME_LENGTH = 5
_NOISES = re.compile(r"\{(?:vocalsound|nonvocalsound|disfmarker|gap|pause|comment)\} ?")
"""QMSum's marks. A small model copies them into its summary."""


class Piece(NamedTuple):
    """A turn, or some sentences of a long one, by its place and their offsets in its text."""

    turn: int
    start: int
    end: int


Passage = tuple[Piece, ...]


@dataclass(frozen=True)
class Meeting:
    dialogue: Dialogue
    passages: Sequence[Passage]
    chunks: Sequence[range]
    """Places in `passages`."""

    def turns(self, passages: Iterable[int]) -> list[Turn]:
        """One speaker's pieces in a row are one turn, as subtitles name them anew at every line."""
        turns, pieces = self.dialogue.turns, (piece for place in passages for piece in self.passages[place])
        return [
            {"speaker": speaker, "text": _NOISES.sub("", " ".join(turns[p.turn]["text"][p.start : p.end] for p in own))}
            for speaker, own in groupby(pieces, lambda piece: turns[piece.turn]["speaker"])
        ]

    def text(self, passages: Iterable[int]) -> str:
        return transcript(self.turns(passages))

    def said(self, passages: Iterable[int]) -> str:
        """Without the speakers' names."""
        return "\n".join(turn["text"] for turn in self.turns(passages))

    def span(self, chunk: range) -> range:
        """The places of a chunk's turns. Two chunks share a long turn that was cut between them."""
        return range(self.passages[chunk[0]][0].turn, self.passages[chunk[-1]][-1].turn + 1)

    @cached_property
    def chunk_texts(self) -> list[str]:
        return [self.said(chunk) for chunk in self.chunks]


def cut(dialogue: Dialogue, *, chunks: int = 0, length: int = PASSAGE_LENGTH) -> Meeting:
    """Passages have about `length` characters. With no `chunks`, each is a chunk.

    The thesis's cut is `chunks=10`: runs of equally many turns, with the leftover ones in the last. Turns with no
    letter or digit are dropped, and a meeting with fewer turns than chunks is cut by its pieces instead.
    """
    by_turn = [own for place, turn in enumerate(dialogue.turns) if (own := list(_pieces(place, turn["text"], length)))]
    units = by_turn if len(by_turn) >= chunks else [[piece] for own in by_turn for piece in own]
    count = min(chunks or 1, len(units))
    edges = [n * (len(units) // count) for n in range(count)] + [len(units)]
    passages: list[Passage] = []
    runs = []
    for start, end in pairwise(edges):
        own_passages = list(_gathered((piece for unit in units[start:end] for piece in unit), length))
        runs.append(range(len(passages), len(passages) + len(own_passages)))
        passages += own_passages
    return Meeting(dialogue, passages, runs if chunks else [range(n, n + 1) for n in range(len(passages))])


def _pieces(place: int, text: str, length: int) -> Iterator[Piece]:
    """A long turn is cut at the end of a sentence, or else at a space, or else anywhere."""
    up_to = rf"\S.{{0,{length - 1}}}"
    for match in re.finditer(
        rf"{up_to}\Z|{up_to}(?:(?<=[.!?…])(?=\s)|(?<=[。！？]))|{up_to}(?=\s)|{up_to}", text, re.S
    ):
        if any(map(str.isalnum, _NOISES.sub("", match[0]))):
            yield Piece(place, *match.span())


def _gathered(pieces: Iterable[Piece], length: int) -> Iterator[Passage]:
    """A piece joins the passage before it if that brings the passage nearer to `length`."""
    own: list[Piece] = []
    size = 0
    for piece in pieces:
        if own and size + (piece.end - piece.start) / 2 > length:
            yield tuple(own)
            own, size = [], 0
        own.append(piece)
        size += piece.end - piece.start + _NAME_LENGTH
    if own:
        yield tuple(own)
