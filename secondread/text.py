"""The forms in which text is stored, compared and shown."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from secondread.language import gettext as _
from secondread.language import ngettext, numeral

_LINE_BREAK = re.compile("\r\n?|[\x0b\x0c\x85\u2028\u2029]")
_UNPRINTABLE = re.compile("\x1b\\[[0-9;]*m|[\x00-\x08\x0e-\x1f\x7f\ufeff\ud800-\udfff]")
_PLAIN = str.maketrans({"’": "'", "œ": "oe", "Œ": "oe", "æ": "ae", "Æ": "ae"})
_ACCENT = re.compile("[\u0300-\u036f]")
_TAG = r"(?:\w+:)?(?:think|thinking|thought|reasoning)"
_OPEN = rf"(?:<{_TAG}>|\[{_TAG}\]|◁{_TAG}▷|<\|begin_of_thought\|>|<\|channel\|>analysis|\AThinking\.\.\.)"
_CLOSE = rf"(?:</{_TAG}>|\[/{_TAG}\]|◁/{_TAG}▷|<\|end_of_thought\|>|final<\|message\|>|\.\.\.done thinking\.)"
# Some chat templates open the block themselves, so a reply may hold only the closing tag.
_REASONING = re.compile(rf"\A(?:(?!{_OPEN}).)*{_CLOSE}|{_OPEN}.*?(?:{_CLOSE}|\Z)", re.DOTALL | re.IGNORECASE)
_CONTROL = re.compile(r"<[|｜][\w▁]+[|｜]>|</?(?:s|pad|bos|eos|response|answer|(?:start|end)_of_turn)>", re.IGNORECASE)


def clean(text: str) -> str:
    """The stored form: NFC, LF line ends, no control characters or colour codes, trimmed."""
    if text.isascii() and text.replace("\n", "").isprintable():
        return text.strip()
    return unicodedata.normalize("NFC", _UNPRINTABLE.sub("", _LINE_BREAK.sub("\n", text))).strip()


def fold(text: str) -> str:
    """The form for searching and matching: case, accents and spacing do not count."""
    if not text.isascii():
        text = _ACCENT.sub("", unicodedata.normalize("NFKD", text)).translate(_PLAIN)
    return " ".join(text.casefold().split())


def without_reasoning(text: str) -> str:
    """A model's reply without its reasoning block or stray control tokens, either of which would give it away."""
    if any(mark in text for mark in ("<", "[", "◁", "hinking")):
        text = _CONTROL.sub("", _REASONING.sub("", text))
    return text.strip()


def counted(number: int, one: str, many: str = "") -> str:
    """In English only, for the command line."""
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def listed(names: Sequence[str], most: int | None = None) -> str:
    """As in "a, b and c", or "a, b and 4 more"."""
    if most and len(names) > most:
        return and_more(names, most)
    if len(names) < 2:
        return "".join(names)
    return _("{names} and {last}").format(names=", ".join(names[:-1]), last=names[-1])


def and_more(names: Sequence[str], most: int) -> str:
    """As in "a, b, c", or "a, b and 4 more"."""
    shown, more = ", ".join(names[:most]), len(names) - most
    if more <= 0:
        return shown
    return ngettext("{names} and {n} more", "{names} and {n} more", more).format(names=shown, n=numeral(more))


def in_pieces(lines: Iterable[str]) -> Iterator[str]:
    """Lines joined by the hundred, so that streaming them takes few writes."""
    stream = iter(lines)
    return iter(lambda: "".join(islice(stream, 200)), "")


def digest(*parts: object) -> str:
    """A stable fingerprint of JSON values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()
