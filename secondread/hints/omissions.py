"""What the call says and the report may lack: safety-critical mentions first, then the answers to questions."""

from collections.abc import Iterator, Sequence
from itertools import islice

from secondread.entities.quantities import Quantity
from secondread.entities.words import find_words
from secondread.hints.call import Call
from secondread.hints.particulars import is_heard
from secondread.hints.reading import LIGHT, Reading, Term
from secondread.hints.records import Omission, Question
from secondread.hints.stance import AFFIRMED, DENIED
from secondread.hints.support import find_support

_MOST_OF_A_KIND = {"allergy": 5, "medication": 8, "decision": 2, "age": 2, "duration": 3}
_MOST_QUESTIONS = 5
_YEAR, _MONTH = 31_557_600, 2_629_800


def safety_omissions(call: Call, report: Call) -> list[Omission]:
    """`report` has a turn for each sentence. Ages and durations count only in a call about someone's health."""
    medical = _is_medical(call)
    found = [*_allergies(call, report), *_medication(call, report)]
    found += [*_decision(call, report), *_times(call, report)] if medical else []
    kept: list[Omission] = []
    for kind, most in _MOST_OF_A_KIND.items():
        fresh = (o for o in found if o.kind == kind and not any(o.words.lower() in k.words.lower() for k in kept))
        for omission in islice(fresh, most):
            kept.append(omission)  # noqa: PERF402  # `fresh` reads what is kept so far.
    return kept


def _is_medical(call: Call) -> bool:
    terms = [term for reading in call.readings for term in reading.terms if term.weight > LIGHT]
    return sum(not call.lexicon.clinical.isdisjoint(term.senses) for term in terms) > 0.1 * len(terms)


def _quote(call: Call, turn: int, first: int, stop: int) -> str:
    start, end = call.readings[turn].span(first, stop)
    return " ".join(call.turns[turn]["text"][start:end].replace("\u200b", "").split())


def _exchange(call: Call, turn: int) -> list[int]:
    return sorted({turn, call.answers.get(turn, turn)})


def _allergies(call: Call, report: Call) -> Iterator[Omission]:
    for topic in call.lexicon.topics.get("allergy", ()):
        noted = [report.readings[mention.turn] for mention in report.of(topic) if mention.stance != 0]
        named = set().union(*(reading.senses for reading in noted))
        affirmed = [mention for mention in call.of(topic) if mention.stance == AFFIRMED]
        causes = [found for mention in call.of(topic) for found in _allergens(call, mention.turn, mention.term)]
        seen: set[str] = set()
        for turn, first, cause in causes:
            if named.isdisjoint(cause.senses) and seen.isdisjoint(cause.senses):
                seen.update(cause.senses)
                turns = sorted({call.questions.get(turn, turn) if first == cause.first else turn, turn})
                yield Omission("allergy", _quote(call, turn, first, cause.stop), turns)
        if affirmed and not causes and not noted:
            turn, _, term, _ = affirmed[0]
            yield Omission("allergy", _quote(call, turn, term.first, term.stop), _exchange(call, turn))


def _allergens(call: Call, turn: int, allergy: Term) -> Iterator[tuple[int, int, Term]]:
    """What follows "allergique à", or the reply to a question about allergies: its turn, where to quote from, itself."""
    reading = call.readings[turn]
    after = [term for term in reading.terms if 0 <= term.first - allergy.stop < 4 and term.weight > LIGHT]
    after = [term for term in after if term.clause == allergy.clause and not _is_general(term, call)]
    if allergy.stance == AFFIRMED and after:
        yield turn, allergy.first, after[0]
        listed = [term for term in reading.terms if term.first in reading.drugs and 0 <= term.first - after[0].stop < 4]
        yield from ((turn, term.first, term) for term in listed if term.stance == AFFIRMED)
    elif (reply := call.answers.get(turn)) is not None:
        answer = call.readings[reply]
        terms = [t for t in answer.terms if t.weight > LIGHT and t.stance == AFFIRMED and not _is_general(t, call)]
        drugs = [term for term in terms if term.first in answer.drugs and term.first < 12]
        others = [term for term in terms[:1] if term.first < 7 and allergy.stance == AFFIRMED]
        yield from ((reply, term.first, term) for term in (drugs if allergy.stance != DENIED else []) or others)


def _is_general(term: Term, call: Call) -> bool:
    """Such as "médicament", or "allergie" again."""
    return not {*call.lexicon.implies.get(("@any",), ()), *call.lexicon.topics["allergy"]}.isdisjoint(term.senses)


def _medication(call: Call, report: Call) -> Iterator[Omission]:
    seen: set[str] = set()
    classes = call.lexicon.topics.get("treatment", frozenset())
    for turn, reading in enumerate(call.readings):
        for term in reading.terms:
            treats = term.first in reading.drugs or not classes.isdisjoint(term.senses)
            if treats and term.stance == AFFIRMED and seen.isdisjoint(term.senses) and not report.mentions(term):
                seen.update(term.senses)
                yield Omission("medication", _quote(call, turn, term.first, term.stop), _exchange(call, turn))


def _decision(call: Call, report: Call) -> Iterator[Omission]:
    """The last means that anyone speaks of sending, or place of going to."""
    sent = [
        mention
        for means in sorted(call.lexicon.topics.get("decision", ()))
        for mention in call.of(means)
        if mention.direct and mention.stance == AFFIRMED and _is_sent(call, mention.turn, mention.term)
    ]
    if sent:
        turn, _, term, _ = max(sent, key=lambda mention: (mention.turn, mention.term.first))
        if not report.mentions(term):
            yield Omission("decision", _quote(call, turn, term.first, term.stop), [turn])


def _is_sent(call: Call, turn: int, term: Term) -> bool:
    return call.lexicon.has_cue(call.readings[turn].words[max(0, term.first - 5) : term.stop + 2], "sending")


def _times(call: Call, report: Call) -> Iterator[Omission]:
    seen: list[Quantity] = []
    for turn, reading in enumerate(call.readings):
        for quantity in reading.quantities:
            if quantity.unit.measure != "time" or quantity.implied or any(map(quantity.equals, seen)):
                continue
            if (found := _time_omitted(quantity, turn, call)) and not is_heard(quantity, reading, report):
                seen.append(quantity)
                yield found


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
        return Omission("duration", _quote(call, turn, quantity.first, quantity.stop), [call.questions[turn], turn])
    return None


def question_omissions(
    questions: Sequence[Question], call: Call, report: Call, listed: Sequence[Omission]
) -> list[Omission]:
    """The heaviest first. Within a weight, those that a model failed come before those that only seem missing."""

    def read(text: str) -> Reading:
        return Reading(find_words(text, call.language), call.language, spoken=False)

    found: list[Omission] = []
    covered = [read(omission.words) for omission in listed]
    for asked in sorted(questions, key=lambda question: (-question.weight, not question.failed)):
        if len(found) == _MOST_QUESTIONS or asked.weight <= 0 or asked.failed is False:
            continue
        answer, whole = read(asked.answer), read(f"{asked.question} {asked.answer}")
        # A bare yes or no is about what the question names.
        point = answer if _particulars(answer) else read(asked.question)
        if (asked.failed or not _is_reported(point, report)) and not any(_overlaps(point, other) for other in covered):
            covered.append(point)
            found.append(Omission("question", asked.answer, find_support(whole, call).turns, asked.question))
    return found


def _particulars(reading: Reading) -> list[Term | Quantity]:
    return [*(t for t in reading.terms if t.weight > LIGHT), *(q for q in reading.quantities if not q.implied)]


def _is_reported(point: Reading, report: Call) -> bool:
    support = find_support(point, report)
    numbers = all(quantity.implied or is_heard(quantity, point, report) for quantity in point.quantities)
    drugs = not any(term.first in point.drugs for term in support.missing)
    return numbers and drugs and len(support.missing) <= len(support.found)


def _overlaps(point: Reading, other: Reading) -> bool:
    """Whether half or more of what it says is listed already."""
    shared = [
        any(map(item.equals, other.quantities))
        if isinstance(item, Quantity)
        else not other.senses.isdisjoint(item.senses)
        for item in _particulars(point)
    ]
    return bool(shared) and 2 * sum(shared) >= len(shared)
