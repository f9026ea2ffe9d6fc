"""The forms in which text is stored, compared and shown."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import islice

_LINE_BREAK = re.compile("\r\n?|[\x0b\x0c\x85\u2028\u2029]")
_UNPRINTABLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\ufeff\ud800-\udfff]")
_ACCENT = re.compile("[\u0300-\u036f]")
_TAG = r"(?:think|thinking|reasoning)"
# Some chat templates open the block themselves, so a reply may hold only the closing tag.
_REASONING = re.compile(rf"\A(?:(?!<{_TAG}>).)*</{_TAG}>|<{_TAG}>.*?(?:</{_TAG}>|\Z)", re.DOTALL | re.IGNORECASE)


def clean(text: str) -> str:
    """The stored form: NFC, LF line ends, no control characters or colour codes, trimmed."""
    if text.isascii() and text.replace("\n", "").isprintable():
        return text.strip()
    return unicodedata.normalize("NFC", _UNPRINTABLE.sub("", _LINE_BREAK.sub("\n", text))).strip()


def fold(text: str) -> str:
    """The form for searching and matching: case, accents and spacing do not count."""
    if not text.isascii():
        text = _ACCENT.sub("", unicodedata.normalize("NFKD", text)).replace("’", "'")
    return " ".join(text.casefold().split())


def without_reasoning(text: str) -> str:
    """A model's reply without its reasoning block."""
    return _REASONING.sub("", text).strip()


def in_pieces(lines: Iterable[str]) -> Iterator[str]:
    """Lines joined by the hundred, so that streaming them takes few writes."""
    stream = iter(lines)
    return iter(lambda: "".join(islice(stream, 200)), "")


def digest(*parts: object) -> str:
    """A stable fingerprint of JSON values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
