"""Names of people and places, found by their capitals."""

from collections.abc import Iterator, Sequence

from secondread.entities.words import Word, conventions

_OPENERS = frozenset(".:;!?(/–—-\n…")
_SHORTEST_IN_CAPITALS = 6


def find_names(words: Sequence[Word], language: str) -> Iterator[int]:
    """The places of words that have a capital which their position does not explain.

    A short word in capitals is taken for an abbreviation, unless it follows a title. Only French and English are read:
    other languages give capitals to other words.
    """
    titles = conventions(language).get("titles", ())
    for place, word in enumerate(words if titles else ()):
        if not place or not word.written[0].isupper() or len(word.written) < 3 or word.plain in titles:
            continue
        before = words[place - 2] if place > 1 and words[place - 1].plain == "." else words[place - 1]
        titled = before.plain in titles and (before.written[0].isupper() or before is words[place - 1])
        shaped = word.written.istitle() or (word.written.isupper() and len(word.written) >= _SHORTEST_IN_CAPITALS)
        if titled or (shaped and words[place - 1].plain not in _OPENERS):
            yield place
