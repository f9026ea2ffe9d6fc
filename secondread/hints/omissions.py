"""What the call says and the report may lack: allergies, medication, the decision, the age and durations."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

from secondread.entities.quantities import Quantity
from secondread.hints.call import Call, Mention
from secondread.hints.particulars import turns_saying
from secondread.hints.reading import CLINICAL, LIGHT, Reading, Term
from secondread.hints.records import Omission
from secondread.hints.stance import AFFIRMED, DENIED, UNSURE

_MOST_OF_A_KIND = {"allergy": 5, "medication": 8, "decision": 2, "age": 2, "duration": 3}
_LIST_LINES = 4
_NEAR = 4
_MEDICAL_SHARE = 0.1
_MONTH = 2_629_800


def safety_omissions(call: Call, report: Call, *, treated: bool | None) -> list[Omission]:
    """The gravest first. All but allergies count only in a call about someone's health.

    `treated` is whether the report's section on treatment says anything, or None if it has no such section.
    """
    found = list(_allergies(call, report))
    if _is_medical(call):
        found += list(_medication(call, report)) or _unnamed_medication(call, report, treated)
        found += [*_decision(call, report), *_times(call, report)]
    kept: list[Omission] = []
    for omission in sorted(found, key=lambda omission: list(_MOST_OF_A_KIND).index(omission.kind)):
        room = sum(other.kind == omission.kind for other in kept) < _MOST_OF_A_KIND[omission.kind]
        if room and not any(omission.words.lower() in other.words.lower() for other in kept):
            kept.append(omission)
    return kept


def _is_medical(call: Call) -> bool:
    weights = [term.weight for reading in call.readings for term in reading.terms if term.weight > LIGHT]
    return weights.count(CLINICAL) > _MEDICAL_SHARE * len(weights)


def _quote(call: Call, turn: int, first: int, stop: int) -> str:
    start, end = call.readings[turn].span(first, stop)
    return " ".join(call.turns[turn]["text"][start:end].replace("\u200b", "").split())


def _allergies(call: Call, report: Call) -> Iterator[Omission]:
    for topic in call.lexicon.topics.get("allergy", ()):
        noted = [
            reading
            for mention in report.of(topic)
            if mention.stance != UNSURE
            for reading in report.readings[mention.turn : mention.turn + _reach(report.readings[mention.turn])]
        ]
        named = set().union(*(reading.senses for reading in noted))
        affirmed = [mention for mention in call.of(topic) if mention.stance == AFFIRMED]
        causes = [found for mention in call.of(topic) for found in _allergens(call, mention.turn, mention.term)]
        seen: set[str] = set()
        for turn, first, cause in causes:
            if named.isdisjoint(cause.senses) and seen.isdisjoint(cause.senses):
                seen.update(cause.senses)
                yield Omission("allergy", _quote(call, turn, first, cause.stop), call.exchange(turn))
        if affirmed and not causes and not noted:
            turn, term = affirmed[0].turn, affirmed[0].term
            yield Omission("allergy", _quote(call, turn, term.first, term.stop), call.exchange(turn))


def _reach(sentence: Reading) -> int:
    """ "Allergies :" goes on in the lines below."""
    return _LIST_LINES if sentence.words[-1].plain == ":" or len(sentence.words) == 1 else 1


def _allergens(call: Call, turn: int, allergy: Term) -> Iterator[tuple[int, int, Term]]:
    """What follows "allergique à", or answers a question on allergies: its turn, where to quote from, and itself."""
    named = [term for term in _candidates(call, turn, allergy.stop) if term.first - allergy.stop < _NEAR]
    reply = call.answers.get(turn)
    # Asked about "les antibiotiques", a caller names the one.
    answered = call.readings[reply].terms if allergy.asked and reply is not None else []
    narrowed = named and any(not named[0].senses.keys().isdisjoint(term.implies) for term in answered)
    if allergy.stance == AFFIRMED and named and named[0].clause == allergy.clause and not narrowed:
        yield turn, allergy.first, named[0]
        listed = _candidates(call, turn, named[0].stop)
        yield from ((turn, term.first, term) for term in listed if term.first in call.readings[turn].drugs)
    elif reply is not None and allergy.stance != DENIED:
        answer = call.readings[reply]
        terms = [] if not answer.senses.isdisjoint(allergy.senses) else _candidates(call, reply, 0)
        # An answer may name it with no yes: "aux arachides", "acariens".
        led = call.lexicon.has_cue(answer.words[:1], "before_noun") or any(term.first == 0 for term in terms)
        told = allergy.stance == AFFIRMED or (led and not allergy.doubted)
        others = [term for term in terms if term.first < 2 * _NEAR and told]
        drugs = [term for term in terms if term.first in answer.drugs]
        yield from ((reply, term.first, term) for term in drugs or others[:1])


def _candidates(call: Call, turn: int, first: int) -> list[Term]:
    """What could be an allergen from there on, until the talk turns to what the patient takes."""
    reading, reach = call.readings[turn], first + 3 * _NEAR
    turned = (at for at, _, roles in call.lexicon.cues_in(reading.words[first:reach]) if "taking" in roles)
    stop = first + next(turned, 3 * _NEAR)
    terms = [term for term in reading.terms if first <= term.first < stop and term.stance != DENIED]
    return [term for term in terms if term.weight > LIGHT and not _is_general(term, call)]


def _is_general(term: Term, call: Call) -> bool:
    """Such as "médicament", or "allergie" again."""
    return not {
        *call.lexicon.implies.get(("@any",), ()),
        *call.lexicon.topics["allergy"],
        *call.lexicon.topics["site"],
    }.isdisjoint(term.senses)


def _medication(call: Call, report: Call) -> Iterator[Omission]:
    seen: set[str] = set()
    # "Un anticoagulant" counts only where the call does not name it.
    named = {
        sense for reading in call.readings for t in reading.terms if t.first in reading.drugs for sense in t.implies
    }
    classes = call.lexicon.topics.get("treatment", frozenset()) - named
    allergic = _replies(call, "allergy") - _replies(call, "medication")
    for turn, reading in enumerate(call.readings):
        for term in reading.terms if turn not in allergic or call.lexicon.has_cue(reading.words, "taking") else ():
            treats = term.first in reading.drugs or not classes.isdisjoint(term.senses)
            if treats and term.stance == AFFIRMED and seen.isdisjoint(term.senses) and not report.mentions(term):
                seen.update(term.senses)
                yield Omission("medication", _quote(call, turn, term.first, term.stop), call.exchange(turn))


def _replies(call: Call, topic: str) -> set[int]:
    """The turns that answer a question on it."""
    asking = (found.turn for sense in call.lexicon.topics.get(topic, ()) for found in call.of(sense) if found.direct)
    return {call.answers[turn] for turn in asking if turn in call.answers}


def _unnamed_medication(call: Call, report: Call, treated: bool | None) -> Iterator[Omission]:
    """ "Elle prend des cachets", where the report's section on treatment is blank, or nothing in it mentions any."""
    for topic in call.lexicon.topics.get("medication", ()):
        replies = _replies(call, "medication")
        taken = [found for found in call.of(topic) if found.stance == AFFIRMED and _is_taken(call, found, replies)]
        if taken and not (report.of(topic) if treated is None else treated):
            turn, term = taken[0].turn, taken[0].term
            first = max(term.clause, term.first - 5)
            yield Omission("medication", _quote(call, turn, first, _clause_end(call, turn, term)), call.exchange(turn))


def _is_taken(call: Call, mention: Mention, replies: set[int]) -> bool:
    """Said to be taken, or given in answer to a question on treatment. "Il a pris" is no usual treatment."""
    reading, term, has_cue = call.readings[mention.turn], mention.term, call.lexicon.has_cue
    around = reading.words[max(0, term.first - 5) : term.stop + 6]
    said = mention.direct and (term.asked or has_cue(around, "taking"))
    answered = mention.turn in replies and not has_cue(call.readings[call.questions[mention.turn]].words, "took")
    return (said or answered) and term.first not in reading.drugs and not has_cue(around, "took")


def _clause_end(call: Call, turn: int, term: Term) -> int:
    """Far enough to quote what a treatment is for."""
    following = (other for other in call.readings[turn].terms if 0 <= other.first - term.stop < _NEAR)
    return max((other.stop for other in following if other.weight == CLINICAL), default=term.stop)


def _decision(call: Call, report: Call) -> Iterator[Omission]:
    """The last means sent or place advised by the doctor."""
    sent = [
        mention
        for means in sorted(call.lexicon.topics.get("decision", ()))
        for mention in call.of(means)
        if mention.direct and mention.stance == AFFIRMED and _is_sent(call, mention.turn, mention.term)
        if call.doctor in (None, call.turns[mention.turn]["speaker"])
    ]
    if sent:
        turn, term = max(((found.turn, found.term) for found in sent), key=lambda pair: (pair[0], pair[1].first))
        if not report.mentions(term):
            yield Omission("decision", _quote(call, turn, term.first, term.stop), [turn])


def _is_sent(call: Call, turn: int, term: Term) -> bool:
    return call.lexicon.has_cue(call.readings[turn].words[max(0, term.first - 5) : term.stop + 2], "sending")


def _times(call: Call, report: Call) -> Iterator[Omission]:
    """Once the report has an age from the call, the others are taken to be other people's."""
    told = [
        (quantity, found, bool(turns_saying(quantity, call.readings[turn], report)))
        for turn, quantity in _spans_of_time(call)
        if (found := _time_omitted(quantity, turn, call))
    ]
    aged = any(reported and found.kind == "age" for _, found, reported in told)
    seen = set()
    for quantity, found, reported in told:
        if not reported and not (aged and found.kind == "age") and (quantity.value, quantity.unit) not in seen:
            seen.add((quantity.value, quantity.unit))
            yield found
    if not any(found.kind == "duration" for _, found, _ in told):
        yield from islice(_onsets(call, report), 1)


def _spans_of_time(call: Call) -> list[tuple[int, Quantity]]:
    """A range, as in "trois ou quatre jours", is one."""
    found: list[tuple[int, Quantity]] = []
    for turn, quantity in call.quantities:
        if quantity.unit.measure == "time" and not quantity.implied:
            ranged = (
                found
                and (found[-1][0], found[-1][1].unit) == (turn, quantity.unit)
                and quantity.first - found[-1][1].stop < 2
            )
            found.append((turn, replace(quantity, first=found.pop()[1].first) if ranged else quantity))
    return found


def _onsets(call: Call, report: Call) -> Iterator[Omission]:
    """As in "depuis hier", where the report has neither that word nor any span of hours or days."""
    if any(quantity.unit.measure == "time" and quantity.unit.size < _MONTH for _, quantity in report.quantities):
        return
    for turn, reading in enumerate(call.readings):
        for first, stop, roles in call.lexicon.cues_in(reading.words):
            if "onset" in roles and reading.stances[first].value == AFFIRMED:
                named = [term for term in reading.terms if term.stop == stop]
                if not any(map(report.mentions, named)):
                    yield Omission("duration", _quote(call, turn, first, stop), [turn])


def _time_omitted(quantity: Quantity, turn: int, call: Call) -> Omission | None:
    reading, has_cue = call.readings[turn], call.lexicon.has_cue
    lead = max(0, quantity.first - 4)
    before, after = reading.words[lead : quantity.first], reading.words[quantity.stop : quantity.stop + 1]
    asked = call.readings[call.questions[turn]].words if turn in call.questions else []
    since = [lead + first for first, _, roles in call.lexicon.cues_in(before) if "since" in roles]
    if reading.stances[quantity.first].value != AFFIRMED:
        return None
    if since or has_cue(after, "ago"):
        stop = quantity.stop + (not since)
        return Omission("duration", _quote(call, turn, min(since, default=quantity.first), stop), [turn])
    aged = has_cue([*before, *after, *asked], "aged") or has_cue(before[-1:], "age_lead")
    if aged and quantity.unit.size >= _MONTH:
        return Omission("age", _quote(call, turn, quantity.first, quantity.stop), [turn])
    if has_cue(asked, "since"):
        return Omission("duration", _quote(call, turn, quantity.first, quantity.stop), [turn, call.questions[turn]])
    return None
