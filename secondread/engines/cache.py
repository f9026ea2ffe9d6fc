"""Model replies on disk. A run that is repeated or resumed reads them instead of calling the model."""

import json
import sqlite3
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, astuple
from pathlib import Path

from secondread.engines.base import Draft, Reply, Request
from secondread.engines.endpoint import Endpoint
from secondread.engines.hub import ModelFiles
from secondread.scrubbing import scrub
from secondread.text import digest


def cache_key(model: ModelFiles | Endpoint, request: Request) -> str:
    # Engines round differently, so each has its own replies. Stored keys for transformers name no engine.
    engine = () if model.engine == "transformers" else (model.engine,)
    return digest(model.name, model.revision, type(request).__name__, astuple(request), *engine)


class ReplyCache:
    def __init__(self, path: Path | str = ":memory:", *, corpus: int | None = None) -> None:
        """New replies are filed under `corpus`, so that they can go when it does."""
        self._corpus = corpus
        self._db = sqlite3.connect(path, timeout=30, isolation_level=None)
        self._db.executescript(
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;"
            "CREATE TABLE IF NOT EXISTS reply (key TEXT PRIMARY KEY, body TEXT NOT NULL) WITHOUT ROWID"
        )
        with suppress(sqlite3.OperationalError):  # SQLite has no ADD COLUMN IF NOT EXISTS.
            self._db.execute("ALTER TABLE reply ADD COLUMN corpus INTEGER")

    def get(self, key: str) -> Reply | None:
        row = self._db.execute("SELECT body FROM reply WHERE key = ?", (key,)).fetchone()
        if row is None:
            return None
        fields = json.loads(row[0])
        drafts = tuple(Draft(*draft) for draft in fields.get("drafts", ()))
        lists = {key: tuple(value) for key, value in fields.items() if isinstance(value, list)}
        return Reply(**fields | lists | {"drafts": drafts})

    def put(self, key: str, reply: Reply) -> None:
        self._db.execute(
            "INSERT OR REPLACE INTO reply VALUES (?, ?, ?)", (key, json.dumps(asdict(reply)), self._corpus)
        )

    def keep_only(self, corpora: Iterable[int]) -> None:
        """Every other reply goes, also from the file's free space and its journal."""
        kept = json.dumps(list(corpora))
        self._db.execute(
            "DELETE FROM reply WHERE corpus IS NULL OR corpus NOT IN (SELECT value FROM json_each(?))", [kept]
        )
        scrub(self._db)

    def close(self) -> None:
        self._db.close()
