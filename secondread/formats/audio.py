"""The kinds of recording that browsers play."""

import re

from secondread.formats.source import Source
from secondread.language import gettext as _

TYPES = {
    ".m4a": "audio/mp4",
    ".mp3": "audio/mpeg",
    ".wav": "audio/wav",
    ".ogg": "audio/ogg",
    ".opus": "audio/ogg",
    ".flac": "audio/flac",
    ".webm": "audio/webm",
}
# Any of them will do for any ending, as browsers go by the content too.
_OPENING = re.compile(rb"(?s)....ftyp|ID3|\x00*\xff[\xe0-\xfd]|(?:RIFF|RF64)....WAVE|OggS|fLaC|\x1a\x45\xdf\xa3")


def check_audio(source: Source) -> None:
    """A clone of a data set made without Git LFS has a few lines of text under each recording's name."""
    if not _OPENING.match(source.start()):
        raise source.error(_("is not a recording. It may be empty, or a placeholder for a file still to download."))
