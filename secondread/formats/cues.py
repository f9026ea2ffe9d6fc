"""Timed text from SubRip (.srt) files."""

import re
from dataclasses import dataclass

from secondread.formats.source import Source
from secondread.formats.turns import seconds
from secondread.language import gettext as _

_TIME = r"\d+(?::\d\d?){1,2}(?:[.,]\d+)?"
# What follows the end time is not text: a position on screen or, in SimSAMU, a second cue number.
_TIMES = re.compile(rf"({_TIME})\s*(?:[-–—]+>|→)\s*({_TIME})(?:\s.*)?")
_LIKE_TIMES = re.compile(r"\d+:\d\d:\d\d[.,]\d|.*\d:\d.*-->|.*-->.*\d:\d")
# Only styles go. Other words in angle brackets, such as <NA> or <inaudible>, are the transcriber's.
_STYLE = re.compile(r"</?(?:[ibus]|font(?:\s[^<>]*)?)>|\{\\[^{}]*\}", re.IGNORECASE)


@dataclass(frozen=True)
class Cue:
    start: float
    end: float
    text: list[str]
    """Its lines."""
    line: int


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
        if times := _TIMES.fullmatch(text):
            cues.append(_cue(source, times, line))
        elif _LIKE_TIMES.match(text):
            raise source.error(_("these times cannot be read. Write them as 00:01:02,500 --> 00:01:04,000."), line)
        elif text.isdecimal() and in_place and (_TIMES.fullmatch(below) or _LIKE_TIMES.match(below)):
            continue
        elif not cues or (text.isdecimal() and numbered and after_gap and cues[-1].text):
            raise source.error(_("this cue has no times, such as 00:01:02,500 --> 00:01:04,000."), line)
        elif said := _STYLE.sub("", text).strip():
            cues[-1].text.append(said)
    if not any(cue.text for cue in cues):
        raise source.error(_("has times, but no text."))
    return sorted((cue for cue in cues if cue.text), key=lambda cue: cue.start)


def _cue(source: Source, times: re.Match[str], line: int) -> Cue:
    start, end = map(seconds, times.groups())
    if start is None or end is None:
        raise source.error(_("these times cannot be read. Write them as 00:01:02,500 --> 00:01:04,000."), line)
    if end < start:
        raise source.error(_("this cue ends before it starts."), line)
    return Cue(start, end, [], line)
