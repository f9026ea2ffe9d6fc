"""What hints are found in, and what they are. Offsets count code points, and turns count from 0."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

from secondread.records import Turn
from secondread.review.sections import Part


@dataclass(frozen=True)
class Question:
    """A question about the call, with the answer that the report should give."""

    question: str
    answer: str
    weight: float = 1
    failed: bool | None = None
    """Whether a model that read only the report failed it. None if none was asked."""


@dataclass(frozen=True)
class Case:
    turns: Sequence[Turn]
    language: str
    report: str
    parts: Sequence[Part]
    questions: Sequence[Question] = ()


@dataclass(frozen=True)
class Flag:
    """A span of the report to check."""

    kind: Literal["unsupported", "number", "dose", "drug", "name", "negation"]
    start: int
    end: int
    turns: Sequence[int] = ()
    """Where to look in the call, if anywhere."""


@dataclass(frozen=True)
class Omission:
    """Something in the call that the report may lack."""

    kind: Literal["allergy", "medication", "age", "duration", "decision", "question"]
    words: str
    """The call's own, or a question's expected answer."""
    turns: Sequence[int] = ()
    """The one that holds those words comes first."""
    question: str = ""


@dataclass(frozen=True)
class Hints:
    support: Sequence[Sequence[int]]
    """For each sentence, in the order of the report, the turns that bear it out, best first."""
    flags: Sequence[Flag]
    omissions: Sequence[Omission]
    """The gravest first."""

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> Self:
        flags, omissions = [Flag(**f) for f in stored["flags"]], [Omission(**o) for o in stored["omissions"]]
        return cls(stored["support"], flags, omissions)
