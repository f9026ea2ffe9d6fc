"""Drugs by substance, so that a brand and its generic name are the same drug, however a transcriber spelt them."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files

from rapidfuzz import fuzz, process

from secondread.entities.words import Word
from secondread.text import fold

_ALIKE = 88
_SHORTEST_GUESS = 6
_SHORTEST_NEAR = 8
_SOUNDS = (
    ("ph", "f"),
    ("y", "i"),
    ("qu|c(?![eih])", "k"),
    ("c(?=[ei])|z", "s"),
    ("h", ""),
    (r"(.)\1", r"\1"),
    ("e?s?$", ""),
)


@dataclass(frozen=True)
class Drug:
    place: int
    """Which word it is."""
    substances: frozenset[str]
    """For a drug that is not listed, how its name sounds."""
    families: frozenset[str] = frozenset()

    def is_same(self, other: "Drug") -> bool:
        return bool(self.substances & other.substances)


def find_drugs(words: Sequence[Word]) -> list[Drug]:
    """Listed names, near spellings of them, and words that end as generic names do ("-azépam", "-mycin")."""
    return [Drug(place, *known) for place, word in enumerate(words) if (known := _identify(word.plain))]


def sounds_alike(one: str, other: str) -> bool:
    return fuzz.ratio(sound(one), sound(other)) >= _ALIKE - 8


@lru_cache(maxsize=2**16)
def sound(plain: str) -> str:
    """Without what spellings of one name differ by, in French and in English."""
    for pattern, replacement in _SOUNDS:
        plain = re.sub(pattern, replacement, plain)
    return plain


@lru_cache(maxsize=2**16)
def _identify(plain: str) -> tuple[frozenset[str], frozenset[str]] | None:
    names, sounds, endings, ordinary = _lexicon()
    if known := names.get(plain) or names.get(plain.removesuffix("s")):
        return known
    if len(plain) < _SHORTEST_GUESS or plain.endswith(ordinary) or plain.removesuffix("s").endswith(ordinary):
        return None
    heard = sound(plain)
    near = process.extractOne(heard, sounds.get(heard[:2], {}).keys(), scorer=fuzz.ratio, score_cutoff=_ALIKE)
    if near and (len(heard) >= _SHORTEST_NEAR or near[0] == heard):
        return sounds[heard[:2]][near[0]]
    return (frozenset([heard]), frozenset()) if endings.search(plain) else None


Known = dict[str, tuple[frozenset[str], frozenset[str]]]


@cache
def _lexicon() -> tuple[Known, dict[str, Known], re.Pattern[str], tuple[str, ...]]:
    listed = tomllib.loads(files(__package__).joinpath("data/drugs.toml").read_text("utf-8"))
    names: Known = {}
    for family, lines in listed["families"].items():
        for line in fold(lines).split(";"):
            for name in line.split():
                substances, families = names.get(name, (frozenset(), frozenset()))
                names[name] = substances | {line.split()[0]}, families | {family}
    sounds: dict[str, Known] = {}
    for name, known in names.items():
        sounds.setdefault(sound(name)[:2], {})[sound(name)] = known
    endings = re.compile(f"...(?:{'|'.join(listed['endings'].split())})e?s?$")
    return names, sounds, endings, tuple(listed["ordinary"].split())
