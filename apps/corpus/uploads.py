"""Keeps uploaded files between the preview and the import."""

import secrets
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import User

from secondread.formats.source import Source

_KEEP_SECONDS = 24 * 3600


def stage(user: User, sources: Sequence[Source]) -> str:
    discard_old()
    key = secrets.token_hex(16)
    for number, source in enumerate(sources):
        folder = _folder(user, key) / f"{number:05}"
        _folder(user, key).mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir()
        (folder / "name").write_text(source.name, encoding="utf-8")
        with source.open() as content, (folder / "data").open("wb") as copy:
            shutil.copyfileobj(content, copy)
    return key


def staged(user: User, key: str) -> list[Source]:
    return [
        Source.read(folder / "data", (folder / "name").read_text(encoding="utf-8"))
        for folder in sorted(_folder(user, key).glob("*"))
    ]


def discard(user: User, key: str) -> None:
    shutil.rmtree(_folder(user, key), ignore_errors=True)


def discard_old(after_seconds: float = _KEEP_SECONDS) -> None:
    """Only folders named as ours are: the data folder may be one that holds other things."""
    for folder in (settings.DATA_HOME / "uploads").glob("[0-9]*-" + "[0-9a-f]" * 32):
        with suppress(FileNotFoundError):
            if time.time() - folder.stat().st_mtime >= after_seconds:
                shutil.rmtree(folder)
    for file in (settings.DATA_HOME / "uploads").glob("tmp*.upload*"):  # Django's, from a server that was killed.
        with suppress(FileNotFoundError):
            if time.time() - file.stat().st_mtime > _KEEP_SECONDS:
                file.unlink()


def _folder(user: User, key: str) -> Path:
    return settings.DATA_HOME / "uploads" / f"{user.id}-{key}"
