"""Who speaks when, from NIST's RTTM files."""

from dataclasses import dataclass
from pathlib import PurePath

from secondread.formats.source import Source
from secondread.formats.turns import seconds
from secondread.language import gettext as _
from secondread.text import fold, listed

_OTHER_TYPES = (
    "SPKR-INFO", "SEGMENT", "NOSCORE", "NO_RT_METADATA", "LEXEME", "NON-LEX", "NON-SPEECH", "FILLER", "EDIT", "IP",
    "SU", "CB", "A/P",
)  # fmt: skip
_NONE = "<NA>"
_MOST_FIELDS = 14
"""More is two lines run together."""


@dataclass(frozen=True)
class Segment:
    start: float
    end: float
    speaker: str


def read_rttm(source: Source) -> list[Segment]:
    """A file that covers several recordings gives the segments of the one that it is named after."""
    recordings: dict[str, list[Segment]] = {}
    for line, text in source.lines():
        fields = text.split()
        if text.startswith((";", "#")) or fields[0].upper() in _OTHER_TYPES:
            continue
        if fields[0].upper() != "SPEAKER" or not 8 <= len(fields) <= _MOST_FIELDS:
            raise source.error(
                _("expected one segment, such as: {example}").format(
                    example="SPEAKER call 1 2.43 5.14 <NA> <NA> patient <NA> <NA>"
                ),
                line,
            )
        start, length = seconds(fields[3]), seconds(fields[4])
        if start is None or length is None:
            cause = _('the start and the duration must be seconds, not "{start}" and "{length}".')
            raise source.error(cause.format(start=fields[3], length=fields[4]), line)
        recordings.setdefault(fold(fields[1]), []).append(Segment(start, start + length, _speaker(fields[7:])))
    if not recordings:
        raise source.error(_("names no speaker."))
    if len(recordings) == 1:
        return recordings.popitem()[1]
    if own := recordings.get(fold(PurePath(source.name).stem)):
        return own
    cause = _("covers several recordings ({names}). Give each its own file, named like its .srt.")
    raise source.error(cause.format(names=listed([*recordings], 3)))


def _speaker(fields: list[str]) -> str:
    """A name typed by hand may have spaces. Two fields that are <NA> or numbers come after it."""
    words = fields[:-2] if len(fields) > 3 else fields[:1]
    return " ".join(word for word in words if word.upper() != _NONE)
