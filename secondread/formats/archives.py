"""The files in a folder or a zip. Each is read only when it is needed, and a zip is never unpacked to disk."""

import io
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path, PurePosixPath
from typing import IO, Any

from secondread import limits
from secondread.formats.source import Source, Unread
from secondread.language import gettext as _
from secondread.language import numeral
from secondread.text import clean

_SYSTEM_FILES = (".", "~$", "__MACOSX", "Thumbs.db", "desktop.ini")


@dataclass(frozen=True)
class Member:
    name: str
    read: Callable[[], Source]

    @classmethod
    def of(cls, file: Source | Path) -> "Member":
        if isinstance(file, Source):
            return cls(file.name, lambda: file)
        return cls.of(Source.read(file))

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
    found = (path for path in folder.rglob("*") if not path.is_dir() and _visible(path.relative_to(folder).as_posix()))
    if len(files := list(islice(found, limits.FILES + 1))) > limits.FILES:
        raise _too_many(Source(str(folder), b""))
    return [Member(str(path), partial(Source.read, path)) for path in sorted(files)]


def in_zip(source: Source, most: int | None = None) -> list[Member]:
    """`most` is what it may unpack to, where that is less than usual."""

    def unpack(entry: zipfile.ZipInfo) -> IO[bytes]:
        with _readable(source):  # It gives no more than the stated size, even if that is false.
            return io.BufferedReader(_Guarded(archive.open(entry), source))

    with _readable(source):
        file = _Guarded(source.open(), source)
        try:  # macOS writes names in UTF-8 without saying so.
            archive = zipfile.ZipFile(file, metadata_encoding="utf-8")
        except UnicodeDecodeError:
            archive = zipfile.ZipFile(file, metadata_encoding="cp850")
    entries = [e for e in archive.infolist() if not e.filename.endswith(("/", "\\"))]
    _check_size(source, entries, most or limits.STREAMED)
    return [
        Member.of(Source(f"{source.name}/{entry.filename}", Unread(partial(unpack, entry), entry.file_size)))
        for entry in sorted(entries, key=lambda entry: entry.filename)
        if _visible(entry.filename)
    ]


class _Guarded(io.RawIOBase):
    """A zip, or a file in one, whose faults come as refusals whenever they are met."""

    def __init__(self, file: IO[bytes], archive: Source) -> None:
        self._file, self._archive = file, archive

    def read(self, size: int = -1) -> bytes:
        if size > limits.DOCUMENT:  # zipfile takes in its whole list of files with one read.
            raise _too_many(self._archive)
        with _readable(self._archive):
            return self._file.read(size)

    def readinto(self, buffer: Any) -> int:
        data = self.read(min(len(buffer), limits.MB))
        buffer[: len(data)] = data
        return len(data)

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        return self._file.seek(offset, whence)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def close(self) -> None:
        self._file.close()
        super().close()


@contextmanager
def _readable(archive: Source) -> Iterator[None]:
    try:
        yield
    except limits.TooLarge:
        raise
    except Exception as error:  # A damaged or locked zip raises whatever its decompressor does.
        raise archive.error(_("is not a readable zip. It may be damaged, or need a password.")) from error


def _check_size(source: Source, entries: Sequence[zipfile.ZipInfo], most: int) -> None:
    # The other methods unpack a whole block at once, however little is asked for.
    if any(entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for entry in entries):
        raise source.too_large(_("is packed by an unusual method. Zip it again with the default settings."))
    if len(entries) > limits.FILES:
        raise _too_many(source)
    if (size := sum(entry.file_size for entry in entries)) > most:
        cause = _("holds more than {size} MB when unpacked. Give fewer files at a time.")
        raise source.too_large(cause.format(size=numeral(most // limits.MB)))
    if size > max(limits.DOCUMENT, limits.PACKING * source.size):
        cause = _("would unpack to over {times} times its size, which real data does not. Give its content unpacked.")
        raise source.too_large(cause.format(times=limits.PACKING))


def _too_many(container: Source) -> limits.TooLarge:
    cause = _("holds more than {most} files. Give fewer files at a time.")
    return container.too_large(cause.format(most=numeral(limits.FILES)))


def _path(name: str) -> PurePosixPath:
    return PurePosixPath(name.replace("\\", "/"))


def _visible(name: str) -> bool:
    return not any(part.startswith(_SYSTEM_FILES) and part != ".." for part in _path(name).parts)
