from typing import Any

from django.db.backends.base.operations import BaseDatabaseOperations
from django.db.backends.postgresql import base, operations
from psycopg.types.numeric import NumericLoader
from psycopg.types.string import StrDumperUnknown

_INTEGERS = ("IntegerField", "PositiveIntegerField", "SmallIntegerField", "PositiveSmallIntegerField")


class _Text(StrDumperUnknown):
    """PostgreSQL's text cannot hold NUL, which a query string or a model's reply can. Offsets stay as they were."""

    def dump(self, obj: str) -> Any:
        return super().dump(obj.replace("\0", "\ufffd"))


class _Number(NumericLoader):
    """The SUM of a 64-bit column is a decimal here, and an integer in SQLite."""

    def load(self, data: Any) -> Any:
        number = super().load(data)
        return int(number) if number.as_tuple().exponent == 0 else number


class DatabaseOperations(operations.DatabaseOperations):
    compiler_module = "apps.core.postgresql.compiler"
    adapt_json_value = BaseDatabaseOperations.adapt_json_value

    def adapt_integerfield_value(self, value: Any, internal_type: str) -> Any:
        return value

    def integer_field_range(self, internal_type: Any) -> tuple[int, int]:
        return 0 if internal_type.startswith("Positive") else -(2**63), 2**63 - 1


class DatabaseWrapper(base.DatabaseWrapper):
    ops_class = DatabaseOperations
    # jsonb would sort the keys of objects, whose order is often that of a table's rows or of a file's columns.
    data_types = (
        base.DatabaseWrapper.data_types
        | {"JSONField": "text", "CharField": "varchar"}
        | dict.fromkeys(_INTEGERS, "bigint")
    )
    data_type_check_constraints = base.DatabaseWrapper.data_type_check_constraints | {
        "JSONField": "json_typeof(\"%(column)s\"::json) <> ''"
    }

    def get_new_connection(self, conn_params: Any) -> Any:
        connection = super().get_new_connection(conn_params)
        connection.adapters.register_dumper(str, _Text)
        connection.adapters.register_loader("numeric", _Number)
        return connection
