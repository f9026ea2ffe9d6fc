"""Timed text: what its formats share, and SubRip (.srt) files."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from secondread.formats.source import Source
from secondread.formats.turns import seconds
from secondread.language import gettext as _
from secondread.records import Turn

_TIME = r"\d+(?::\d\d?){1,2}(?:[.,]\d+)?"
# What follows the end time is not text: a position on screen or, in SimSAMU, a second cue number.
_TIMES = re.compile(rf"({_TIME})\s*(?:[-–—]+>|→)\s*({_TIME})(?:\s.*)?")
_LIKE_TIMES = re.compile(r"\d+:\d\d:\d\d[.,]\d|(?=.*-->).*\d:\d")
_UNPADDED = re.compile(r"\d+:(?:\d:\d\d?|\d\d:\d)\.\d+\s*-->")
# Only styles go. Other words in angle brackets, such as <NA> or <inaudible>, are the transcriber's.
_STYLE = re.compile(r"</?(?:[ibus]|font(?:\s[^<>]*)?)>|\{\\[^{}]*\}", re.IGNORECASE)


@dataclass(frozen=True)
class Cue:
    start: float
    end: float
    text: list[str]
    """Its lines."""
    line: int
    speaker: str = ""
    """Where the format has a place for one."""

    def turn(self) -> Turn:
        return {"speaker": self.speaker, "text": " ".join(self.text), "extra": {"start": self.start, "end": self.end}}


def read_srt(source: Source) -> list[Cue]:
    """The cues that say something, in order of time. Cue numbers may be missing or wrong, and so may blank lines."""
    lines = source.lines()
    if not lines:
        raise source.error(_("is empty."))
    numbered = lines[0][1].isdecimal()
    cues: list[Cue] = []
    above = 0
    for (line, text), (_next, below) in zip(lines, [*lines[1:], (0, "")], strict=True):
        after_gap, above = line > above + 1, line
        # A number right under a cue's times is what was said.
        in_place = after_gap or (numbered and (not cues or cues[-1].text))
        if cue := timed(source, text, line):
            cues.append(cue)
        elif text.isdecimal() and in_place and is_times(below):
            continue
        elif not cues or (text.isdecimal() and numbered and after_gap and cues[-1].text):
            raise source.error(_("this cue has no times, such as 00:01:02,500 --> 00:01:04,000."), line)
        elif said := _STYLE.sub("", text).strip():
            cues[-1].text.append(said)
    return spoken_cues(source, cues)


def spoken_cues(source: Source, cues: list[Cue]) -> list[Cue]:
    if not any(cue.text for cue in cues):
        raise source.error(_("has times, but no text."))
    return sorted((cue for cue in cues if cue.text), key=lambda cue: cue.start)


def is_times(text: str) -> bool:
    """Whether a line is meant as a cue's times, be they readable or not."""
    return bool(_TIMES.fullmatch(text) or _LIKE_TIMES.match(text))


def is_unpadded(lines: Iterable[str]) -> bool:
    """Teams long wrote each part of a time as a plain number, so that 0:0:2.90 is 2 seconds and 90 milliseconds."""
    return any(map(_UNPADDED.match, lines))


def timed(source: Source, text: str, line: int, *, unpadded: bool = False) -> Cue | None:
    """The cue, as yet without text, that a line of times opens. None for any other line."""
    if not is_times(text):
        return None
    if unpadded:
        text = re.sub(r"(?<=\.)\d+", lambda milliseconds: milliseconds[0].zfill(3), text)
    times = _TIMES.fullmatch(text)
    start, end = map(seconds, times.groups()) if times else (None, None)
    if start is None or end is None:
        example = "00:01:02,500 --> 00:01:04,000".replace(",", "," if source.suffix == ".srt" else ".")
        raise source.error(_("these times cannot be read. Write them as {example}.").format(example=example), line)
    if end < start:
        raise source.error(_("this cue ends before it starts."), line)
    return Cue(start, end, [], line)
