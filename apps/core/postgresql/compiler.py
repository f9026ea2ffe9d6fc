"""JSON is stored as text, so a lookup that reaches inside it reads it as jsonb first."""

from copy import copy
from typing import Any

from django.db.backends.postgresql import compiler
from django.db.models import Func
from django.db.models.fields.json import HasKeyLookup, KeyTransform


class _Jsonb(Func):
    template = r"replace(%(expressions)s, '\u0000', '\ufffd')::jsonb"  # It refuses NUL.


def _parsed(node: Any) -> Any:
    node = copy(node)
    source, *others = node.get_source_expressions()
    node.set_source_expressions([_parsed(source) if isinstance(source, KeyTransform) else _Jsonb(source), *others])
    return node


class _Parsing:
    def compile(self, node: Any) -> Any:
        inside = isinstance(node, KeyTransform) or (
            isinstance(node, HasKeyLookup) and not isinstance(node.lhs, KeyTransform)
        )
        return super().compile(_parsed(node) if inside else node)  # type: ignore[misc]


class SQLCompiler(_Parsing, compiler.SQLCompiler):
    pass


class SQLUpdateCompiler(_Parsing, compiler.SQLUpdateCompiler):
    pass


class SQLDeleteCompiler(_Parsing, compiler.SQLDeleteCompiler):
    pass


class SQLAggregateCompiler(_Parsing, compiler.SQLAggregateCompiler):
    pass


SQLInsertCompiler = compiler.SQLInsertCompiler
