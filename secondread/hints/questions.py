"""Questions about a call whose answers its report may lack."""

from collections.abc import Sequence

from secondread.entities.quantities import Quantity
from secondread.entities.words import find_words
from secondread.hints.call import Call
from secondread.hints.particulars import turns_saying
from secondread.hints.reading import LIGHT, Reading, Term
from secondread.hints.records import Omission, Question
from secondread.hints.support import find_support

_MOST_QUESTIONS = 5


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
            turns, telling = find_support(whole, call).turns, find_support(answer, call).turns
            turns = list(dict.fromkeys([*(turn for turn in telling if turn in turns), *turns]))
            found.append(Omission("question", asked.answer, turns, asked.question))
    return found


def _particulars(reading: Reading) -> list[Term | Quantity]:
    return [*(t for t in reading.terms if t.weight > LIGHT), *(q for q in reading.quantities if not q.implied)]


def _is_reported(point: Reading, report: Call) -> bool:
    support = find_support(point, report)
    numbers = all(quantity.implied or turns_saying(quantity, point, report) for quantity in point.quantities)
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
