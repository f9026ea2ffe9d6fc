"""How much a user may give at once. docs/limits.md states these, and the limits of single settings."""

from typing import Any

from secondread.errors import UserError
from secondread.language import gettext as _
from secondread.language import numeral

MB = 2**20

# Bytes.
UPLOAD = 4096 * MB
"""All the files of one request."""
TYPED = 4 * MB
"""All else in one request."""
STREAMED = 4096 * MB
"""A file that is read a piece at a time, and all that the zips of one import unpack to."""
HELD = 512 * MB
"""The files of one import that are read whole."""
DOCUMENT = 32 * MB
"""A transcript, a definition, or a zip's list of its files."""
SETTINGS = MB
"""A YAML or TOML file."""

PACKING = 200
"""How many times its own size a zip may unpack to, once that is more than a `DOCUMENT`."""
UPLOADED_FILES = 2000
FIELDS = 5000
FILES = 100_000
"""In a zip or a folder."""
DEPTH = 100
TAGS = 10_000_000
"""In one XML file."""
STREAMED_ROWS = 10_000_000
HELD_ROWS = 2_000_000
HELD_CELLS = 30_000_000
COLUMNS = 20_000
DIALOGUE_COLUMNS = 1000
SYSTEMS = 1000
"""In one file of dialogues."""
TURNS = 200_000

# Characters.
RECORD = 20_000_000
"""A row, a JSON record, or all the rows of one dialogue."""
TEXT = 1_000_000
"""A summary, a label, an abstract, or a text in a study's definition."""


class TooLarge(UserError):
    """Unlike a fault in a file's form, it is never a reason to try another reader."""


def too_deep() -> str:
    return _("a value is nested more than {depth} deep.").format(depth=DEPTH)


def too_long() -> str:
    return _("this record is longer than {most} characters.").format(most=numeral(RECORD))


def too_many_rows(most: int) -> str:
    return _("has more than {most} rows. Split it into several files.").format(most=numeral(most))


def too_many_cells() -> str:
    return _("has more than {most} cells. Split it into several files.").format(most=numeral(HELD_CELLS))


def too_many_columns(most: int) -> str:
    return _("has more than {most} columns.").format(most=numeral(most))


def check_text(text: str) -> str:
    if len(text) > TEXT:
        cause = _('the text that starts "{start}…" is longer than {most} characters.')
        raise TooLarge(cause.format(start=text[:40], most=numeral(TEXT)))
    return text


def is_too_deep(value: Any) -> bool:
    """Goes a level at a time, so that no depth exhausts the stack."""
    level = [value]
    for _depth in range(DEPTH + 1):
        if not (level := [each for each in level if isinstance(each, dict | list)]):
            return False
        level = [inner for each in level for inner in (each.values() if isinstance(each, dict) else each)]
    return True
