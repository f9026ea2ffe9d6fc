"""A file that a user gave us."""

import math
import re
from dataclasses import dataclass
from pathlib import Path, PurePath

import charset_normalizer

from secondread.errors import UserError, located
from secondread.language import gettext as _
from secondread.text import clean

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


@dataclass(frozen=True)
class Source:
    name: str
    data: bytes

    @classmethod
    def read(cls, path: str | Path) -> "Source":
        try:
            return cls(str(path), Path(path).read_bytes())
        except OSError as error:
            raise located(_("cannot be read ({reason}).").format(reason=error.strerror), str(path)) from error

    @property
    def suffix(self) -> str:
        return PurePath(self.name).suffix.lower()

    def text(self) -> str:
        # Its own ranking goes by how natural the text looks, which misreads a sheet that mixes scripts.
        matches = charset_normalizer.from_bytes(
            self.data, cp_isolation=_ENCODINGS, preemptive_behaviour=False, threshold=math.inf
        )
        match = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
        if match is None:
            raise self.error(_("is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8."))
        return str(match).removeprefix("\ufeff")

    def lines(self) -> list[tuple[int, str]]:
        """Those that are not blank, cleaned, each with its number."""
        lines = enumerate(map(clean, re.split("\r\n?|\n", self.text())), 1)
        return [(number, line) for number, line in lines if line]

    def error(self, cause: str, line: int | None = None) -> UserError:
        return located(cause, self.name, line)
