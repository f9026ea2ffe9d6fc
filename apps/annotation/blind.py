"""All that an annotator is ever sent about an item. Nothing here names or identifies a system."""

from dataclasses import dataclass

from apps.annotation import seating
from apps.annotation.models import Assignment, Rater, Slot
from apps.annotation.studies import rated_seats
from apps.corpus.models import Document
from secondread.records import Turn
from secondread.text import without_reasoning


@dataclass(frozen=True)
class BlindItem:
    assignment: int
    version: int
    turns: list[Turn]
    language: str
    note_section: str
    made_up: bool
    summaries: list[str]
    """In this rater's order."""


@dataclass(frozen=True)
class Progress:
    rated: int
    skipped: int
    left: int
    """At most: other raters may take some."""

    @property
    def total(self) -> int:
        return self.rated + self.skipped + self.left


def blind_item(assignment: Assignment) -> BlindItem:
    columns = ("turns", "language", "label", "corpus__made_up")
    slots = Slot.objects.filter(item_id=assignment.item_id)
    rows = list(slots.values_list("id", "summary__text", *(f"summary__document__{column}" for column in columns)))
    texts = {slot: without_reasoning(text) for slot, text, *_ in rows}
    turns, language, label, made_up = rows[0][2:]
    section = Document(label=label).note_section
    return BlindItem(
        assignment.id, assignment.version, turns, language, section, made_up, [texts[s] for s in assignment.order]
    )


def progress(rater: Rater) -> Progress:
    study = rater.study
    left = min(study.item_count - rater.rated - rater.skipped, study.seats - rated_seats(study))
    return Progress(rater.rated, rater.skipped, left)


def why_nothing(rater: Rater) -> str:
    """Why a rater has no next item."""
    if rater.study.closed_at:
        return "This study has closed."
    if held := seating.held_by_others(rater):
        return (
            f"Others are working on the last {'item' if held == 1 else f'{held} items'}. Any that they leave "
            f"unanswered for {seating.LEASE.seconds // 60} minutes will be offered to you here."
        )
    if rater.rated + rater.skipped == rater.study.item_count:
        return "You have been through every item."
    return "The other items have all the ratings they need."
