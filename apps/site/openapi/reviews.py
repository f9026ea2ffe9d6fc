"""What the routes of a review study take and return."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel

from apps.annotation.blind import Feedback
from apps.site.openapi.shapes import NextItem, about
from secondread.review.terms import Decision
from secondread.review.work import Mark, Work


class Sentence(BaseModel):
    number: int = about("Its key in `edits`.")
    start: int = about("In the item's summary, in code points.")
    end: int
    text: str
    turns: list[int] = about("Those that bear it out, from 0. Empty where hints are off.")


class ReportSection(BaseModel):
    key: str = about("Empty for text under no heading.")
    title: str
    missing: bool
    sentences: list[Sentence]


class Hint(BaseModel):
    id: str
    kind: str
    prompt: str
    start: int | None = about("Null for a possible omission.")
    end: int | None
    section: str | None
    turns: list[int]


class Worksheet(BaseModel):
    sections: list[ReportSection]
    hints: list[Hint]
    work: Work = about("The saved draft.")
    comment: str
    revision: int = about("Send it back with the next draft, or with the decision.")


class NextToDo(NextItem):
    review: Worksheet | None = about("In a review study.")


class Saved(NextToDo):
    feedback: Feedback | None = about("On the practice item just answered.")


class Revision(BaseModel):
    revision: int


class SignedSection(BaseModel):
    key: str
    title: str
    draft: str | None = about("Null if the draft lacked it.")
    text: str | None


class SignedReport(BaseModel):
    id: int
    dialogue: str
    language: str
    system: str
    decision: Decision
    signed_by: str
    signed_at: datetime
    version: int = about("Above 1 for an amendment.")
    latest_version: int
    fingerprint: str
    intact: bool = about("Whether it and its other versions still match their fingerprints.")
    seconds: float
    text: str
    draft: str
    sections: list[SignedSection]
    marks: list[Mark]
    comment: str
    history: list[dict[str, Any]] = about("Each with `at`, and `did`: opened, edited, marked, unmarked or signed.")


class TrainingSet(BaseModel):
    examples: int
    approved: int
    corrected: int
    held_out: int = about("Dialogues left out because they are in a test split.")
    system: str | None = about("After a POST: the system that holds it.")
