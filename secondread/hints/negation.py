"""Clauses that affirm what the call denies, or deny what it affirms.

A call often says a thing both ways, so each mention has a vote. It weighs more the more of the clause stands beside it.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby

from secondread.hints.call import Call, Mention
from secondread.hints.reading import CLINICAL, LIGHT, Reading, Term
from secondread.hints.records import Flag
from secondread.hints.stance import AFFIRMED, DENIED, UNSURE

_CONTEXT = 4.0
_REPEAT = 0.3
_LIGHT_VOTE = 0.3
_DENIAL_VOTE = 1.5
"""A denial is meant. A bare mention may be no claim at all."""
_MARGIN = 1.2
_LEAST = 0.55
_NEARBY = 3
_MOST_UNSHARED = 2
_SHORT_CLAUSE = 3

Votes = dict[tuple[int, int], float]
"""By turn and clause."""


def flipped(sentence: Reading, call: Call, *, advice: bool) -> Iterator[Flag]:
    """`advice` says what to do, which no answer about what was done can contradict."""
    for clause, grouped in groupby(sentence.terms, lambda term: term.clause):
        verdicts = (_contradiction(item, sentence, call, advice) for item in _items(list(grouped), sentence))
        if (turn := next((turn for turn in verdicts if turn is not None), None)) is not None:
            places = [at for at, found in enumerate(sentence.stances) if found.clause == clause]
            places = [at for at in places if sentence.words[at].plain[0].isalnum()]
            turns = list(dict.fromkeys([turn, call.answers.get(turn, turn)]))
            yield Flag("negation", *sentence.span(places[0], places[-1] + 1), turns)


def _items(terms: Sequence[Term], sentence: Reading) -> Iterator[list[Term]]:
    """In "pas de fièvre ni de toux", one may be right and the other wrong."""
    item: list[Term] = []
    for term in terms:
        between = sentence.words[item[-1].stop : term.first] if item else []
        if any(word.plain in ",(" for word in between) or sentence.lexicon.has_cue(between, "joiner"):
            yield item
            item = []
        item.append(term)
    yield item


def _contradiction(item: Sequence[Term], sentence: Reading, call: Call, advice: bool) -> int | None:
    """The turn that most clearly says the opposite, if the opposite wins the vote."""
    denied = [term for term in item if term.stance == DENIED]
    for term in _heads(denied, sentence) if denied else _claims(item, sentence):
        opposed, agreeing = _votes([term], item, call, -1, advice), _votes(denied or [term], item, call, 1, False)
        if _total(opposed) > max(_MARGIN * _total(agreeing), _LEAST):
            return max(opposed, key=opposed.__getitem__)[0]
    if denied and not _votes(denied, item, call, 1, False):
        heard = [mention for term in item if term.weight > LIGHT for mention in call.mentions(term)]
        if heard and not any(_may_be_denied(mention, call) for mention in heard):
            return heard[0].turn
    return None


def _heads(denied: Sequence[Term], sentence: Reading) -> list[Term]:
    """The one term that a denial is about: "pas vu de médecin" says nothing against there being one."""
    words, has_cue = sentence.words, sentence.lexicon.has_cue
    heads = [term for term in denied if not has_cue(words[term.first : term.stop], "empty")]
    predicate = [term for term in heads if not has_cue(words[term.stop : term.stop + 4], "copula")]
    return (predicate or heads)[:1]


def _claims(item: Sequence[Term], sentence: Reading) -> list[Term]:
    """None in "bouge peu", which a call may well put as "bouge pas"."""
    words = sentence.words[max(0, item[0].first - 1) : item[-1].stop + 1]
    # In a long clause, some ordinary word is bound to stand in a denial somewhere in the call.
    least = CLINICAL if sum(term.weight > LIGHT for term in item) > _SHORT_CLAUSE else LIGHT
    claims = [term for term in item if term.stance == AFFIRMED and term.weight >= least]
    return [] if sentence.lexicon.has_cue(words, "barely") else claims


def _may_be_denied(mention: Mention, call: Call) -> bool:
    term = mention.term
    near = call.readings[mention.turn].stances[max(0, term.first - _NEARBY) : term.stop + _NEARBY]
    return (term.asked and mention.stance == UNSURE) or any(stance.value == DENIED for stance in near)


def _votes(terms: Sequence[Term], item: Sequence[Term], call: Call, side: int, advice: bool) -> Votes:
    votes: Votes = {}
    for term in terms:
        for mention in call.mentions(term):
            counts = (mention.direct or side > 0 or (term.stance, term.weight) == (DENIED, CLINICAL)) and not (
                advice and mention.term.asked
            )
            if mention.stance == side * term.stance != UNSURE and counts:
                place = mention.turn, mention.term.clause
                votes[place] = max(votes.get(place, 0), _vote(term, mention, item, call))
    return votes


def _total(votes: Votes) -> float:
    return (1 - _REPEAT) * max(votes.values(), default=0) + _REPEAT * sum(votes.values())


def _vote(term: Term, mention: Mention, item: Sequence[Term], call: Call) -> float:
    said = call.readings[mention.turn].clause_senses[mention.term.clause]
    others = [other for other in item if other is not term and other.weight > LIGHT]
    shared = sum(other.weight for other in others if not said.isdisjoint(other.senses))
    if term.weight == LIGHT and not shared:
        return 0
    # "Pas de médecin traitant" says little about "le médecin du SAMU".
    beside = [other for other in others if other.stance == term.stance and said.isdisjoint(other.senses)]
    unshared = min(_MOST_UNSHARED, sum(other.weight for other in beside))
    vote = (term.weight or _LIGHT_VOTE) * _CONTEXT ** (shared - unshared / (1 if term.stance == DENIED else 2))
    return vote * (_DENIAL_VOTE if mention.term.stance == DENIED else 1) * (1 if mention.direct else 0.5)
