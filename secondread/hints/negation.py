"""Clauses that affirm what the call denies, or deny what it affirms."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from secondread.hints.call import Call, Mention
from secondread.hints.reading import LIGHT, Reading, Term
from secondread.hints.records import Flag
from secondread.hints.stance import DENIED, UNSURE


def flipped(sentence: Reading, call: Call) -> Iterator[Flag]:
    for clause, grouped in groupby(sentence.terms, lambda term: term.clause):
        terms = list(grouped)
        for stance in {term.stance for term in terms} - {UNSURE}:
            own = [term for term in terms if term.stance == stance and term.weight > LIGHT]
            if (turn := _contradiction(own, terms, call)) is not None:
                places = [at for at, found in enumerate(sentence.stances) if found == (stance, clause)]
                places = [at for at in places if sentence.words[at].plain[0].isalnum()] or [own[0].first]
                turns = list(dict.fromkeys([turn, call.answers.get(turn, turn)]))
                yield Flag("negation", *sentence.span(places[0], places[-1] + 1), turns)


def _contradiction(own: Sequence[Term], clause: Sequence[Term], call: Call) -> int | None:
    """The turn that says the opposite, if it is a closer match for the clause than any that agrees."""
    best = {True: (0.0, 0), False: (0.0, 0)}
    for term in own:
        for mention in call.mentions(term):
            agrees = mention.stance == term.stance
            if mention.stance != UNSURE and (agrees or mention.direct):
                best[agrees] = max(best[agrees], (_closeness(term, mention, clause, call), mention.turn))
    return best[False][1] if best[False][0] > best[True][0] else None


def _closeness(term: Term, mention: Mention, clause: Sequence[Term], call: Call) -> float:
    near = [other for other in call.readings[mention.turn].every_term if other.clause == mention.term.clause]
    said = {sense for other in near for sense in (*other.senses, *other.implies)}
    return term.weight + sum(
        other.weight or 0.1 for other in clause if other is not term and not said.isdisjoint(other.senses)
    )
