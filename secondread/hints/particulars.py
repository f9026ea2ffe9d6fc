"""Numbers, doses, drugs and names that the call does not contain."""

from collections.abc import Iterator, Sequence

from secondread.entities.drugs import sounds_alike
from secondread.entities.names import find_names
from secondread.entities.quantities import SPELLED_LANGUAGES, Quantity
from secondread.hints.call import Call
from secondread.hints.reading import LIGHT, PLAIN, Reading
from secondread.hints.records import Flag

_DOSES = frozenset({"mass", "volume", "tablet", "puff", "drop", "sachet", "unit"})
_EMERGENCY_NUMBERS = frozenset({15, 17, 18, 112, 115, 911, 999})
_KILOGRAM = 1000
_MOST_TURNS = 3


def unheard_numbers(sentence: Reading, call: Call, turns: Sequence[int], *, inferred: bool) -> Iterator[Flag]:
    """`turns` support the sentence. A flag points to those that give the same measure, else to these."""
    for quantity in sentence.quantities if call.language in SPELLED_LANGUAGES else ():
        graded = inferred and quantity.unit.measure in ("", "degree")  # "Brûlure du 2e degré".
        if quantity.implied or graded or is_label(quantity, sentence) or is_heard(quantity, sentence, call):
            continue
        measure = quantity.unit.measure
        rivals = [
            turn
            for turn, reading in enumerate(call.readings)
            if measure and any(other.unit == quantity.unit and not other.implied for other in reading.quantities)
        ]
        dose = measure in _DOSES and quantity.unit.size < _KILOGRAM
        where = sorted(rivals, key=lambda turn: turn not in turns)[:_MOST_TURNS] or turns
        yield Flag("dose" if dose else "number", *sentence.span(quantity.first, quantity.stop), where)


def is_label(quantity: Quantity, reading: Reading) -> bool:
    """A number to ring counts nothing."""
    before = reading.words[max(0, quantity.first - 2) : quantity.first]
    ringable = not quantity.unit.measure and quantity.value in _EMERGENCY_NUMBERS
    return ringable and (reading.lexicon.has_cue(before, "label") or any(word.plain == "(" for word in before))


def is_heard(quantity: Quantity, sentence: Reading, call: Call) -> bool:
    """The same amount of the same measure, or the bare number where the talk is of the same thing."""
    for turn, reading in enumerate(call.readings):
        for other in reading.quantities:
            if quantity.unit.measure and other.unit.measure:
                if quantity.equals(other) or _same_hour(quantity, other):
                    return True
            elif _same_figure(quantity, other) and not is_label(other, reading):
                # A reply such as "quatre-vingt-cinq" takes its subject from the question.
                replies = turn in call.questions and not other.unit.measure and not _counts_something(other, reading)
                if (replies and not other.implied) or not call.lexicon.grammar or _same_subject(sentence, turn, call):
                    return True
    return False


def _same_hour(one: Quantity, other: Quantity) -> bool:
    return one.unit == other.unit == ("time", 3600) and 12 < one.value < 24 and one.value - 12 == other.value


def _same_figure(one: Quantity, other: Quantity) -> bool:
    """A year may be said by its last two figures."""
    return one.value == other.value or (1900 < one.value < 2100 and one.value % 100 == other.value)


def _counts_something(quantity: Quantity, reading: Reading) -> bool:
    return any(term.first == quantity.stop and term.weight > LIGHT for term in reading.terms)


def _same_subject(sentence: Reading, turn: int, call: Call) -> bool:
    said = call.readings[turn].senses | call.readings[call.questions.get(turn, turn)].senses
    topics = [term for term in sentence.every_term if term.weight > LIGHT] or sentence.terms
    return not topics or any(not said.isdisjoint(term.senses) for term in topics)


def unheard_drugs(sentence: Reading, call: Call) -> Iterator[Flag]:
    for place, drug in sentence.drugs.items():
        if not any(drug.is_same(other) for _, other in call.drugs) and not _is_said(sentence.words[place].plain, call):
            turns = list(dict.fromkeys(turn for turn, _ in call.drugs))[:_MOST_TURNS]
            yield Flag("drug", *sentence.span(place, place + 1), turns)


def unheard_names(sentence: Reading, call: Call) -> Iterator[Flag]:
    """Words of the lexicon are no names, whatever their capitals."""
    unlisted = {
        term.first
        for term in sentence.terms
        if term.weight == PLAIN and not term.parts and (sentence.words[term.first].stem,) not in call.lexicon.means
    }
    for place in find_names(sentence.words, call.language):
        if place in unlisted and not _is_said(sentence.words[place].plain, call):
            yield Flag("name", *sentence.span(place, place + 1))


def _is_said(plain: str, call: Call) -> bool:
    return plain in call.vocabulary or any(
        word[0] == plain[0] and sounds_alike(plain, word) for word in call.vocabulary
    )
