"""Holding a reply to a form, in each server's dialect, and reading one that was not held."""

import json
import re
from collections.abc import Sequence
from itertools import permutations
from math import perm
from typing import Any

import regex

from secondread.engines.endpoint.abilities import Dialect

_MOST_CHOICES = 250
JSON_TOKENS = 24
"""What the wrapping of a choice may take."""

_PIECE = re.compile(r"\[\^?(?:\\.|[^\\\]])+\]|\(\?:|\{\d+(?:,\d*)?\}|\\.|.", re.DOTALL)
_SETS = {r"\d": "0-9", r"\w": "a-zA-Z0-9_", r"\s": r" \t\r\n"}
_SEPARATOR = re.compile(r"(?:^|(?<=\s))\d+[.):]|\b(?:and|then|et|puis)\b|[\s,;>→.*`\"'\[\]()-]")


def one_of(choices: Sequence[str], dialect: Dialect) -> dict[str, Any]:
    if dialect == "structured_outputs":
        return {dialect: {"regex": "|".join(re.escape(choice).replace(r"\ ", " ") for choice in choices)}}
    if dialect == "grammar":
        return {dialect: "root ::= " + " | ".join(map(_quoted, choices))}
    if dialect == "json_schema":
        schema = {
            "type": "object",
            "properties": {"answer": {"type": "string", "enum": list(choices)}},
            "required": ["answer"],
            "additionalProperties": False,
        }
        return {"response_format": {"type": dialect, dialect: {"name": "answer", "strict": True, "schema": schema}}}
    return {}


def chosen(text: str) -> str:
    """A choice, out of the JSON that a schema wraps it in."""
    try:
        return str(json.loads(text)["answer"])
    except (ValueError, LookupError, TypeError):
        return text


def matching(pattern: str, dialect: Dialect) -> dict[str, Any]:
    """A JSON schema is no use here: it would have the model write its lines inside one escaped string."""
    if dialect == "structured_outputs":
        return {dialect: {"regex": pattern}}
    return {dialect: grammar(pattern)} if dialect == "grammar" else {}


def fits(text: str, pattern: str, *, unfinished: bool) -> bool:
    """Replies are trimmed, so a last line break is not required."""
    return any(regex.fullmatch(pattern, text + end, partial=unfinished) for end in ("", "\n"))


def grammar(pattern: str) -> str:
    """llama.cpp's GBNF for a regular expression made of text, sets, groups, alternatives and repeats.

    Each group is a rule of its own, as llama.cpp limits the product of nested repeats.
    """
    rules: list[str] = []
    open_groups: list[list[str]] = [[]]
    for piece in _PIECE.findall(pattern):
        if piece in ("(", "(?:"):
            open_groups.append([])
        elif piece == ")":
            rules.append(f"group{len(rules)} ::= {' '.join(open_groups.pop())}")
            open_groups[-1].append(f"group{len(rules) - 1}")
        elif piece not in ("^", "$"):
            open_groups[-1].append(_term(piece))
    return "\n".join([f"root ::= {' '.join(open_groups[0])}", *rules])


def _term(piece: str) -> str:
    if piece in ("|", "?", "*", "+") or (piece[0] == "{" and len(piece) > 1):
        return piece
    if piece == ".":
        return r"[^\n]"
    if piece[0] == "[":
        return re.sub(r"\\.", _in_set, piece)
    if piece[0] == "\\":
        return f"[{'^' if piece.isupper() else ''}{re.sub('..', _in_set, piece.lower())}]"
    return _quoted(piece)


def _in_set(escape: re.Match[str]) -> str:
    return _SETS.get(escape[0]) or (escape[0] if escape[0][1].isalpha() else f"\\u{ord(escape[0][1]):04x}")


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def next_places(placed: Sequence[str], labels: Sequence[str]) -> list[str]:
    """Every way to carry an order on, as far as a list of choices can go. Up to five labels take one step."""
    left = [label for label in labels if label not in placed]
    steps = max((n for n in range(1, len(left) + 1) if perm(len(left), n) <= _MOST_CHOICES), default=1)
    return [" ".join([*placed, *more]) for more in permutations(left, steps)]


def read_order(text: str, labels: Sequence[str]) -> list[str]:
    """As in "B, A, C", "Ranking: B > A > C" or a numbered list. Nothing, unless one order is plain and complete."""
    lines = text.splitlines()
    items = [item[1] for line in lines if (item := re.match(r"\W*(?:\d+[.)]\W*)?([A-Z]+)\**(?:[.):]|\s*$)", line))]
    readings = [_SEPARATOR.sub(" ", part.rpartition(":")[2]).split() for part in (text, *lines)]
    readings.append(list(text.strip()))
    orders = {tuple(words) for words in (items, *readings) if sorted(words) == sorted(labels)}
    return list(orders.pop()) if len(orders) == 1 else []


def read_option(text: str, options: Sequence[str]) -> int | None:
    """The longest option that the reply starts with as a whole word; one in another case only if there is none."""
    text = text.lstrip("*\"'`([ ")
    for flags in (re.NOFLAG, re.IGNORECASE):
        for option in sorted(options, key=len, reverse=True):
            # A lone letter that runs on into a sentence is the article, and "3.5" is not 3.
            ending = r"(?! *\w)" if len(option) == 1 and option.isascii() and option.isalpha() else r"(?!\w|[.,]\d)"
            if re.match(re.escape(option) + ending, text, flags):
                return options.index(option)
    return None
