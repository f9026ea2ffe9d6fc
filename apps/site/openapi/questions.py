"""What the routes for editing questions return."""

from datetime import datetime
from typing import Any

from pydantic import BaseModel

from apps.site.openapi.shapes import about


class StandingQuestion(BaseModel):
    key: str = about("Send it back to change this question.")
    version: str
    question: str
    weight: float
    dropped: bool


class Pair(StandingQuestion):
    answer: str = about("If it is empty, the pair does not count.")
    asker: str = about("A model, or `expert`.")
    standing: bool = about("Whether it is a standing question.")
    awaited: bool = about("Whether a model has yet to look for its answer.")


class PairEdit(BaseModel):
    """An undoing has the `key`, `before` and `after` of the edit that it undid."""

    id: int
    key: str
    every_dialogue: bool = about("Whether it is to the standing questions.")
    before: dict[str, Any] | None = about("The `question`, `answer` and `weight`. Null if it added the question.")
    after: dict[str, Any] = about("Whichever of those it changed, or `dropped`.")
    by: str | None = about("Null for someone in a study that you do not own.")
    at: datetime
    undoes: int | None
    undone: bool
    undoable: bool = about("Only a question's last edit is.")


class Recomputation(BaseModel):
    """A dialogue's last one, or all those since the standing questions last changed. It counts dialogues."""

    waiting: int
    recomputed: int
    changed: int = about("Those with another pick than before.")
    stopped: bool = about("Whether it failed or was cancelled.")
    error: str
    run: int | None
    system: str | None = about("It holds every dialogue's current pick. Null until an edit has changed one.")


class StandingQuestions(BaseModel):
    questions: list[StandingQuestion]
    edits: list[PairEdit] = about("Newest first.")
    recomputation: Recomputation


class Pairs(BaseModel):
    questions: list[Pair]
    edits: list[PairEdit] = about("Newest first, with those to the standing questions.")
    recomputation: Recomputation
    selected: str | None = about("The system whose summary is picked.")
