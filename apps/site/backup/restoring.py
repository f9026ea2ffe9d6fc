"""Puts a backup in an installation's place. All of it is read, loaded and migrated before anything is replaced."""

import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper
from itertools import islice
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from django.conf import settings
from django.db import DatabaseError, DataError, IntegrityError, connection, transaction
from django.db.migrations.loader import MigrationLoader

from apps.core import audit, home, room, sql
from apps.corpus import arrivals
from apps.pipeline import workers
from apps.pipeline.models import Worker
from apps.site.backup import contents, tables
from apps.site.backup.contents import FOLDERS, KEY, Manifest, Table
from secondread.errors import UserError, located, validated

_STAGE = ".restoring"
_BOOKKEEPING = ("django_", "auth_permission", "pipeline_worker")
_OTHERS = """
    SELECT 1 FROM pg_stat_activity
    WHERE datname = current_database() AND application_name = 'secondread' AND pid <> pg_backend_pid()
"""


class _Damaged(Exception):
    pass


def restore(path: Path, *, replace: bool) -> Manifest:
    contents.check_outside(path)
    with _opened(path) as archive:
        loader = MigrationLoader(None)
        manifest = _manifest(archive, loader, str(path))
        home.create_home()
        _check_alone()
        if not replace and _holds_data():
            raise UserError(
                f"The installation in {settings.DATA_HOME} already holds data, so nothing was restored. Use a new "
                "data folder and an empty database, or add --replace to delete that data."
            )
        with _files_replaced(archive, manifest), tables.replaced():
            _load(archive, manifest, loader)
            tables.migrate()
            # The backup's workers may well be alive, but they serve the installation that it was made from.
            Worker.objects.all().delete()
            workers.requeue_orphans()
            audit.record(audit.Action.CHANGED, f"restored the backup of {manifest.made_at:%Y-%m-%d %H:%M} UTC")
    arrivals.clear_abandoned()  # An import that was under way.
    return manifest


@contextmanager
def _opened(path: Path) -> Iterator[ZipFile]:
    try:
        archive = ZipFile(path)
    except (BadZipFile, NotImplementedError, ValueError) as error:
        raise located("is not a Second Read backup, or has been cut short.", str(path)) from error
    except OSError as error:
        raise located(f"cannot be read ({error.strerror}).", str(path)) from error
    try:
        with archive:
            yield archive
    except (_Damaged, BadZipFile, zlib.error, EOFError, UnicodeDecodeError) as error:
        raise located(f"is damaged ({error}). Nothing was changed.", str(path)) from error
    except (DataError, IntegrityError) as error:
        cause = str(error).splitlines()[0]
        raise located(f"holds data that the database refuses ({cause}). Nothing was changed.", str(path)) from error
    except OSError as error:
        if room.ran_out(error):
            raise
        raise located(f"cannot be used ({error.strerror}).", str(error.filename or path)) from error


def _manifest(archive: ZipFile, loader: MigrationLoader, name: str) -> Manifest:
    if any(member.compress_type not in (0, 8) or member.flag_bits & 0x61 for member in archive.infolist()):
        raise _Damaged("a part of it is encrypted, or packed in an unknown way")
    if (found := contents.raw_manifest(archive)) is None:
        raise located("is not a Second Read backup.", name)
    manifest = validated(Manifest, found, name) if found.get("format") == contents.FORMAT else None
    if manifest is None or set(manifest.migrations) - set(loader.graph.nodes):
        raise located(f"is from a newer version of Second Read ({found.get('version')}). Upgrade this one first.", name)
    parts = {f"tables/{table}.jsonl" for table in manifest.tables} | {f"files/{f}" for f in (KEY, *manifest.files)}
    if missing := parts - set(archive.namelist()):
        raise _Damaged(f"{min(missing)} is missing")
    return manifest


def _check_alone() -> None:
    """A running process would go on with the old key, and with what it remembers of the old studies."""
    if not home.claim() or (connection.vendor == "postgresql" and sql.rows(_OTHERS)):
        raise UserError("This installation is in use. Stop its server and its workers, then restore.")


def _holds_data() -> bool:
    try:
        names = [name for name in tables.own_tables() if not name.startswith(_BOOKKEEPING)]
        filled = any(sql.rows(f"SELECT 1 FROM {connection.ops.quote_name(name)} LIMIT 1") for name in names)
    except DatabaseError:  # What cannot be read may yet be saved.
        return True
    return filled or bool(contents.stored_files())


def _load(archive: ZipFile, manifest: Manifest, loader: MigrationLoader) -> None:
    tables.migrate(only=manifest.migrations)
    models = tables.models_at(loader, manifest.migrations)
    expected = {name: set(tables.columns_of(model)) for name, model in models.items()}
    if expected != {name: set(table.columns) for name, table in manifest.tables.items()}:
        raise _Damaged("its tables are not those of its version")
    with transaction.atomic():  # Foreign keys are checked at its end, so tables can come in any order.
        for name, table in manifest.tables.items():
            count = sum(sql.insert(models[name], table.columns, rows) for rows in _batches(archive, name, table))
            if count != table.rows:
                raise _Damaged(f"{name} has {count:,} rows of {table.rows:,}")
            if table.last_id:
                tables.set_last_id(name, table.last_id)


def _batches(archive: ZipFile, name: str, table: Table) -> Iterator[list[Any]]:
    with TextIOWrapper(archive.open(f"tables/{name}.jsonl"), encoding="utf-8", newline="\n") as lines:
        try:
            while rows := [contents.decode_row(line) for line in islice(lines, tables.BATCH)]:
                if any(len(row) != len(table.columns) for row in rows):
                    raise _Damaged(f"{name} has a broken row")
                yield rows
        except (ValueError, KeyError, TypeError) as error:
            raise _Damaged(f"{name} has a broken row") from error


@contextmanager
def _files_replaced(archive: ZipFile, manifest: Manifest) -> Iterator[None]:
    """Each folder has a stage of its own, as it may be on another disk. Moving up from there needs no room."""
    root = settings.DATA_HOME
    stages = [root / _STAGE, *(root / folder / _STAGE for folder in FOLDERS)]
    try:
        for stage in stages:
            shutil.rmtree(stage, ignore_errors=True)
            stage.parent.mkdir(mode=0o700, exist_ok=True)
            stage.mkdir(mode=0o700)
        for name in manifest.files:
            folder, _, rest = name.partition("/")
            _extract(archive, name, root / folder / _STAGE / rest if rest else root / _STAGE / name)
        os.sync()
        yield
        (root / _STAGE / KEY).replace(root / KEY)
        for stage in stages[1:]:
            for old in set(stage.parent.iterdir()) - {stage}:
                shutil.rmtree(old) if old.is_dir() and not old.is_symlink() else old.unlink()
            for new in list(stage.iterdir()):
                new.rename(stage.parent / new.name)
        for cache in root.glob("replies.sqlite3*"):  # It quotes the dialogues that have just been replaced.
            cache.unlink()
        os.sync()
    finally:
        for stage in stages:
            shutil.rmtree(stage, ignore_errors=True)


def _extract(archive: ZipFile, name: str, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(mode=0o600)
    with archive.open(f"files/{name}") as member, path.open("wb") as file:
        shutil.copyfileobj(member, file)
