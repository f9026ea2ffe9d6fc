"""All that an annotator is ever sent about an item. Nothing here names or identifies a system."""

import json
import sys
from dataclasses import dataclass

from apps.annotation import seating
from apps.annotation.models import Assignment, Rater
from apps.annotation.studies import rated_seats
from apps.core import sql
from secondread.prompts import note_section
from secondread.records import Turn, spoken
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
    statement = """
        SELECT slot.id, summary.text, document.turns, document.language, document.label, corpus.made_up
        FROM annotation_slot slot
        JOIN corpus_summary summary ON summary.id = slot.summary_id
        JOIN corpus_document document ON document.id = summary.document_id
        JOIN corpus_corpus corpus ON corpus.id = document.corpus_id
        WHERE slot.item_id = %s
    """
    rows = sql.rows(statement, assignment.item_id)
    texts = {slot: without_reasoning(text) for slot, text, *_ in rows}
    turns, language, label, made_up = rows[0][2:]
    summaries = [texts[slot] for slot in assignment.order]
    return BlindItem(
        assignment.id, assignment.version, spoken(json.loads(turns)), language, note_section(label), made_up, summaries
    )


def previous(rater: Rater, assignment: Assignment | None) -> int | None:
    """The id of the assignment before this one, or with none, of their last."""
    statement = "SELECT MAX(id) FROM annotation_assignment WHERE rater_id = %s AND id < %s"
    return sql.column(statement, rater.id, assignment.id if assignment else sys.maxsize)[0]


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
