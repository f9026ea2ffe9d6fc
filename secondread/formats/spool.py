"""Gathers a file's dialogues by id, in memory that does not grow with the file."""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import NamedTuple

from secondread.errors import UserError
from secondread.language import gettext as _
from secondread.records import Dialogue

_OVERHEAD = 500
"""What a row's objects take, beside its text."""
_KEPT = 2_000_000
_BATCH = 600_000


class Entry(NamedTuple):
    dialogue: Dialogue
    size: int
    """The characters of the rows that made it."""
    rows: int = 1


class Spool:
    """Entries in the order of their first rows. All but the latest go to a temporary file with no name."""

    def __init__(self) -> None:
        self._latest: dict[tuple[str, str], Entry] = {}
        self._weight = 0
        self._file: sqlite3.Connection | None = None

    def get(self, split: str, name: str) -> Entry | None:
        if (entry := self._latest.get((split, name))) or not self._file:
            return entry
        if found := self._file.execute("SELECT entry FROM spool WHERE key = ?", [_key(split, name)]).fetchone():
            # In full, two long dialogues whose rows alternate would be written and read back at every row.
            self._weight += len(found[0]) // 50
            return pickle.loads(found[0])
        return None

    def put(self, entry: Entry, added: int) -> None:
        """`added` is the size of its newest row."""
        self._latest[entry.dialogue.split, entry.dialogue.id] = entry
        self._weight += added + _OVERHEAD
        if self._weight > _KEPT:
            self._write()

    def __len__(self) -> int:
        return self._write().execute("SELECT COUNT(*) FROM spool").fetchone()[0] if self._file else len(self._latest)

    def __iter__(self) -> Iterator[Entry]:
        if not self._file:
            return iter(self._latest.values())
        return (pickle.loads(entry) for [entry] in self._write().execute("SELECT entry FROM spool ORDER BY rowid"))

    def _write(self) -> sqlite3.Connection:
        if not self._file:
            self._file = sqlite3.connect("")
            self._file.executescript("PRAGMA journal_mode=OFF; CREATE TABLE spool (key BLOB UNIQUE, entry BLOB)")
        statement = "INSERT INTO spool VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET entry = excluded.entry"
        try:
            with self._file:
                self._file.executemany(statement, ((_key(*key), pickle.dumps(e)) for key, e in self._latest.items()))
        except sqlite3.OperationalError as error:
            cause = _("The temporary folder cannot take this import ({reason}). Make room, or set TMPDIR to another.")
            raise UserError(cause.format(reason=error)) from error
        self._latest, self._weight = {}, 0
        return self._file


def in_batches(entries: Iterable[Entry]) -> Iterator[list[Dialogue]]:
    """Each of a size that takes a moment to store."""
    total = 0

    def number(entry: Entry) -> int:
        nonlocal total
        total += entry.size + _OVERHEAD * (1 + len(entry.dialogue.summaries))
        return total // _BATCH

    return ([entry.dialogue for entry in batch] for _number, batch in groupby(entries, number))


def _key(split: str, name: str) -> bytes:
    return repr((split, name)).encode()
