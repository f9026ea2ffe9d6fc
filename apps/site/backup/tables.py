"""Reads and replaces the whole database, at whichever schema it has."""

import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from django.apps import apps
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.models import AutoField, Model

from apps.core import sql
from apps.site.backup.contents import Migration

BATCH = 200


def models_at(loader: MigrationLoader, migrations: Collection[Migration]) -> dict[str, type[Model]]:
    """By table, as they were after those migrations."""
    found = loader.project_state(list(migrations)).apps.get_models(include_auto_created=True)
    return {model._meta.db_table: model for model in found if model._meta.managed and not model._meta.proxy}


def columns_of(model: Any) -> list[str]:
    return [field.column for field in model._meta.local_concrete_fields if not field.generated]


def own_tables() -> list[str]:
    """Also those of a newer version, which no model here describes."""
    prefixes = ("django_", *(f"{app.label}_" for app in apps.get_app_configs()))
    return [name for name in connection.introspection.table_names() if name.startswith(prefixes)]


@contextmanager
def snapshot() -> Iterator[None]:
    """Every read in it sees the same moment, and nobody waits for it. On SQLite, `atomic` would stop all writers."""
    if connection.vendor == "sqlite":
        sql.rows("BEGIN DEFERRED")
        try:
            yield
        finally:
            connection.connection.rollback()
    else:
        with transaction.atomic():
            sql.rows("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield


def batches(model: Any) -> Iterator[list[tuple]]:
    quote = connection.ops.quote_name
    names = ", ".join(map(quote, columns_of(model)))
    with connection.chunked_cursor() as cursor:
        cursor.execute(f"SELECT {names} FROM {quote(model._meta.db_table)} ORDER BY {quote(model._meta.pk.column)}")
        while rows := cursor.fetchmany(BATCH):
            yield rows


def last_id(model: Any) -> int:
    if not isinstance(model._meta.pk, AutoField):
        return 0
    statement = (
        "SELECT MAX(seq) FROM sqlite_sequence WHERE name = %s"
        if connection.vendor == "sqlite"
        else "SELECT pg_sequence_last_value(pg_get_serial_sequence(%s, 'id'))"
    )
    return sql.column(statement, model._meta.db_table)[0] or 0


def set_last_id(table: str, last: int) -> None:
    if connection.vendor == "sqlite":
        sql.rows("DELETE FROM sqlite_sequence WHERE name = %s", table)
        sql.rows("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", table, last)
    else:
        sql.rows("SELECT setval(pg_get_serial_sequence(%s, 'id'), %s)", table, last)


def migrate(only: Collection[Migration] | None = None) -> None:
    def settle(action: str, *arguments: object) -> None:
        # They share one transaction, and PostgreSQL alters no table whose deferred checks are still to come.
        if action == "apply_start" and connection.vendor == "postgresql":
            connection.check_constraints()

    executor = MigrationExecutor(connection, settle)
    newest = executor.loader.graph.leaf_nodes()
    plan = executor.migration_plan(newest)
    executor.migrate(newest, [step for step in plan if only is None or (step[0].app_label, step[0].name) in only])


@contextmanager
def replaced() -> Iterator[None]:
    """In it, the connection is to an empty database. That takes the old one's place only if all goes well."""
    with _new_file() if connection.vendor == "sqlite" else _new_tables():
        yield


@contextmanager
def _new_file() -> Iterator[None]:
    """The old file is not opened, as it may be the damage that is being put right."""
    usual = Path(connection.settings_dict["NAME"])
    folder = usual.with_name(f".restoring-{usual.name}")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(mode=0o700)
    (new := folder / usual.name).touch(mode=0o600)
    connection.close()
    connection.settings_dict["NAME"] = new
    try:
        yield
        sql.rows("PRAGMA journal_mode=DELETE")  # Empties the journal into the file. Closing would hide a failure.
        connection.close()
        for journal in ("-wal", "-shm"):
            Path(f"{usual}{journal}").unlink(missing_ok=True)
        new.replace(usual)
    finally:
        connection.close()
        connection.settings_dict["NAME"] = usual
        shutil.rmtree(folder)


@contextmanager
def _new_tables() -> Iterator[None]:
    with transaction.atomic():
        if names := ", ".join(map(connection.ops.quote_name, own_tables())):
            sql.rows(f"DROP TABLE {names} CASCADE")
        yield
        sql.rows(f"ANALYZE {', '.join(map(connection.ops.quote_name, own_tables()))}")
