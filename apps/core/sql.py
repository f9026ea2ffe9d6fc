"""Plain SQL, for the rating loop and bulk inserts, where building a statement is most of what the ORM costs."""

from collections.abc import Sequence
from typing import Any

from django.db import connection
from django.db.models import Model


def rows(statement: str, *parameters: Any) -> list[tuple[Any, ...]]:
    """A statement must be valid in both SQLite and PostgreSQL."""
    with connection.cursor() as cursor:
        cursor.execute(statement, parameters)
        return cursor.fetchall() if cursor.description else []


def column(statement: str, *parameters: Any) -> list[Any]:
    return [row[0] for row in rows(statement, *parameters)]


def insert(model: type[Model], columns: Sequence[str], values: Sequence[Sequence[Any]]) -> int:
    """No defaults apply, and JSON goes in as text. Returns the number of rows."""
    names = ", ".join(map(connection.ops.quote_name, columns))
    with connection.cursor() as cursor:
        cursor.executemany(
            f"INSERT INTO {model._meta.db_table} ({names}) VALUES ({', '.join(['%s'] * len(columns))})", values
        )
    return len(values)
