"""The questions that each protocol asks."""

from collections.abc import Sequence

from apps.annotation.models import TIE, Question
from secondread.errors import UserError

SIDES = ("A", "B")
CANNOT_JUDGE = "na"

CRITERIA = {
    "coherence": (
        "Does it hang together, in a sensible order?",
        ("Jumbled", "Hard to follow", "Uneven", "Mostly orderly", "Well ordered"),
    ),
    "consistency": (
        "Does the dialogue support what it says?",
        ("Mostly invented", "Several errors", "One real error", "A slight stretch", "Fully supported"),
    ),
    "fluency": (
        "Is the language correct and easy to read?",
        ("Barely readable", "Many slips", "Some slips", "A minor slip", "Flawless"),
    ),
    "relevance": (
        "Does it keep what matters, and only that?",
        ("Misses the point", "Misses much", "Some gaps", "Most key points", "All key points"),
    ),
}


def pairwise_questions(*, tie: bool) -> list[Question]:
    options = [(side, f"Summary {side}") for side in SIDES] + [(TIE, "About the same")] * tie
    prompt = "Which is the better summary of this dialogue?"
    return [Question(name="preference", kind=Question.Kind.PREFERENCE, prompt=prompt, options=options)]


def likert_questions(criteria: Sequence[str]) -> list[Question]:
    if unknown := set(criteria) - set(CRITERIA):
        raise UserError(f'"{min(unknown)}" is not a criterion. Choose among {", ".join(CRITERIA)}.')
    return [
        Question(name=name, kind=Question.Kind.SCALE, prompt=prompt, options=list(zip("12345", anchors, strict=True)))
        for name, (prompt, anchors) in CRITERIA.items()
        if name in (criteria or CRITERIA)
    ]
