"""What a generator reads."""

import re

_WORDS_PER_TOKEN = 0.6
_WHOLE = {
    "en": (
        "Above is a meeting, or passages from one. Write its minutes as one paragraph of at most {words} words, in its "
        "own language and in the third person: what was discussed, what was decided, and who will do what. Add nothing "
        "that was not said."
    ),
    "fr": (
        "Le texte ci-dessus est une réunion, ou des passages d’une réunion. Rédigez-en le compte rendu en un "
        "paragraphe de {words} mots au plus, à la troisième personne : les sujets abordés, les décisions prises et qui "
        "fera quoi. N’ajoutez rien qui n’ait été dit."
    ),
}
# Asked for a part's minutes, a model tells how the meeting began and ended in each.
_PART = {
    "en": (
        "Above is an excerpt from a longer meeting. In at most {words} words, in its own language and in the third "
        "person, report the main points made in this excerpt, and anything decided. Start directly with the first "
        "point. Add nothing that was not said."
    ),
    "fr": (
        "Le texte ci-dessus est un extrait d’une réunion plus longue. En {words} mots au plus, à la troisième "
        "personne, rapportez les principaux points de cet extrait et ce qui y est décidé. Commencez directement par le "
        "premier point. N’ajoutez rien qui n’ait été dit."
    ),
}
_PREAMBLE = re.compile(r"\A[^.:\n]*\b(?:excerpt|extrait)\b[^.:\n]*:\s+(?=\S)")


def bare(text: str) -> str:
    """For an encoder–decoder, and for any model that has been trained."""
    return f"Summarize: {text}"


def instructed(text: str, language: str, tokens: int, *, part: bool) -> str:
    instructions = _PART if part else _WHOLE
    words = max(10, round(tokens * _WORDS_PER_TOKEN / 10) * 10)
    return f"{text}\n\n{instructions.get(language, instructions['en']).format(words=words)}"


def without_preamble(reply: str) -> str:
    """Such as "The main points of the excerpt are:", which makes no sense once the parts are merged."""
    return _PREAMBLE.sub("", reply)


def to_restore(text: str) -> str:
    return f"Restore: {text}"
