"""Which language a dialogue is in. Presets depend on it, and most files do not say."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any

from secondread.errors import UserError
from secondread.text import fold

NAMES = {
    "ar": "Arabic", "cs": "Czech", "da": "Danish", "de": "German", "el": "Greek", "en": "English", "es": "Spanish",
    "fa": "Persian", "fi": "Finnish", "fr": "French", "he": "Hebrew", "hi": "Hindi", "hu": "Hungarian",
    "id": "Indonesian", "it": "Italian", "ja": "Japanese", "ko": "Korean", "nl": "Dutch", "pl": "Polish",
    "pt": "Portuguese", "ro": "Romanian", "ru": "Russian", "sv": "Swedish", "th": "Thai", "tr": "Turkish",
    "uk": "Ukrainian", "vi": "Vietnamese", "zh": "Chinese",
}  # fmt: skip
_CODES = {name.lower(): code for code, name in NAMES.items()} | {
    "francais": "fr", "fra": "fr", "fre": "fr", "anglais": "en", "eng": "en", "zho": "zh",
}  # fmt: skip
_SAMPLE = 200
_SURE = 0.6


def language_code(value: str) -> str:
    """`fr` for `FR`, `fr-CA`, `French` or `français`."""
    word = re.split("[-_]", fold(value))[0]
    if word in _CODES or re.fullmatch("[a-z]{0,3}", word):
        return _CODES.get(word, word)
    raise UserError(f'"{value}" is not a language. Use a code such as en or fr.')


def language_name(code: str) -> str:
    return NAMES.get(code, code)


def detect(texts: Sequence[str]) -> list[str]:
    """A text too short to tell takes the language of the texts as a whole or, failing that, English or French."""
    if not texts:
        return []
    classify = _identifier().classify
    ranked = _identifier().rank(" ".join(text[:_SAMPLE] for text in texts[:: len(texts) // 50 + 1]))
    overall = next(language for language, confidence in ranked if confidence >= _SURE or language in ("en", "fr"))
    guesses = (classify(text[:_SAMPLE]) for text in texts)
    return [language if confidence >= _SURE else overall for language, confidence in guesses]


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    identifier.set_languages(list(NAMES))
    return identifier
