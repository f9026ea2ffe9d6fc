"""The language that the library speaks. It is English unless a caller says otherwise, as the app does for a request.

The names are gettext's own, so that its tools find the messages. The app's pages share the catalogue.
"""

import gettext as catalogues
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path

LANGUAGES = {"en": "English", "fr": "Français"}
LOCALE = Path(__file__).parent / "locale"

_spoken = ContextVar("language", default="en")
_FRENCH_FIGURES = str.maketrans({",": "\u202f", ".": ",", "%": "\u202f%"})


@contextmanager
def speaking(language: str) -> Iterator[None]:
    token = _spoken.set(language if language in LANGUAGES else "en")
    try:
        yield
    finally:
        _spoken.reset(token)


def spoken_language() -> str:
    return _spoken.get()


def gettext(message: str) -> str:
    return message and _catalogue(_spoken.get()).gettext(message)


def ngettext(one: str, many: str, number: int) -> str:
    return _catalogue(_spoken.get()).ngettext(one, many, number)


def pgettext(context: str, message: str) -> str:
    return _catalogue(_spoken.get()).pgettext(context, message)


def gettext_noop(message: str) -> str:
    """Marks a constant, which is translated where it is shown."""
    return message


def numeral(value: float, form: str = ",") -> str:
    """A number for people to read. Data in files and in JSON never goes through this."""
    text = format(value, form)
    return text.translate(_FRENCH_FIGURES) if _spoken.get() == "fr" else text


@cache
def _catalogue(language: str) -> catalogues.NullTranslations:
    return catalogues.translation("django", LOCALE, [language], fallback=language == "en")
