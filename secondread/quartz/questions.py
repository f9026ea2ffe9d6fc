"""Question–answer pairs as models write them, and what makes two answers the same."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction

from secondread.records import Turn
from secondread.text import fold

_MARK = r"[\s*_#>-]*(?:\d+[.)]\s*)?[*_]*"
_PAIR = re.compile(
    rf"^{_MARK}Q(?:uestion)?\s*\d*[*_ ]*[:：][*_ ]*(?P<question>.+?)"
    rf"\s{_MARK}(?:A|R|Answer|Réponse)\s*\d*[*_ ]*[:：][*_ ]*(?P<answer>.+)$",
    re.IGNORECASE | re.MULTILINE,
)
_BARE_QUESTION = re.compile(r"(?:Q: *)?(\w[^\n?]{3,200}\?)")
# Models rephrase "not in the summary", in the prompt's language or in English.
_ABSENT = re.compile(
    r"(?:unanswerable|not included|not enough information|non precisee?s?|non mentionnee?s?)\b"
    r"|(?:unknown|n a|inconnue?)$"
    r"|(?:[^,]{0,60} )?not (?:explicitly )?(?:mentioned|specified|stated|provided|given)(?: in \w+)?$"
    r"|(?:text|summary|conversation) does(?: not|n t) (?:say|mention|specify|state|provide)"
    r"|(?:le (?:texte|compte rendu)|l appel) ne (?:le )?(?:dit|precise|mentionne) pas"
)
_ARTICLE = re.compile(r"\bthe |^an? (?=\w\w)")
_PIECE = re.compile(r"\w+|:")
_WORD = re.compile(r"[-+]?\d+(?:[.,/]\d+)*|\w+(?:[+-](?!\w))?|[<>%]")


@dataclass(frozen=True)
class Pair:
    question: str
    answer: str
    asker: str
    weight: Fraction = Fraction(1)
    """Its share in a mean reciprocal rank, against the other pairs'."""

    def expects(self, answer: str) -> bool:
        return answer_key(answer) == answer_key(self.answer)


def pairs_pattern(count: int) -> str:
    """The form that an asker's reply is held to. It may stop early: a short dialogue has few facts."""
    return rf"(Q: [^\n?？]{{4,160}}[?？]\n[AR]: [^\n]{{1,200}}\n\n?){{1,{count}}}"


def read_pairs(reply: str, asker: str, *, unfinished: bool = False) -> list[Pair]:
    """The pairs in a reply or, if it has none, its bare questions with empty answers."""
    if unfinished:
        reply = reply.rpartition("\n")[0]
    pairs = [Pair(m["question"].strip(" *_"), m["answer"].strip(" *_"), asker) for m in _PAIR.finditer(reply)]
    return pairs or [Pair(question, "", asker) for question in _BARE_QUESTION.findall(reply)]


def merge_pairs(pairs: Iterable[Pair], absent: str) -> list[Pair]:
    """Each question once, without those that the asker could not answer itself."""
    merged: dict[str, Pair] = {}
    for pair in pairs:
        if not is_absent(pair.answer, absent):
            merged.setdefault(answer_key(pair.question), pair)
    return list(merged.values())


def answer_key(answer: str) -> str:
    """Answers are identical if they differ only in case, accents, punctuation or an article. Signs count."""
    return _ARTICLE.sub("", " ".join(_WORD.findall(fold(answer))))


def says_nothing(summary: str) -> bool:
    """A responder would repeat a bare "None." as its answer to every question, and outrank summaries with content."""
    return answer_key(summary) in ("", "none", "nothing", "no", "aucun", "aucune", "rien", "neant", "non")


def is_transcript(summary: str, turns: Iterable[Turn]) -> bool:
    """Small models often copy the dialogue out, speakers and all. That would answer every question, and always win."""
    text = f" {' '.join(_PIECE.findall(fold(summary)))} "
    openings = [_PIECE.findall(fold(f"{turn['speaker']}: {turn['text']}")) for turn in turns if turn["speaker"]]
    return sum(f" {opening} " in text for opening in {" ".join(each[: each.index(":") + 4]) for each in openings}) > 1


def is_absent(answer: str, absent: str) -> bool:
    key = answer_key(answer)
    return key in ("", answer_key(absent)) or _ABSENT.match(key) is not None
