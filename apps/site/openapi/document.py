"""Has drf-spectacular walk the routes, and answers its questions about each from `operations`."""

import json
import re
from functools import cache
from importlib.metadata import version
from typing import Any

from drf_spectacular import extensions
from drf_spectacular.drainage import warn
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.openapi import AutoSchema
from drf_spectacular.plumbing import ResolvedComponent
from drf_spectacular.utils import OpenApiExample, OpenApiParameter, OpenApiResponse
from pydantic import TypeAdapter
from pydantic.json_schema import GenerateJsonSchema
from rest_framework import serializers

from apps.annotation.api.guard import LinkOrTokenAuthentication
from apps.annotation.api.rating import AnswerField
from apps.core.authentication import TokenAuthentication
from apps.core.web import download
from apps.site.openapi import inputs, shapes
from apps.site.openapi.operations import GROUPS, OPERATIONS, Operation

PREFIX = "/api/"
JSON, FORM = "application/json", "multipart/form-data"
_ANY_JSON = {"type": ["object", "array"]}
_ABOUT = (
    "Send `Authorization: Token YOUR_TOKEN`. Get a token on the account page, or from `secondread account --token`. "
    "The last part of a personal link also works as one, with that link's role in its own study.\n\n"
    "Bodies are JSON, except where there are files. A refusal is a 4xx with `detail`, or with a message for each bad "
    "field."
)


@cache
def document() -> dict[str, Any]:
    found = _Generator().get_schema(public=True)
    found["info"] = {"title": "Second Read", "version": version("secondread"), "description": _ABOUT}
    found["tags"] = [{"name": group} for group in GROUPS]
    return json.loads(json.dumps(found))  # Tuples and enums become what a client would read.


class _Generator(SchemaGenerator):
    def create_view(self, callback: Any, method: str, request: Any = None) -> Any:
        # As DEFAULT_SCHEMA_CLASS, it would be imported by every command that makes a link.
        view = super().create_view(callback, method, request)
        view.schema = _Route()
        return view


class _Route(AutoSchema):
    group: str
    own: Operation

    def is_excluded(self) -> bool:
        if (route := f"{self.method} {self.path.removeprefix(PREFIX)}") not in OPERATIONS:
            warn(f"{route} is missing from apps/site/openapi/operations.py")
            return True
        self.group, self.own = OPERATIONS[route]
        return False

    def get_operation_id(self) -> str:
        return self.own.name

    def get_summary(self) -> str:
        return self.own.summary

    def get_tags(self) -> list[str]:
        return [self.group]

    def get_description(self) -> str:  # type: ignore[override]
        whose = "the study's " if hasattr(self.view, "right") else ""
        return f"For {whose}{' or '.join(self._roles())}. {self.own.note}".strip()

    def get_extensions(self) -> dict[str, Any]:
        return {"x-roles": self._roles()}

    def get_auth(self) -> list[Any]:
        return super().get_auth() or [{}]

    def get_override_parameters(self) -> list[Any]:
        found = [
            OpenApiParameter(name, str, OpenApiParameter.PATH, enum=list(self.own.files) or None)
            for name in re.findall(r"<(\w+)>", self.path_regex)  # Those with no converter to give their type.
        ]
        paged = "results" in getattr(self.own.returns, "model_fields", ())
        for query in filter(None, [self.own.query, inputs.Paging if paged else None]):
            for name, schema in _json_schema(query)["properties"].items():
                said = schema.pop("description", "")
                if "anyOf" in schema:  # A query has no null: the parameter is just left out.
                    schema = schema["anyOf"][0]
                examples = [OpenApiExample("Example", self.own.example[name])] if name in self.own.example else []
                found.append(OpenApiParameter(name, schema, description=said, examples=examples))
        return found

    def get_request_serializer(self) -> Any:
        if (body := self.own.body) is None:
            return None
        return {self._body_type(): body if issubclass(body, serializers.Serializer) else self._component(body)}

    def get_examples(self) -> list[OpenApiExample]:
        example = OpenApiExample("Example", self.own.example, request_only=True, media_type=self._body_type())
        return [example] if self.own.body else []

    def get_operation(self, *args: Any, **kwargs: Any) -> Any:
        operation = super().get_operation(*args, **kwargs)
        if operation and self.own.body:  # The library takes one that is given by reference for optional.
            operation["requestBody"]["required"] = True
        return operation

    def get_response_serializers(self) -> Any:
        own = self.own
        found: dict[Any, Any] = {
            (own.status, media): OpenApiResponse(_ANY_JSON if media == JSON else bytes, "A file.")
            for media in map(_media_type, own.files)
        } or {own.status: OpenApiResponse(own.returns and self._component(own.returns), "Done.")}
        refusals: dict[Any, str] = {**own.refusals, "4XX": "Refused."}
        return found | {code: OpenApiResponse(self._component(shapes.Refusal), why) for code, why in refusals.items()}

    def _body_type(self) -> str:
        return FORM if "file" in getattr(self.own.body, "_declared_fields", ()) else JSON

    def _roles(self) -> list[str]:
        if right := getattr(self.view, "right", None):
            return [role.value for role in right.value]
        return ["any researcher" if self.view.authentication_classes else "anyone"]

    def _component(self, shape: type) -> dict[str, Any]:
        """The library's own support for pydantic would lose the fields that are read but not saved."""
        if shape is dict:
            return {"type": "object", "additionalProperties": True}
        schema = _json_schema(shape)
        for name, part in (schema.pop("$defs", {}) | {shape.__name__: schema}).items():
            component = ResolvedComponent(name, ResolvedComponent.SCHEMA, part, object=name)
            if component in self.registry and self.registry[component].schema != part:
                warn(f"two shapes are named {name}")
            self.registry.register_on_missing(component)
        return {"$ref": f"#/components/schemas/{shape.__name__}"}


class _Plain(GenerateJsonSchema):
    """Keeps fields in their order, with no titles that only repeat their names."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def sort(self, value: Any, parent_key: str | None = None) -> Any:
        return value


def _json_schema(shape: type) -> dict[str, Any]:
    return TypeAdapter(shape).json_schema(ref_template="#/components/schemas/{model}", schema_generator=_Plain)


def _media_type(file: str) -> str:
    return download(b"", name="", suffix=file.rpartition(".")[2])["Content-Type"].partition(";")[0]


class _Token(extensions.OpenApiAuthenticationExtension):
    target_class: Any = TokenAuthentication
    name = "token"
    about = "An account's API token. `Token` may stand in place of `Bearer`."

    def get_security_definition(self, auto_schema: AutoSchema) -> Any:
        return {"type": "http", "scheme": "bearer", "description": self.about}


class _LinkOrToken(_Token):
    target_class = LinkOrTokenAuthentication
    name = "link"
    about = "The last part of a personal link. It has that link's role, in its own study."

    def get_security_requirement(self, auto_schema: AutoSchema) -> Any:
        return [{_Token.name: []}, {self.name: []}]


class _Answer(extensions.OpenApiSerializerFieldExtension):
    target_class = AnswerField

    def map_serializer_field(self, auto_schema: AutoSchema, direction: Any) -> Any:
        one = [{"type": "string"}, {"type": "number"}]
        return {"anyOf": [*one, {"type": "array", "items": {"anyOf": one}}]}
