"""Plain SQL, for the rating loop and bulk inserts, where building a statement is most of what the ORM costs."""

from collections.abc import Sequence
from typing import Any

from django.db import connection
from django.db.models import Func, IntegerField, Model, QuerySet, Subquery


def rows(statement: str, *parameters: Any) -> list[tuple[Any, ...]]:
    """A statement must be valid in both SQLite and PostgreSQL."""
    with connection.cursor() as cursor:
        cursor.execute(statement, parameters)
        return cursor.fetchall() if cursor.description else []


def column(statement: str, *parameters: Any) -> list[Any]:
    return [row[0] for row in rows(statement, *parameters)]


def lock(model: type[Model], key: int) -> None:
    """Until this transaction ends, others that lock the same row wait. On SQLite, all transactions do that anyway."""
    if connection.vendor == "postgresql":
        rows(f"SELECT 1 FROM {model._meta.db_table} WHERE id = %s FOR NO KEY UPDATE", key)


def reserve(model: type[Model], name: str) -> None:
    """As `lock`, for a row that may not exist yet. It goes before the check that there is none of that name."""
    if connection.vendor == "postgresql":
        rows("SELECT pg_advisory_xact_lock(hashtext(%s), hashtext(%s))", model._meta.db_table, name.casefold())


def counted(found: QuerySet[Any]) -> Subquery:
    """Their number, to annotate with. It reads an index, where `Count` would join the tables and group the result."""
    return Subquery(found.order_by().values(size=Func(template="COUNT(*)", output_field=IntegerField())))


def insert(model: type[Model], columns: Sequence[str], values: Sequence[Sequence[Any]]) -> int:
    """No defaults apply, and JSON goes in as text. Returns the number of rows."""
    names = ", ".join(map(connection.ops.quote_name, columns))
    into = f"{model._meta.db_table} ({names})"
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql" and len(values) > 1:
            with connection.wrap_database_errors, cursor.copy(f"COPY {into} FROM STDIN") as copy:
                for row in values:
                    copy.write_row(row)
        else:
            cursor.executemany(f"INSERT INTO {into} VALUES ({', '.join(['%s'] * len(columns))})", values)
    return len(values)
