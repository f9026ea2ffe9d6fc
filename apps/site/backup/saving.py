"""Makes a backup, while others go on writing. It migrates nothing, so it can precede an upgrade."""

import os
import shutil
import tempfile
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from django.conf import settings
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from apps.core import home
from apps.site.backup import contents, tables
from apps.site.backup.contents import Manifest, Table
from secondread.errors import UserError, located


def back_up(path: Path) -> Manifest:
    """The file appears only once it is whole and on disk. Until then, an earlier backup of that name stays."""
    if not (settings.DATA_HOME / contents.KEY).exists():
        raise UserError(f"There is no installation in {settings.DATA_HOME} to back up. Check SECONDREAD_HOME.")
    home.share()
    contents.check_outside(path)
    try:
        _check_replaceable(path)
        # mkstemp's file is its owner's alone.
        handle, partial = tempfile.mkstemp(prefix=f"{path.name}.", suffix=".partial", dir=path.resolve().parent)
        try:
            with os.fdopen(handle, "wb") as file:
                with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                    manifest = _write(archive)
                file.flush()
                os.fsync(file.fileno())
            Path(partial).replace(path.resolve())
            _sync(path.resolve().parent)
        finally:
            Path(partial).unlink(missing_ok=True)
    except OSError as error:
        raise located(f"cannot be written ({error.strerror}). No backup was made.", str(path)) from error
    return manifest


def _sync(folder: Path) -> None:
    handle = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(handle)
    finally:
        os.close(handle)


def _check_replaceable(path: Path) -> None:
    if not path.exists() or (path.is_file() and not path.stat().st_size):
        return
    with suppress(BadZipFile), ZipFile(path) as archive:
        if contents.raw_manifest(archive):
            return
    raise located("exists, and is not a backup. Choose another name.", str(path))


def _write(archive: ZipFile) -> Manifest:
    with tables.snapshot():
        loader = MigrationLoader(connection)
        # A file is written before its row, so the snapshot refers to none but these.
        files, made_at, applied = contents.stored_files(), timezone.now(), set(loader.applied_migrations)
        if not applied:
            raise UserError("The database is empty, so there is nothing to back up. Check DATABASE_URL.")
        if applied - set(loader.graph.nodes):
            raise UserError("The database is from a newer version of Second Read. Back it up with that version.")
        written = {name: _table(archive, model) for name, model in tables.models_at(loader, applied).items()}
    kept = [name for name in (contents.KEY, *files) if _file(archive, name)]
    manifest = Manifest(
        version=version("secondread"), made_at=made_at, migrations=sorted(applied), tables=written, files=kept
    )
    archive.writestr(contents.MANIFEST, manifest.model_dump_json())
    return manifest


def _table(archive: ZipFile, model: Any) -> Table:
    table = Table(columns=tables.columns_of(model), last_id=tables.last_id(model))
    with archive.open(f"tables/{model._meta.db_table}.jsonl", "w", force_zip64=True) as member:
        for rows in tables.batches(model):
            member.write("".join(f"{contents.encode_row(row)}\n" for row in rows).encode())
            table.rows += len(rows)
    return table


def _file(archive: ZipFile, name: str) -> bool:
    path = settings.DATA_HOME / name
    try:
        file = path.open("rb")
    except FileNotFoundError:
        if name.startswith("uploads/"):  # It has been imported since, and no row refers to it.
            return False
        raise UserError(f"{path} was deleted during the backup, so none was made. Run it again.") from None
    except OSError as error:
        raise located(f"cannot be read ({error.strerror}). No backup was made.", str(path)) from error
    with file, archive.open(f"files/{name}", "w", force_zip64=True) as member:
        shutil.copyfileobj(file, member)
    return True
