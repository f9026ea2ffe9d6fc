"""Puts a report's hints together."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from secondread.entities.words import find_words
from secondread.hints.call import Call
from secondread.hints.negation import flipped
from secondread.hints.omissions import safety_omissions
from secondread.hints.particulars import unheard_drugs, unheard_names, unheard_numbers
from secondread.hints.questions import question_omissions
from secondread.hints.reading import Reading
from secondread.hints.records import Case, Flag, Hints
from secondread.hints.support import Support, find_support, gaps, only_supposed
from secondread.hints.weighing import is_suspect
from secondread.review.sections import Span, is_placeholder

# Keys of the built-in templates. A study's own template gets the same treatment by using them.
_INFERRED = frozenset({"diagnosis", "assessment"})
_ADVICE = frozenset({"plan", "decision"})
_TREATMENT = "medication"


class Sentence(NamedTuple):
    section: str
    span: Span
    reading: Reading
    """Has no words for a placeholder."""

    @property
    def inferred(self) -> bool:
        reading = self.reading
        return self.section in _INFERRED or (not self.section and reading.lexicon.has_cue(reading.words, "inference"))

    @property
    def advice(self) -> bool:
        return self.section in _ADVICE


def find_hints(case: Case) -> Hints:
    """Takes time in proportion to the call's length times the report's."""
    language = case.language.lower().replace("_", "-").partition("-")[0]
    call = Call(case.turns, language)
    sentences = read_sentences(case, language)
    supports = [find_support(sentence.reading, call) for sentence in sentences]
    flags = [flag for pair in zip(sentences, supports, strict=True) for flag in _apart(_flags(*pair, call))]

    texts = (case.report[slice(*sentence.span)] for sentence in sentences)
    report = Call([{"speaker": "", "text": text} for text in texts], language, [s.reading for s in sentences])
    treated = None
    if any(part.key == _TREATMENT for part in case.parts):
        treated = any(sentence.reading.words for sentence in sentences if sentence.section == _TREATMENT)
    omissions = safety_omissions(call, report, treated=treated)
    omissions += question_omissions(case.questions, call, report, omissions)
    # A wrong age is one thing to check, though it also leaves the right one out.
    disputed = {turn for flag in flags if flag.kind == "number" for turn in flag.turns}
    omissions = [each for each in omissions if each.kind not in ("age", "duration") or each.turns[0] not in disputed]
    return Hints([support.turns for support in supports], flags, omissions)


def read_sentences(case: Case, language: str) -> list[Sentence]:
    return [_read(case.report, part.key, span, language) for part in case.parts for span in part.sentences]


def _read(report: str, section: str, span: Span, language: str) -> Sentence:
    words = [] if is_placeholder(report[slice(*span)]) else find_words(report, language, *span)
    return Sentence(section, span, Reading(words, language, spoken=False))


def _flags(sentence: Sentence, support: Support, call: Call) -> Iterator[Flag]:
    """The most precise first."""
    section, span, reading = sentence
    yield from unheard_numbers(reading, call, support.turns, inferred=sentence.inferred)
    yield from unheard_drugs(reading, call)
    if not call.lexicon.grammar:
        return
    # A diagnosis is the writer's own: the call need not name it, it may bear a name, and it is there to be ruled out.
    if not sentence.inferred:
        yield from unheard_names(reading, call, treatment=section == _TREATMENT)
        yield from flipped(reading, call, advice=sentence.advice)
        if support.missing and is_suspect("unsupported", gaps(reading, support, call)):
            yield Flag("unsupported", *span, support.turns)
        for term in support.found if not sentence.advice else ():
            if only_supposed(term, call):
                yield Flag("unsupported", *reading.span(term.first, term.stop), support.turns)
    # A side or a joint is neither paraphrase nor inference, however well the rest is supported.
    for term in support.missing:
        if not call.lexicon.topics["site"].isdisjoint(term.senses):
            yield Flag("unsupported", *reading.span(term.first, term.stop), support.turns)


def _apart(flags: Iterator[Flag]) -> Sequence[Flag]:
    """In the order of the text. Of two that overlap, the first one found stands."""
    kept: list[Flag] = []
    for flag in flags:
        if all(flag.end <= other.start or other.end <= flag.start for other in kept):
            kept.append(flag)
    return sorted(kept, key=lambda flag: flag.start)
