"""A file that a user gave us."""

import hashlib
import io
import math
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path, PurePath
from typing import IO, NamedTuple

import charset_normalizer

from secondread import limits
from secondread.errors import UserError, located
from secondread.language import gettext as _
from secondread.language import numeral
from secondread.text import clean

_ENCODINGS = ["utf_8", "utf_16", "cp1252"]
_BLOCK = 2**18


class Unread(NamedTuple):
    """Content that stays on disk, or packed, until it is needed."""

    open: Callable[[], IO[bytes]]
    size: int


@dataclass(frozen=True)
class Source:
    name: str
    content: bytes | Unread

    @classmethod
    def read(cls, path: str | Path, name: str = "") -> "Source":
        path, name = Path(path), name or str(path)
        with _open(path, name) as file:
            if path.is_file():
                source = cls(name, Unread(partial(_open, path.absolute(), name), path.stat().st_size))
                return source.within(limits.STREAMED)
            return cls.piped(file, name)

    @classmethod
    def piped(cls, file: IO[bytes], name: str) -> "Source":
        """What can be read only once."""
        return cls(name, file.read(limits.HELD + 1)).within(limits.HELD)

    @property
    def suffix(self) -> str:
        return PurePath(self.name).suffix.lower()

    @property
    def size(self) -> int:
        return len(self.content) if isinstance(self.content, bytes) else self.content.size

    @property
    def data(self) -> bytes:
        with self.within(limits.HELD).open() as file:
            return file.read(self.size)

    def within(self, most: int) -> "Source":
        if self.size > most:
            cause = _("is larger than {size} MB, the most for a file of its kind.")
            raise self.too_large(cause.format(size=numeral(most // limits.MB)))
        return self

    def open(self) -> IO[bytes]:
        return io.BytesIO(self.content) if isinstance(self.content, bytes) else self.content.open()

    def start(self) -> bytes:
        """Enough to tell its format by."""
        with self.open() as file:
            return file.read(_BLOCK)

    def blocks(self) -> Iterator[bytes]:
        with self.open() as file:
            yield from iter(partial(file.read, _BLOCK), b"")

    def sha256(self) -> str:
        with self.open() as file:
            return hashlib.file_digest(file, "sha256").hexdigest()  # type: ignore[call-overload]

    @contextmanager
    def stream(self, newline: str | None = None) -> Iterator[IO[str]]:
        """Its text, by default with LF line ends."""
        try:
            with io.TextIOWrapper(self.open(), self._encoding, newline=newline) as file:
                yield file
        except UnicodeError as error:
            raise self._not_text() from error

    def text(self) -> str:
        with self.within(limits.HELD).stream(newline="") as file:
            return file.read().removeprefix("\ufeff")

    def lines(self) -> list[tuple[int, str]]:
        """A transcript's lines that are not blank, cleaned, each with its number."""
        most = 10 * limits.TURNS
        lines = re.split("\r\n?|\n", self.within(limits.DOCUMENT).text(), maxsplit=most)
        if len(lines) > most:
            raise self.too_large(limits.too_many_rows(most))
        return [(number, line) for number, line in enumerate(map(clean, lines), 1) if line]

    def error(self, cause: str, line: int | None = None) -> UserError:
        return located(cause, self.name, line)

    def too_large(self, cause: str, line: int | None = None) -> limits.TooLarge:
        return limits.TooLarge(str(self.error(cause, line)))

    @cached_property
    def _encoding(self) -> str:
        """Goes by the text from where it first leaves ASCII, which all three encodings share."""
        blocks = self.blocks()
        sample = next((block for block in blocks if not block.isascii()), b"") + next(blocks, b"")
        end = len(sample)
        if end == 2 * _BLOCK:  # Two ASCII bytes end a character in any of them.
            end = next((end for end in range(end, _BLOCK, -2) if sample[end - 2 : end].isascii()), end)
        # Its own ranking goes by how natural the text looks, which misreads a sheet that mixes scripts.
        matches = charset_normalizer.from_bytes(
            sample[:end], cp_isolation=_ENCODINGS, preemptive_behaviour=False, threshold=math.inf
        )
        if not (encoding := min((match.encoding for match in matches), key=_ENCODINGS.index, default="")):
            raise self._not_text()
        return "utf_8_sig" if encoding == "utf_8" else encoding

    def _not_text(self) -> UserError:
        return self.error(_("is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8."))


def check_together(sources: Iterable[Source], most: int) -> None:
    total = 0
    for source in sources:
        if (total := total + source.within(most).size) > most:
            cause = _("brings the files to more than {size} MB. Give fewer files at a time.")
            raise source.too_large(cause.format(size=numeral(most // limits.MB)))


def _open(path: Path, name: str) -> IO[bytes]:
    try:
        return path.open("rb")
    except OSError as error:
        raise located(_("cannot be read ({reason}).").format(reason=error.strerror), name) from error
