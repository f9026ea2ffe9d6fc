"""Model instances through statements that are written once. The ORM takes longer to build one than to run it.

It is for the rating loop. No signal is sent, and no `auto_now` applies.
"""

from collections.abc import Callable, Sequence
from functools import cache
from itertools import islice
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, connections
from django.db.models import Field, Model

from apps.core import sql

M = TypeVar("M", bound=Model)


def get(model: type[M], key: object, *, related: tuple[str, ...] = (), lock: bool = False) -> M | None:
    """By primary key. `related` is a chain of foreign keys, which come in the same query."""
    statement, steps = _select(model, related)
    for row in sql.rows(statement + " FOR UPDATE" * (lock and connection.features.has_select_for_update), key):
        values = iter(row)
        chain = [build(list(islice(values, size))) for size, build in steps]
        for name, instance, target in zip(related, chain, chain[1:], strict=False):
            instance._state.fields_cache[name] = target
        return chain[0]
    return None


def create(instance: M) -> M:
    statement, fields = _insert(type(instance))
    [instance.pk] = sql.column(statement, *_values(instance, fields))
    instance._state.adding, instance._state.db = False, DEFAULT_DB_ALIAS
    return instance


def update(instance: Model, **changes: object) -> None:
    vars(instance).update(changes)
    statement, fields = _update(type(instance), tuple(changes))
    sql.rows(statement, *_values(instance, fields), instance.pk)


def _values(instance: Model, fields: Sequence[Field]) -> list[Any]:
    database = connections[DEFAULT_DB_ALIAS]
    return [field.get_db_prep_save(getattr(instance, field.attname), database) for field in fields]


@cache
def _select(model: Any, related: tuple[str, ...]) -> tuple[str, list[tuple[int, Callable[[list], Any]]]]:
    models, source = [model], model._meta.db_table
    for name in related:
        key = models[-1]._meta.get_field(name)
        models.append(key.related_model)
        source += f" JOIN {key.related_model._meta.db_table} ON {_column(key)} = {_column(key.target_field)}"
    columns = ", ".join(_column(field) for each in models for field in each._meta.concrete_fields)
    statement = f"SELECT {columns} FROM {source} WHERE {_column(model._meta.pk)} = %s"
    return statement, [(len(each._meta.concrete_fields), _builder(each)) for each in models]


def _builder(model: Any) -> Callable[[list], Any]:
    columns = [field.cached_col for field in model._meta.concrete_fields]
    converters = [
        (place, column, convert)
        for place, column in enumerate(columns)
        for convert in connection.ops.get_db_converters(column) + column.get_db_converters(connection)
    ]

    def build(values: list) -> Any:
        database = connections[DEFAULT_DB_ALIAS]
        for place, column, convert in converters:
            values[place] = convert(values[place], column, database)
        return model.from_db(DEFAULT_DB_ALIAS, None, values)

    return build


@cache
def _insert(model: Any) -> tuple[str, list[Field]]:
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    names, marks = ", ".join(f'"{field.column}"' for field in fields), ", ".join(["%s"] * len(fields))
    return f"INSERT INTO {model._meta.db_table} ({names}) VALUES ({marks}) RETURNING id", fields


@cache
def _update(model: Any, names: tuple[str, ...]) -> tuple[str, list[Field]]:
    fields = [model._meta.get_field(name) for name in names]
    changes = ", ".join(f'"{field.column}" = %s' for field in fields)
    return f"UPDATE {model._meta.db_table} SET {changes} WHERE id = %s", fields


def _column(field: Any) -> str:
    return f'{field.model._meta.db_table}."{field.column}"'
