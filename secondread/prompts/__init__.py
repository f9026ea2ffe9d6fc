"""Task prompts: what the models are told at each step, for one kind of dialogue."""

import re
import tomllib
from dataclasses import asdict, dataclass
from importlib.resources import files

from secondread.errors import UserError
from secondread.records import Dialogue

TASKS = ("everyday", "clinical", "dispatch")

# For each step, the placeholders that it must use, then those that it may.
PLACEHOLDERS = {
    "summary": (("dialogue",), ("header",)),
    "questions": (("dialogue",), ("header", "count")),
    "answer": (("summary", "question"), ("absent",)),
    "verdict": (("expected", "answer"), ("question",)),
    "ranking": (("expected", "answers"), ("question",)),
}

# The section headers of MTS-Dialog.
_NOTE_SECTIONS = {
    "ALLERGY": "allergies",
    "ASSESSMENT": "assessment",
    "CC": "chief complaint",
    "DIAGNOSIS": "diagnosis",
    "DISPOSITION": "disposition",
    "EDCOURSE": "emergency department course",
    "EXAM": "examination",
    "FAM/SOCHX": "family and social history",
    "GENHX": "history of present illness",
    "GYNHX": "gynaecological history",
    "IMAGING": "imaging",
    "IMMUNIZATIONS": "immunisations",
    "LABS": "laboratory results",
    "MEDICATIONS": "medications",
    "OTHER_HISTORY": "other history",
    "PASTMEDICALHX": "past medical history",
    "PASTSURGICAL": "past surgical history",
    "PLAN": "plan",
    "PROCEDURES": "procedures",
    "ROS": "review of systems",
}

_PLACEHOLDER = re.compile(r"\{(\w+)\}")


@dataclass(frozen=True)
class Task:
    summary: str
    questions: str
    answer: str
    verdict: str
    ranking: str
    absent: str
    """What a model is told to reply when a summary does not hold the answer."""
    yes: str
    no: str
    summary_tokens: int

    def __post_init__(self) -> None:
        for step, (required, optional) in PLACEHOLDERS.items():
            used = set(_PLACEHOLDER.findall(asdict(self)[step]))
            if missing := set(required) - used:
                raise UserError(f"The {step} prompt must contain {{{min(missing)}}}.")
            if unknown := used - {*required, *optional}:
                known = ", ".join(f"{{{name}}}" for name in (*required, *optional))
                raise UserError(f"The {step} prompt has {{{min(unknown)}}}, but it can only use {known}.")
        if self.yes == self.no:
            raise UserError("The words for yes and no must differ.")


def built_in(name: str) -> Task:
    """A task's file holds what is particular to it; its language's file holds the rest."""
    task = _read(name)
    return Task(**_read(task.pop("language")) | task)


def default_task(dialogue: Dialogue) -> str:
    if dialogue.language == "fr":
        return "dispatch"
    speakers = {turn["speaker"].casefold() for turn in dialogue.turns}
    return "clinical" if note_section(dialogue.label) or speakers & {"doctor", "patient"} else "everyday"


def note_section(label: str) -> str:
    """The part of a clinical note that a label names, if any."""
    return _NOTE_SECTIONS.get(label.upper(), "")


def header(label: str) -> str:
    return note_section(label) or label or "visit summary"


def fill(template: str, **values: object) -> str:
    """One pass, so that braces in a dialogue stay as they are."""
    return _PLACEHOLDER.sub(lambda match: str(values[match[1]]), template)


def _read(name: str) -> dict:
    return tomllib.loads(files(__name__).joinpath(f"{name}.toml").read_text(encoding="utf-8"))
