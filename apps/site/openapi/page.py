"""Lays the OpenAPI document out for the reference page, which thus says nothing that the document does not."""

import json
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from django.utils.html import escape, format_html, format_html_join
from django.utils.safestring import SafeString, mark_safe

from apps.site.openapi.document import FORM, PREFIX, document
from apps.site.openapi.operations import GROUPS, OPERATIONS

Schema = Mapping[str, Any]
_LIMITS = {
    "minimum": "at least",
    "exclusiveMinimum": "above",
    "maximum": "at most",
    "exclusiveMaximum": "below",
    "default": "default",
}
_NO_LIMIT = 10**9
"""A maximum this high only guards the database."""


@dataclass(frozen=True)
class Row:
    name: str
    type: SafeString
    mark: str
    about: SafeString
    limits: str


def context(address: str) -> dict[str, Any]:
    whole = document()
    groups = {group: [_operation(route, address) for route in routes] for group, routes in GROUPS.items()}
    schemas = whole["components"]["schemas"]
    nested = set(re.findall(r'"#/components/schemas/(\w+)"', json.dumps(schemas)))
    return {
        "version": whole["info"]["version"],
        "about": [_prose(paragraph) for paragraph in whole["info"]["description"].split("\n\n")],
        "groups": groups.items(),
        "shapes": [{"name": name} | _fields(schemas[name]) for name in sorted(nested) if "enum" not in schemas[name]],
    }


def _operation(route: str, address: str) -> dict[str, Any]:
    method, _, path = route.partition(" ")
    found = document()["paths"][PREFIX + path][method.lower()]
    [(status, success), *refusals] = found["responses"].items()
    [(media, body)] = found.get("requestBody", {}).get("content", {"": None}).items()
    content, own = success.get("content", {}), OPERATIONS[route][1]
    return {
        "id": found["operationId"],
        "method": method,
        "path": PREFIX + path,
        "summary": found["summary"],
        "about": _prose(found["description"]),
        "parameters": [
            _row(each["name"], each["schema"] | {"description": each.get("description", "")}, f"in the {each['in']}")
            for each in found.get("parameters", ())
        ],
        "media": media,
        "body": body and _fields(body["schema"], sent=True),
        "status": status,
        "files": list(content) if own.files else [],
        "response": _fields(next(iter(content.values()))["schema"]) if content else None,
        "refusals": [(code, refusal["description"]) for code, refusal in refusals if code.isdecimal()],
        "curl": _curl(method, address + PREFIX + path, media, own.example, own.files, public=found["security"] == [{}]),
    }


def _resolved(schema: Schema) -> Schema:
    return document()["components"]["schemas"][_name(schema)] if "$ref" in schema else schema


def _name(reference: Schema) -> str:
    return reference["$ref"].rpartition("/")[2]


def _fields(schema: Schema, *, sent: bool = False) -> dict[str, Any]:
    """Marks what is rare: in a request, the fields that must be there, and elsewhere those that may not be."""
    schema = _resolved(schema)
    needed, others = ("required", "") if sent else ("", "optional")
    rows = [
        _row(name, field, needed if name in schema.get("required", ()) else others)
        for name, field in schema.get("properties", {}).items()
    ]
    return {"about": _prose(schema.get("description", "")), "rows": rows}


def _row(name: str, schema: Schema, mark: str) -> Row:
    limits = [
        f"{words} {json.dumps(value)}"
        for key, words in _LIMITS.items()
        if (value := schema.get(key)) not in (None, "", [], {}) and not (key == "maximum" and value >= _NO_LIMIT)
    ]
    return Row(name, _type(schema), mark, _prose(schema.get("description", "")), ", ".join(limits))


def _type(schema: Schema) -> SafeString:
    if values := _resolved(schema).get("enum"):
        return format_html_join(", ", "<code>{}</code>", ([value] for value in values))
    if "$ref" in schema:
        return format_html('<a href="#shape-{0}">{0}</a>', _name(schema))
    if isinstance(kinds := schema.get("type"), list):
        return _type({"anyOf": [{**schema, "type": kind} for kind in kinds]})
    if "anyOf" in schema:
        return format_html_join(" | ", "{}", ([_type(each)] for each in schema["anyOf"]))
    if kinds == "array":
        return format_html("list of {}", _inner(schema["items"]))
    if isinstance(each := schema.get("additionalProperties"), dict) and each:
        return format_html("map of {}", _inner(each))
    return escape({"binary": "file", "date-time": "time"}.get(schema.get("format", ""), kinds or "anything"))


def _inner(schema: Schema) -> SafeString:
    return format_html("({})", _type(schema)) if "anyOf" in schema else _type(schema)


def _prose(text: str) -> SafeString:
    return mark_safe(re.sub("`([^`]+)`", r"<code>\1</code>", escape(text)))


def _curl(method: str, url: str, media: str, example: Mapping[str, Any], files: Sequence[str], *, public: bool) -> str:
    url = re.sub(r"{\w+_id}", "1", url).replace("{secret}", "SECRET").replace("{name}", files[0] if files else "NAME")
    if example and not media:
        url += f"?{urlencode(example)}"
    lines = [" ".join(["curl", *["-X", method] * (method != "GET"), *["-OJ"] * bool(files), shlex.quote(url)])]
    if not public:
        lines.append('-H "Authorization: Token $TOKEN"')
    if media == FORM:
        parts = (f"{name}=@{value[0]}" if name == "file" else f"{name}={value}" for name, value in example.items())
        lines.append(" ".join(f"-F {shlex.quote(part)}" for part in parts))
    elif media:
        lines += [f'-H "Content-Type: {media}"', f"-d {shlex.quote(json.dumps(example))}"]
    return " \\\n  ".join(lines)
