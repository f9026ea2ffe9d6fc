"""The words that ROUGE counts. On ASCII English they are rouge-score's, which drops every other letter."""

import sys
import unicodedata
from functools import cache, lru_cache
from typing import Any

import regex

# These scripts put no spaces between words, so each character counts as one.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}"
_WORD = regex.compile(rf"[{_UNSPACED}]|[[\p{{L}}\p{{M}}\p{{N}}]--[{_UNSPACED}]]+", regex.VERSION1)
_TYPED = str.maketrans(
    {"’": "'", "ʼ": "'", "œ": "oe", "Œ": "Oe", "\u2010": "-", "\u00ad": "", "\u200b": "", "\u2060": ""}
)


def as_typed(text: str) -> str:
    """Without what only a word processor changes: curly apostrophes, ligatures, no-break spaces, wide digits."""
    return unicodedata.normalize("NFKC", text).translate(_TYPED)


def words(text: str, language: str) -> list[str]:
    """Accents count, and an elided word stands alone: l’épaule is `l` and `épaule`. Only English is stemmed."""
    found = _WORD.findall(as_typed(text).lower())
    return [_stem(word) for word in found] if language == "en" else found


def load_stemmer_alone() -> None:
    """NLTK imports SciPy and scikit-learn if it can, which takes a second, for parts that ROUGE does not use.

    This is for a process's start: while it hides them no other thread may want them, and NLTK then stays without them.
    """
    hidden = {name: None for name in ("scipy.sparse", "scipy.stats", "sklearn") if name not in sys.modules}
    sys.modules.update(hidden)  # type: ignore[arg-type]
    try:
        _porter()
    finally:
        for name in hidden:
            del sys.modules[name]


@lru_cache(maxsize=100_000)
def _stem(word: str) -> str:
    return _porter().stem(word) if len(word) > 3 else word


@cache
def _porter() -> Any:
    # Published scores rest on NLTK's variant of the algorithm, which Snowball's does not reproduce.
    from nltk.stem.porter import PorterStemmer

    return PorterStemmer()
