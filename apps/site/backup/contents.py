"""What a backup holds. It is a zip of `manifest.json`, `tables/NAME.jsonl` and `files/PATH`."""

import json
import re
from datetime import UTC, datetime
from pathlib import Path
from typing import Annotated, Any, Literal
from zipfile import ZipFile

from django.conf import settings
from pydantic import AfterValidator, BaseModel

from secondread.errors import located

MANIFEST = "manifest.json"
PROGRAM = "secondread"
FORMAT = 1
KEY = "secret-key"
FOLDERS = ("adapters", "recordings", "uploads")
"""With the key and the database, they are all that cannot be made again."""

Migration = tuple[str, str]


def _in_home(path: str) -> str:
    if not re.fullmatch(rf"{KEY}|({'|'.join(FOLDERS)})(?!/\.)(/(?!\.\.?(/|$))[^/\0]+)+", path):
        raise ValueError("it is not a path in the data folder")
    return path


class Table(BaseModel):
    columns: list[str]
    rows: int = 0
    last_id: int = 0
    """Its row may be gone, but links and logs still hold the number, so it is not given out again."""


class Manifest(BaseModel):
    program: Literal["secondread"] = "secondread"
    format: int = FORMAT
    version: str
    made_at: datetime
    migrations: list[Migration]
    tables: dict[str, Table]
    files: list[Annotated[str, AfterValidator(_in_home)]]

    def counts(self) -> dict[str, int]:
        named = {"corpora": "corpus_corpus", "documents": "corpus_document", "studies": "annotation_study"}
        rows = {name: table.rows for name, table in self.tables.items()}
        return {key: rows.get(name, 0) for key, name in named.items()} | {
            "rows": sum(rows.values()),
            "files": len(self.files),
        }

    def __str__(self) -> str:
        return ", ".join(f"{key}: {count:,}" for key, count in self.counts().items())


def raw_manifest(archive: ZipFile) -> dict[str, Any] | None:
    """None if another program made the zip."""
    try:
        found = json.loads(archive.read(MANIFEST))
    except (KeyError, ValueError):
        return None
    return found if isinstance(found, dict) and found.get("program") == PROGRAM else None


def _plain(value: object) -> object:
    if isinstance(value, bytes):
        return {"hex": value.hex()}
    if isinstance(value, datetime) and value.tzinfo:  # As SQLite holds it. PostgreSQL's connections are in UTC too.
        value = value.astimezone(UTC).replace(tzinfo=None)
    return str(value)


# A row is a list. A JSON column stays the text that it is, so the only objects are those that stand for bytes.
encode_row = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":"), default=_plain).encode
decode_row = json.JSONDecoder(object_hook=lambda value: bytes.fromhex(value["hex"])).decode


def stored_files() -> list[str]:
    """Without what is still being written: trainings' checkpoints in hidden folders, and loose files in `uploads`."""
    home = settings.DATA_HOME
    patterns = ("adapters/[!.]*/**/*", "recordings/[!.]*", "uploads/[!.]*/**/*")
    return sorted(path.relative_to(home).as_posix() for each in patterns for path in home.glob(each) if path.is_file())


def check_outside(path: Path) -> None:
    if any(path.resolve().is_relative_to((settings.DATA_HOME / folder).resolve()) for folder in FOLDERS):
        raise located("is among the files that a restore replaces. Keep backups elsewhere.", str(path))
