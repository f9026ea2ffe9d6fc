"""Which language a dialogue is in. Presets depend on it, and most files do not say."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import islice
from typing import Any

from secondread.errors import UserError
from secondread.language import gettext as _
from secondread.language import gettext_noop
from secondread.text import fold

NAMES = {
    "ar": gettext_noop("Arabic"),
    "cs": gettext_noop("Czech"),
    "da": gettext_noop("Danish"),
    "de": gettext_noop("German"),
    "el": gettext_noop("Greek"),
    "en": gettext_noop("English"),
    "es": gettext_noop("Spanish"),
    "fa": gettext_noop("Persian"),
    "fi": gettext_noop("Finnish"),
    "fr": gettext_noop("French"),
    "he": gettext_noop("Hebrew"),
    "hi": gettext_noop("Hindi"),
    "hu": gettext_noop("Hungarian"),
    "id": gettext_noop("Indonesian"),
    "it": gettext_noop("Italian"),
    "ja": gettext_noop("Japanese"),
    "ko": gettext_noop("Korean"),
    "nl": gettext_noop("Dutch"),
    "pl": gettext_noop("Polish"),
    "pt": gettext_noop("Portuguese"),
    "ro": gettext_noop("Romanian"),
    "ru": gettext_noop("Russian"),
    "sv": gettext_noop("Swedish"),
    "th": gettext_noop("Thai"),
    "tr": gettext_noop("Turkish"),
    "uk": gettext_noop("Ukrainian"),
    "vi": gettext_noop("Vietnamese"),
    "zh": gettext_noop("Chinese"),
}
_CODES = {name.lower(): code for code, name in NAMES.items()} | {
    "francais": "fr", "fra": "fr", "fre": "fr", "anglais": "en", "eng": "en", "zho": "zh",
}  # fmt: skip
_SAMPLE = 200
_LONG = 4000
_SURE = 0.6


def language_code(value: str) -> str:
    """`fr` for `FR`, `fr-CA`, `French` or `français`."""
    word = re.split("[-_]", fold(value))[0]
    if word in _CODES or re.fullmatch("[a-z]{0,3}", word):
        return _CODES.get(word, word)
    raise UserError(_('"{name}" is not a language. Use a code such as en or fr.').format(name=value))


def language_name(code: str) -> str:
    return _(NAMES[code]) if code in NAMES else code


def detect(texts: Sequence[str], overall: str = "") -> list[str]:
    """A text too short to tell takes the `overall` language, by default that of these texts."""
    if not texts:
        return []
    classify, overall = _identifier().classify, overall or overall_language(texts, len(texts))
    guesses = (classify(_sample(text)) for text in texts)
    return [language if confidence >= _SURE else overall for language, confidence in guesses]


def overall_language(texts: Iterable[str], count: int) -> str:
    """That of so many texts as a whole or, failing that, English or French."""
    ranked = _identifier().rank(" ".join(map(_sample, islice(texts, 0, None, count // 50 + 1))))
    return next(language for language, confidence in ranked if confidence >= _SURE or language in ("en", "fr"))


def _sample(text: str) -> str:
    """A meeting opens with greetings and microphone checks, in any language. So a long text is sampled throughout."""
    step = max(_LONG, len(text) // 4 + 1)
    return " ".join(text[start : start + _SAMPLE] for start in range(0, len(text), step))


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages(list(NAMES))
    return identifier
