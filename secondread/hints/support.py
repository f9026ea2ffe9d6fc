"""The turns that bear a sentence out, and how much of it none does."""

from collections import defaultdict
from dataclasses import dataclass

from secondread.hints.call import Call
from secondread.hints.reading import CLINICAL, LIGHT, Reading, Term
from secondread.hints.stance import AFFIRMED, UNSURE

_MOST_TURNS = 3
_HINT_OF_LIGHT = 0.15
_CREDIT = 0.5
_LOOSE = 0.5
_DOUBTFUL = 0.65
_UNFOUNDED = 0.5


@dataclass(frozen=True)
class Support:
    turns: list[int]
    """Best first. A question comes with its answer."""
    found: list[Term]
    missing: list[Term]
    """Of the terms that need support."""
    doubt: float
    """The weight of what is missing, less a share of what is found."""


def find_support(sentence: Reading, call: Call) -> Support:
    """Takes the turn that says most of the sentence, then the one that says most of the rest."""
    found: list[Term] = []
    missing: list[Term] = []
    doubt = 0.0
    worth: defaultdict[int, dict[int, float]] = defaultdict(dict)
    for term in sentence.terms:
        pieces = [term] if call.mentions(term) else term.parts
        heard = [(piece, call.mentions(piece)) for piece in pieces]
        if term.weight > LIGHT:
            needed = [bool(mentions) for piece, mentions in heard if piece.weight > LIGHT]
            (found if needed and all(needed) else missing).append(term)
            plainly = any(m.direct and m.stance == piece.stance for piece, mentions in heard for m in mentions)
            doubt += term.weight * (_suspicion(term, sentence) if term in missing else -_CREDIT if plainly else 0)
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
    return Support(_with_exchanges(_cover(worth), call), found, missing, doubt)


def _suspicion(term: Term, sentence: Reading) -> float:
    """A writer rewords verbs and adjectives more freely than nouns, which an article or a preposition gives away."""
    before, lexicon = sentence.words[max(0, term.first - 1) : term.first], sentence.lexicon
    listed = term.parts or (sentence.words[term.first].stem,) in lexicon.means or term.weight == CLINICAL
    return 1 if listed or not before or before[0].plain in ",;:(" or lexicon.has_cue(before, "before_noun") else _LOOSE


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
    pairs = ((turn, call.answers.get(turn, call.questions.get(turn, turn))) for turn in turns)
    return list(dict.fromkeys(turn for pair in pairs for turn in pair))


def lacks_support(support: Support) -> bool:
    return support.doubt > (_DOUBTFUL if support.found else _UNFOUNDED)


def only_supposed(term: Term, call: Call) -> bool:
    """ "Rappelez s'il vomit" is no ground for reporting that he vomited."""
    mentions = call.mentions(term) if (term.weight, term.stance) == (CLINICAL, AFFIRMED) else []
    supposed = all(mention.term.stance == UNSURE and not mention.term.asked for mention in mentions)
    return supposed and any(mention.direct for mention in mentions)
