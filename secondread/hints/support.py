"""The turns that bear a sentence out, and how much of it none does."""

import math
from collections import defaultdict
from dataclasses import dataclass

from secondread.hints.call import Call
from secondread.hints.reading import CLINICAL, LIGHT, Reading, Term
from secondread.hints.stance import AFFIRMED
from secondread.hints.weighing import Signals

_MOST_TURNS = 3
_HINT_OF_LIGHT = 0.15


@dataclass(frozen=True)
class Support:
    turns: list[int]
    """Best first. A question comes with its answer."""
    found: list[Term]
    missing: list[Term]
    """Of the terms that need support."""


def find_support(sentence: Reading, call: Call) -> Support:
    """Takes the turn that says most of the sentence, then the one that says most of the rest."""
    found: list[Term] = []
    missing: list[Term] = []
    worth: defaultdict[int, dict[int, float]] = defaultdict(dict)
    for term in sentence.terms:
        pieces = [term] if call.mentions(term) else term.parts
        heard = [(piece, call.mentions(piece)) for piece in pieces]
        if term.weight > LIGHT:
            needed = [bool(mentions) for piece, mentions in heard if piece.weight > LIGHT]
            (found if needed and all(needed) else missing).append(term)
        for piece, mentions in heard:
            rarity = call.rarity(len({mention.turn for mention in mentions}) or 1)
            for mention in mentions:
                fit = (1 if mention.direct else 0.6) * (1 if mention.stance == piece.stance else 0.8)
                gain = (piece.weight or _HINT_OF_LIGHT) * rarity * fit
                worth[mention.turn][piece.first] = max(gain, worth[mention.turn].get(piece.first, 0))
    for quantity in sentence.quantities:
        for turn, reading in enumerate(call.readings if not quantity.implied else ()):
            if any(map(quantity.equals, reading.quantities)):
                worth[turn][quantity.first] = CLINICAL
    return Support(_with_exchanges(_cover(worth), call), found, missing)


def _cover(worth: dict[int, dict[int, float]]) -> list[int]:
    chosen: list[int] = []
    covered: set[int] = set()
    while worth and len(chosen) < _MOST_TURNS:
        gains = {turn: sum(v for term, v in worth[turn].items() if term not in covered) for turn in sorted(worth)}
        best = max(gains, key=gains.__getitem__)
        if gains[best] <= (0.25 if chosen else 0.1):
            break
        chosen.append(best)
        covered.update(worth[best])
    return chosen


def _with_exchanges(turns: list[int], call: Call) -> list[int]:
    return list(dict.fromkeys(each for turn in turns for each in call.exchange(turn)))


def gaps(sentence: Reading, support: Support, call: Call) -> Signals:
    """What a sentence lacks against what it has. A word that the lexicon does not know may well be a paraphrase."""
    found, missing = support.found, support.missing
    halved = [term for term in missing if any(call.mentions(part) for part in term.parts if part.weight > LIGHT)]
    stated = [term for term in found if any(_is_stated(piece, call) for piece in (term, *term.parts))]
    figures = [quantity for quantity in sentence.quantities if not quantity.implied]
    counts = {
        "missing_clinical": sum(term.weight == CLINICAL and term not in halved for term in missing),
        "missing_everyday": sum(term.weight < CLINICAL and term.is_listed for term in missing),
        "missing_in_part": len(halved),
        "found_clinical": sum(term.weight == CLINICAL for term in stated),
        "found_other": sum(term.weight < CLINICAL for term in stated),
        "found_light": sum(term.weight == LIGHT and bool(call.mentions(term)) for term in sentence.terms),
        "found_figures": sum(any(figure.equals(other) for _, other in call.quantities) for figure in figures),
    }
    share = len(missing) / max(len(missing) + len(found), 1)
    return {"missing_share": share} | {name: math.log1p(count) for name, count in counts.items()}


def _is_stated(term: Term, call: Call) -> bool:
    return any(mention.direct and mention.stance == term.stance for mention in call.mentions(term))


def only_supposed(term: Term, call: Call) -> bool:
    """ "Rappelez s'il vomit" is no ground for reporting that he vomited."""
    mentions = call.mentions(term) if (term.weight, term.stance) == (CLINICAL, AFFIRMED) else []
    supposed = all(call.readings[m.turn].stances[m.term.first].supposed and not m.term.asked for m in mentions)
    return supposed and any(mention.direct for mention in mentions)
