"""The files in a folder or a zip. Each is read only when it is needed, and a zip is never unpacked to disk."""

import io
import zipfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath

from secondread.formats.audio import TYPES
from secondread.formats.source import Source
from secondread.language import gettext as _
from secondread.language import numeral
from secondread.text import clean

MOST_TEXT = 256 * 2**20
MOST_AUDIO = 2048 * 2**20
_SYSTEM_FILES = (".", "~$", "__MACOSX", "Thumbs.db", "desktop.ini")


@dataclass(frozen=True)
class Member:
    name: str
    read: Callable[[], Source]

    @classmethod
    def of(cls, file: Source | Path) -> "Member":
        if isinstance(file, Source):
            return cls(file.name, lambda: file)
        return cls(str(file), partial(Source.read, file))

    @property
    def path(self) -> PurePosixPath:
        return _path(self.name)

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()

    @property
    def stem(self) -> str:
        return clean(self.path.stem)


def in_folder(folder: Path) -> list[Member]:
    files = sorted(path for path in folder.rglob("*") if not path.is_dir())
    return [Member.of(path) for path in files if _visible(path.relative_to(folder).as_posix())]


def in_zip(source: Source) -> list[Member]:
    def unreadable() -> Exception:
        return source.error(_("is not a readable zip. It may be damaged, or need a password."))

    def read(entry: zipfile.ZipInfo) -> Source:
        try:
            with archive.open(entry) as file:  # Asking for the stated size bounds the work, even if that is false.
                return Source(f"{source.name}/{entry.filename}", file.read(entry.file_size))
        except Exception as error:  # A damaged or locked zip raises whatever its decompressor does.
            raise unreadable() from error

    try:
        try:  # macOS writes names in UTF-8 without saying so.
            archive = zipfile.ZipFile(io.BytesIO(source.data), metadata_encoding="utf-8")
        except UnicodeDecodeError:
            archive = zipfile.ZipFile(io.BytesIO(source.data), metadata_encoding="cp850")
    except Exception as error:
        raise unreadable() from error
    entries = [e for e in archive.infolist() if _visible(e.filename) and not e.filename.endswith(("/", "\\"))]
    _check_size(source, entries)
    entries.sort(key=lambda entry: entry.filename)
    return [Member(f"{source.name}/{entry.filename}", partial(read, entry)) for entry in entries]


def _check_size(source: Source, entries: Sequence[zipfile.ZipInfo]) -> None:
    # The other methods unpack a whole block at once, however little is asked for.
    if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries):
        raise source.error(_("is packed by an unusual method. Zip it again with the default settings."))
    audio = sum(entry.file_size for entry in entries if _path(entry.filename).suffix.lower() in TYPES)
    for size, most in ((audio, MOST_AUDIO), (sum(entry.file_size for entry in entries) - audio, MOST_TEXT)):
        if size > most:
            cause = _("holds more than {size} MB when unpacked. Give fewer files at a time.")
            raise source.error(cause.format(size=numeral(most // 2**20)))


def _path(name: str) -> PurePosixPath:
    return PurePosixPath(name.replace("\\", "/"))


def _visible(name: str) -> bool:
    return not any(part.startswith(_SYSTEM_FILES) and part != ".." for part in _path(name).parts)
