"""A call's or a meeting's turns, from its timed text and, where there is one, its file of speakers."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from secondread.formats.cues import Cue, read_srt
from secondread.formats.prefixes import by_prefix
from secondread.formats.rttm import Segment, read_rttm
from secondread.formats.source import Source
from secondread.formats.teams import read_teams
from secondread.formats.webvtt import read_vtt
from secondread.language import gettext as _
from secondread.language import numeral
from secondread.records import Turn

CUE_READERS = {".srt": read_srt, ".vtt": read_vtt}
TRANSCRIPTS = (*CUE_READERS, ".docx")
"""Where a transcript comes in several forms, the first of these is read."""
_MOST_ASTRAY = 1 / 3
_MOST_ASTRAY_IF_LENGTHS_DIFFER = 1 / 8
_MOSTLY = 0.8
_AS_LONG = 0.9
_ROUNDING = 0.05


def read_call(transcript: Source, speakers: Source | None) -> tuple[list[Turn], list[int]]:
    """A turn for each cue, with its `start` and `end` in seconds, and the lines of cues whose speaker is in doubt."""
    if transcript.suffix not in CUE_READERS:
        return read_teams(transcript), []
    cues = CUE_READERS[transcript.suffix](transcript)
    if speakers is None and any(cue.speaker for cue in cues):
        return [cue.turn() for cue in cues], []
    if speakers is None:
        return by_prefix(cues, subtitles=transcript.suffix == ".srt"), []
    segments = read_rttm(speakers)
    matches = [_speaker(cue, during) for cue, during in zip(cues, _during(cues, segments), strict=True)]
    astray = [cue for cue, (_name, clear) in zip(cues, matches, strict=True) if not clear]
    # Any call has someone speaking nearly all the time, so another call's file gives most cues some speaker too.
    ends = max(cue.end for cue in cues), max(segment.end for segment in segments)
    most = _MOST_ASTRAY if min(ends) >= _AS_LONG * max(ends) else _MOST_ASTRAY_IF_LENGTHS_DIFFER
    if len(astray) > most * len(cues):
        cause = _(
            "this cue's times fit no one speaker in {file} (cues that do not fit: {count} of {total}). "
            "Are the two files of the same recording?"
        )
        counts = {"count": numeral(len(astray)), "total": numeral(len(cues))}
        raise transcript.error(cause.format(file=speakers.name, **counts), astray[0].line)
    turns = [replace(cue, speaker=name).turn() for cue, (name, _clear) in zip(cues, matches, strict=True)]
    return turns, [cue.line for cue in astray]


def _during(cues: Sequence[Cue], segments: Sequence[Segment]) -> Iterator[list[Segment]]:
    """The segments that overlap each cue, in the file's order."""
    order = sorted(range(len(segments)), key=lambda place: segments[place].start)
    starts = [segments[place].start for place in order]
    reached = list(accumulate((segments[place].end for place in order), max))
    for cue in cues:
        start, end = cue.start - _ROUNDING, cue.end + _ROUNDING
        near = sorted(order[bisect_right(reached, start) : bisect_left(starts, end)])
        yield [segments[place] for place in near if start < segments[place].end]


def _speaker(cue: Cue, during: Sequence[Segment]) -> tuple[str, bool]:
    """Who speaks longest during the cue, and whether they speak for most of the speech in it.

    Someone who cuts in is heard for no longer than the person they talk over. So among speakers heard about as long,
    the one with the segment nearest to the cue's own times wins.
    """
    start, end = cue.start - _ROUNDING, cue.end + _ROUNDING
    heard: dict[str, float] = defaultdict(float)
    for segment in during:
        heard[segment.speaker] += min(end, segment.end) - max(start, segment.start)
    if not heard:
        return "", False
    longest = _AS_LONG * max(heard.values()) - 2 * _ROUNDING
    name = min(
        (segment for segment in during if heard[segment.speaker] >= longest),
        key=lambda segment: abs(segment.start - cue.start) + abs(segment.end - cue.end),
    ).speaker
    return name, heard[name] >= _MOSTLY * min(cue.end - cue.start, sum(heard.values()))
