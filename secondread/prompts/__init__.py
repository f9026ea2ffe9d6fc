"""Task prompts: what the models are told at each step, for one kind of dialogue."""

import re
import tomllib
from dataclasses import asdict, dataclass
from importlib.resources import files

from secondread.errors import UserError
from secondread.language import gettext as _
from secondread.language import gettext_noop, pgettext
from secondread.records import Dialogue, transcript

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
    "ALLERGY": gettext_noop("allergies"),
    "ASSESSMENT": gettext_noop("assessment"),
    "CC": gettext_noop("chief complaint"),
    "DIAGNOSIS": gettext_noop("diagnosis"),
    "DISPOSITION": gettext_noop("disposition"),
    "EDCOURSE": gettext_noop("emergency department course"),
    "EXAM": gettext_noop("examination"),
    "FAM/SOCHX": gettext_noop("family and social history"),
    "GENHX": gettext_noop("history of present illness"),
    "GYNHX": gettext_noop("gynaecological history"),
    "IMAGING": gettext_noop("imaging"),
    "IMMUNIZATIONS": gettext_noop("immunisations"),
    "LABS": gettext_noop("laboratory results"),
    "MEDICATIONS": gettext_noop("medications"),
    "OTHER_HISTORY": gettext_noop("other history"),
    "PASTMEDICALHX": gettext_noop("past medical history"),
    "PASTSURGICAL": gettext_noop("past surgical history"),
    "PLAN": gettext_noop("plan"),
    "PROCEDURES": gettext_noop("procedures"),
    "ROS": gettext_noop("review of systems"),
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
                raise UserError(
                    _("The {step} prompt must contain {name}.").format(
                        step=_step_name(step), name=f"{{{min(missing)}}}"
                    )
                )
            if unknown := used - {*required, *optional}:
                known = ", ".join(f"{{{name}}}" for name in (*required, *optional))
                problem = _("The {step} prompt has {name}, but it can only use {known}.")
                raise UserError(problem.format(step=_step_name(step), name=f"{{{min(unknown)}}}", known=known))
        if self.yes == self.no:
            raise UserError(_("The words for yes and no must differ."))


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
    """The part of a clinical note that a label names, if any. It is English, for models: a page translates it."""
    return _NOTE_SECTIONS.get(label.upper(), "")


def header(label: str) -> str:
    return note_section(label) or label or "visit summary"


def summary_prompt(task: Task, dialogue: Dialogue) -> str:
    return fill(task.summary, dialogue=transcript(dialogue.turns), header=header(dialogue.label))


def fill(template: str, **values: object) -> str:
    """One pass, so that braces in a dialogue stay as they are."""
    return _PLACEHOLDER.sub(lambda match: str(values[match[1]]), template)


def _step_name(step: str) -> str:
    return {
        "summary": pgettext("step", "summary"),
        "questions": pgettext("step", "questions"),
        "answer": pgettext("step", "answer"),
        "verdict": pgettext("step", "verdict"),
        "ranking": pgettext("step", "ranking"),
    }[step]


def _read(name: str) -> dict:
    return tomllib.loads(files(__name__).joinpath(f"{name}.toml").read_text(encoding="utf-8"))
