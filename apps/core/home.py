"""The data folder, and the address at which the site is reached."""

import fcntl
import os
import secrets
from functools import cache
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.http import HttpRequest
from filelock import FileLock

from secondread.errors import UserError

DEFAULT_PORT = 8000


def create_home() -> None:
    """The folder holds clinical text, so only its owner may enter it."""
    try:
        settings.DATA_HOME.mkdir(mode=0o700, parents=True, exist_ok=True)
        with _lock():
            for name in ("queue", "uploads"):
                (settings.DATA_HOME / name).mkdir(mode=0o700, exist_ok=True)
            key = settings.DATA_HOME / "secret-key"
            if not key.exists() or not key.stat().st_size:
                key.touch(mode=0o600)
                key.write_text(secrets.token_urlsafe(50))
            # SQLite gives its journal the same mode. This matters where the folder was made by someone else.
            for name in ("secondread.sqlite3", "replies.sqlite3"):
                if not (settings.DATA_HOME / name).exists():
                    (settings.DATA_HOME / name).touch(mode=0o600)
    except OSError as error:
        raise UserError(
            f"The data folder {settings.DATA_HOME} cannot be used ({error.strerror}). Set SECONDREAD_HOME to another."
        ) from error


def prepare_home() -> None:
    """Creates the folder and brings the database up to date. Commands that start together take turns."""
    create_home()
    share()
    with _lock():
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def share() -> None:
    """Marks the installation as in use, for as long as this process lives. It waits for a restore to end."""
    fcntl.flock(_use(settings.DATA_HOME), fcntl.LOCK_SH)


def claim() -> bool:
    """Whether no other process uses the installation. If so, none can begin to while this one lives."""
    try:
        fcntl.flock(_use(settings.DATA_HOME), fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def remember_address(address: str) -> None:
    (settings.DATA_HOME / "address").write_text(address)


def site_address(request: HttpRequest | None = None) -> str:
    """The start of links for other people: SECONDREAD_URL, or else where `serve` last listened."""
    remembered = settings.DATA_HOME / "address"
    if settings.SITE_URL or remembered.exists():
        return settings.SITE_URL or remembered.read_text()
    return request.build_absolute_uri("/").rstrip("/") if request else f"http://127.0.0.1:{DEFAULT_PORT}"


def _lock() -> FileLock:
    return FileLock(settings.DATA_HOME / "setup.lock")


@cache
def _use(folder: Path) -> int:
    return os.open(folder / "use.lock", os.O_RDWR | os.O_CREAT, 0o600)
