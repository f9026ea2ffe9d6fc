"""Takes deleted rows out of an SQLite database's files."""

import sqlite3
import time

_GLANCE_MS = 100
_PAUSE = 0.2


def scrub(database: sqlite3.Connection) -> None:
    """Rewrites the file and empties its journal. Writers wait during the first, for as long as copying the rest takes.

    `secure_delete` would spare them that, but leaves the copies that a row left behind when it moved between pages.
    """
    database.execute("VACUUM")
    [patience] = database.execute("PRAGMA busy_timeout").fetchone()
    deadline = time.monotonic() + patience / 1000
    # Emptying the journal keeps writers out while it waits for readers, and an export may read for a long time.
    database.execute(f"PRAGMA busy_timeout = {_GLANCE_MS}")
    try:
        while _is_busy(database, "PASSIVE") | _is_busy(database, "TRUNCATE"):
            if time.monotonic() > deadline:
                raise sqlite3.OperationalError("database is locked")
            time.sleep(_PAUSE)
    finally:
        database.execute(f"PRAGMA busy_timeout = {patience}")


def _is_busy(database: sqlite3.Connection, mode: str) -> bool:
    """A passive checkpoint copies what it can with no lock, and so leaves the other little to do."""
    return bool(database.execute(f"PRAGMA wal_checkpoint({mode})").fetchone()[0])
