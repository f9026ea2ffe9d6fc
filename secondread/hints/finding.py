"""Hints from words alone."""

from collections.abc import Iterator, Sequence

from secondread.entities.words import find_words
from secondread.hints.call import Call
from secondread.hints.negation import flipped
from secondread.hints.omissions import question_omissions, safety_omissions
from secondread.hints.particulars import unheard_drugs, unheard_names, unheard_numbers
from secondread.hints.reading import Reading
from secondread.hints.records import Case, Flag, Hints
from secondread.hints.support import Support, find_support, lacks_support
from secondread.review.sections import Span, is_placeholder

_INFERRED_SECTIONS = frozenset({"diagnosis", "assessment"})


def find_hints(case: Case) -> Hints:
    """Takes time in proportion to the call's length times the report's."""
    language = case.language.lower().replace("_", "-").partition("-")[0]
    call = Call(case.turns, language)
    spans = [(part.key, span) for part in case.parts for span in part.sentences]
    sentences = [Reading(find_words(case.report, language, *span), language, spoken=False) for _, span in spans]
    support: list[Sequence[int]] = []
    flags: list[Flag] = []
    for (key, span), sentence in zip(spans, sentences, strict=True):
        if is_placeholder(case.report[slice(*span)]):
            support.append([])
            continue
        found = find_support(sentence, call)
        inferred = key in _INFERRED_SECTIONS or call.lexicon.has_cue(sentence.words, "inference")
        support.append(found.turns)
        flags += sorted(_flags(sentence, span, found, call, inferred), key=lambda flag: flag.start)
    report = Call([{"speaker": "", "text": case.report[slice(*span)]} for _, span in spans], language, sentences)
    omissions = safety_omissions(call, report)
    return Hints(support, flags, omissions + question_omissions(case.questions, call, report, omissions))


def _flags(sentence: Reading, span: Span, support: Support, call: Call, inferred: bool) -> Iterator[Flag]:
    """They never overlap: the most precise one stands."""
    found = [*unheard_numbers(sentence, call, support.turns, inferred=inferred), *unheard_drugs(sentence, call)]
    found += unheard_names(sentence, call)
    if not inferred:
        found += flipped(sentence, call)
    if call.lexicon.grammar and lacks_support(support, inferred=inferred):
        found.append(Flag("unsupported", *span, support.turns))
    kept: list[Flag] = []
    for flag in found:
        if all(flag.end <= other.start or other.end <= flag.start for other in kept):
            kept.append(flag)
            yield flag
