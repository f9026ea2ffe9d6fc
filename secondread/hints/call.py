"""What a call says, indexed by meaning. A question says what its answer makes of it."""

import math
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from rapidfuzz import fuzz, process

from secondread.entities.drugs import Drug
from secondread.entities.words import find_words
from secondread.hints.lexicon import lexicon_for
from secondread.hints.reading import LIGHT, Reading, Term
from secondread.hints.stance import AFFIRMED, DENIED, UNSURE
from secondread.records import Turn

_ANSWER_WITHIN = 7
_TURNS_TO_ANSWER = 3
_SAME_ROOT = 5


class Mention(NamedTuple):
    turn: int
    stance: int
    """Towards the meaning that it is filed under."""
    term: Term
    direct: bool
    """Whether it says that meaning, and does not only imply it."""


class Call:
    """A report is indexed in the same way, with a turn for each sentence, to look for what the call says."""

    def __init__(self, turns: Sequence[Turn], language: str, written: Sequence[Reading] | None = None) -> None:
        self.turns, self.language, self.lexicon = turns, language, lexicon_for(language)
        self.readings = written or [Reading(find_words(t["text"], language), language, spoken=True) for t in turns]
        self.answers: dict[int, int] = {}
        """For a turn that asks something, the turn that replies."""
        self._mentions: defaultdict[str, list[Mention]] = defaultdict(list)
        for place, reading in enumerate(self.readings):
            if not written:
                self._settle_questions(place)
            for term in reading.every_term:
                for sense, sign in term.senses.items():
                    self._mentions[sense].append(Mention(place, sign * term.stance, term, True))
                for sense in term.implies:
                    self._mentions[sense].append(Mention(place, max(term.stance, UNSURE), term, False))
        self.questions = {answer: question for question, answer in self.answers.items()}

    def mentions(self, term: Term) -> list[Mention]:
        """Of any of its senses. Their stance is turned to face the term's own words."""
        found = [
            mention._replace(stance=mention.stance * sign)
            for sense, sign in term.senses.items()
            for mention in self._mentions.get(sense, ())
        ]
        if found or term.parts:
            return found
        return [mention for stem in self._akin(next(iter(term.senses))) for mention in self._mentions[stem]]

    def of(self, sense: str) -> Sequence[Mention]:
        return self._mentions.get(sense, ())

    def rarity(self, turns: int) -> float:
        """From 1 for what one turn says, towards 0 for what all do."""
        return math.log(1 + len(self.turns) / turns) / math.log(1 + len(self.turns))

    @cached_property
    def drugs(self) -> list[tuple[int, Drug]]:
        return [(turn, drug) for turn, reading in enumerate(self.readings) for drug in reading.drugs.values()]

    @cached_property
    def vocabulary(self) -> set[str]:
        return {word.plain for reading in self.readings for word in reading.words}

    def _akin(self, stem: str) -> list[str]:
        """Stems of the same family, or the same one misspelt."""
        near = self._by_opening.get(stem[:3], []) if len(stem) >= _SAME_ROOT and stem.isalpha() else []
        alike = [found for found, _, _ in process.extract(stem, near, scorer=fuzz.ratio, score_cutoff=84)]
        return alike or [other for other in near if other.startswith(stem) or stem.startswith(other)]

    @cached_property
    def _by_opening(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for stem in self._mentions:
            if len(stem) >= _SAME_ROOT and stem.isalpha():
                found[stem[:3]].append(stem)
        return found

    def _settle_questions(self, place: int) -> None:
        reading = self.readings[place]
        marks = [at for at, word in enumerate(reading.words) if word.plain in (".", "?", "!")]
        bounds = list(zip([0, *(at + 1 for at in marks)], [*marks, len(reading.words)], strict=True))
        asked = [(first, stop) for first, stop in bounds if self._is_question(reading, first, stop)]
        later = range(place + 1, min(place + 1 + _TURNS_TO_ANSWER, len(self.turns)))
        speaker = self.turns[place]["speaker"]
        reply = next((at for at in later if not speaker or self.turns[at]["speaker"] != speaker), None)
        answer = self._answer(reply) if reply is not None else ""
        if reply is not None and (asked or answer in ("yes", "no", "yes_to_negative")):
            self.answers[place] = reply
        for first, stop in asked:
            if not self.lexicon.has_cue(reading.words[first:stop], "open_question") or answer == "no":
                terms = [term for term in reading.every_term if first <= term.first < stop]
                _settle(terms, answer if (first, stop) == asked[-1] or answer == "no" else "")

    def _is_question(self, reading: Reading, first: int, stop: int) -> bool:
        marked = stop < len(reading.words) and reading.words[stop].plain == "?"
        return marked or self.lexicon.has_cue(reading.words[first:stop], "asking")

    def _answer(self, turn: int) -> str:
        for first, _, roles in self.lexicon.cues_in(self.readings[turn].words[: _ANSWER_WITHIN + 3]):
            for answer in ("unsure", "no", "yes", "yes_to_negative"):
                if answer in roles and first < _ANSWER_WITHIN:
                    return answer
        return ""


def _settle(terms: Sequence[Term], answer: str) -> None:
    """Gives a question's terms the stance of its answer. In a run-on turn, that bears on the last clause only."""
    last = max((term.clause for term in terms if term.weight > LIGHT), default=0)
    for term in terms:
        if answer == "yes" or term.stance == UNSURE:
            continue
        if term.clause < last:
            term.stance = UNSURE if answer != "yes_to_negative" else term.stance
        else:
            term.stance = {"no": DENIED, "yes_to_negative": AFFIRMED}.get(answer, UNSURE)
