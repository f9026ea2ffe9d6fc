"""A study's definition: all that makes it, in a form that can be saved to a file and used again."""

import json
import re
import tomllib
from collections.abc import Mapping
from itertools import count
from typing import Annotated, Any, Self

from django.utils.translation import gettext as _
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from apps.annotation import protocols
from apps.annotation.checklist import finder
from apps.annotation.models import Protocol
from apps.annotation.protocols import CRITERIA, SIDES
from secondread import limits
from secondread.agreement.ratings import TIE
from secondread.agreement.report import MOST_SYSTEMS
from secondread.consort import checklists
from secondread.consort.checklists import Checklist
from secondread.errors import UserError, validated
from secondread.formats.source import Source
from secondread.formats.tables import storable
from secondread.review.template import BUILT_IN, Template, built_in
from secondread.text import clean

DEFAULT_RATERS_PER_ITEM = 3
REVIEWERS_PER_ABSTRACT = 2
MOST_RATERS_PER_ITEM = 1000
# The rating form's own fields, and what its script reads from the form.
_RESERVED = {"assignment", "version", "comment", "skip", "go", "csrfmiddlewaretoken", "elements"}

Text = Annotated[str, AfterValidator(limits.check_text), AfterValidator(clean)]
Count = Annotated[int, Field(ge=0, le=10**9)]
OneOrMore = Annotated[list[Text], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]


def _unset(value: object) -> bool:
    return value is None


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class QuestionDefinition(Part):
    name: Text
    prompt: Text = Field("", description="May be left out for a built-in criterion.")
    scale: list[str] | str = Field([], description="Likert: its own points, in place of the phase's.")

    @field_validator("name")
    @classmethod
    def _usable(cls, name: str) -> str:
        if name in _RESERVED:
            raise ValueError(
                _('the rating form uses the name "{name}" itself, so give this question another').format(name=name)
            )
        if not re.fullmatch(r"\w[\w -]{0,49}", name):
            raise ValueError(
                _('"{name}" cannot name a question; use a word or two, such as "accuracy"').format(name=name)
            )
        return name


class KnownItem(Part):
    """A practice item or an attention check."""

    dialogue: Text = Field(min_length=1, description="One `Speaker: text` line per turn.")
    summaries: OneOrMore = Field(description="As many as the protocol shows at once.")
    answers: dict[str, OneOrMore] = Field(
        min_length=1, description="By question, each answer that is right. A is the first of `summaries`."
    )
    label: Text = Field("", description="The note section shown with it. Default: the commonest among the items.")
    feedback: Text = Field("", description="Practice: why that is the answer.")


class PhaseDefinition(Part):
    protocol: Protocol
    systems: list[Text] = Field([], max_length=MOST_SYSTEMS, description="An audit has none.")
    raters_per_item: int = Field(DEFAULT_RATERS_PER_ITEM, description="The default is 1 in a review, 2 in an audit.")
    criteria: list[Text] = Field([], exclude=True, description=f"Built-in questions: {', '.join(CRITERIA)}.")
    questions: list[QuestionDefinition] = Field([], max_length=30)
    scale: list[str] | str = Field([], exclude=True, description="Likert: `1-7`, or each point, with `=label`.")
    tie: bool = True
    pairs_per_dialogue: Count = Field(0, description="Pairwise: 0 for every pair of systems.")
    items_per_rater: Count = Field(0, description="The most that one person rates; 0 for no limit.")
    instructions: Text = ""
    practice: list[KnownItem] = []
    checks: list[KnownItem] = []
    instructed_checks: int = Field(0, ge=0, le=50, description="Checks that tell the rater what to answer.")
    template: Template | None = Field(
        None,
        exclude_if=_unset,
        description=f"Review: {', '.join(BUILT_IN)}, or one of your own. Default: the one that the reports fit.",
    )
    hints: bool | None = Field(None, exclude_if=_unset, description="Review: whether to show hints. Default: yes.")
    checklist: Checklist | None = Field(
        None, exclude_if=_unset, description=f"Audit: a checklist, or the name of one. Default: {checklists.DEFAULT}."
    )
    assisted: bool | None = Field(
        None, exclude_if=_unset, description="Audit: whether reviewers see a checker's verdicts first. Default: no."
    )
    assistant: Text | None = Field(
        None, exclude_if=_unset, description="Audit: the checker whose verdicts they see. Default: the earliest."
    )

    @field_validator("checklist", mode="before", json_schema_input_type=Checklist | str | None)
    @classmethod
    def _found(cls, checklist: object) -> object:
        return finder.find(clean(checklist) or checklists.DEFAULT) if isinstance(checklist, str) else checklist

    @field_validator("template", mode="before", json_schema_input_type=Template | str | None)
    @classmethod
    def _named(cls, template: object) -> object:
        if not isinstance(template, str):
            return template
        if (name := template.strip().casefold()) and name not in BUILT_IN:
            problem = _('"{name}" is not built in. Choose among {known}, or give a template of your own')
            raise ValueError(problem.format(name=template, known=", ".join(BUILT_IN)))
        return built_in(name) if name else None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        self.systems = list(dict.fromkeys(self.systems))
        self._check_systems()
        if not 1 <= self.raters_per_item <= MOST_RATERS_PER_ITEM:
            raise ValueError(_("raters per item must be from 1 to {most}").format(most=MOST_RATERS_PER_ITEM))
        likert = self.protocol == Protocol.LIKERT
        if not likert and (self.scale or any(question.scale for question in self.questions)):
            raise ValueError(_("only a Likert phase has a scale"))
        if self.pairs_per_dialogue and self.protocol != Protocol.PAIRWISE:
            raise ValueError(_("only a pairwise phase has pairs per dialogue"))
        if self.protocol != Protocol.CHECKLIST and (self.checklist or self.assisted or self.assistant):
            raise ValueError(_("only an audit has a checklist or an assisted mode"))
        if self.protocol == Protocol.REVIEW:
            return self._as_review()
        if self.template or self.hints is not None:
            raise ValueError(_("only a review has a template or hints"))
        if self.protocol == Protocol.CHECKLIST:
            return self._as_audit()
        names = self.criteria or ([] if self.questions else protocols.DEFAULT_CRITERIA[self.protocol])
        self.questions = [*(QuestionDefinition(name=name) for name in dict.fromkeys(names)), *self.questions]
        for question in self.questions:
            criterion = CRITERIA.get(question.name.casefold())
            if not question.prompt and not criterion:
                raise ValueError(
                    _('"{name}" is not a criterion. Choose among {criteria}, or give it a prompt').format(
                        name=question.name, criteria=", ".join(CRITERIA)
                    )
                )
            if likert:
                points = protocols.read_points(question.scale or self.scale or "1-5")
                if criterion and not question.prompt and not any(label for _, label in points):
                    points = criterion.anchored([value for value, _ in points])
                question.scale = protocols.written_points(points)
            if criterion and not question.prompt:
                question.prompt = criterion.scored if likert else criterion.compared
        if len({question.name.casefold() for question in self.questions}) < len(self.questions):
            raise ValueError(_("two questions have the same name"))
        return self

    def _as_review(self) -> Self:
        asked = any(question.name != protocols.DECISION for question in self.questions)
        if asked or self.criteria or self.practice or self.checks or self.instructed_checks:
            raise ValueError(_("a review has no criteria, questions, practice or attention checks"))
        self.questions = [QuestionDefinition(name=protocols.DECISION, prompt="Can this report be signed?")]
        self.hints = self.hints is not False
        if "raters_per_item" not in self.model_fields_set:
            self.raters_per_item = 1
        return self

    def _as_audit(self) -> Self:
        if self.questions or self.criteria or self.practice or self.checks or self.instructed_checks:
            raise ValueError(
                _("an audit takes its questions from its checklist, and has no practice or attention checks")
            )
        self.checklist = self.checklist or finder.find(checklists.DEFAULT)
        self.systems, self.assisted, self.assistant = [], bool(self.assisted), self.assistant or ""
        if "raters_per_item" not in self.model_fields_set:
            self.raters_per_item = REVIEWERS_PER_ABSTRACT
        return self

    def _check_systems(self) -> None:
        if self.protocol == Protocol.CHECKLIST:
            return
        size = len(self.systems)
        if not size:
            raise ValueError(_("choose at least one system"))
        if self.protocol not in (Protocol.LIKERT, Protocol.REVIEW) and size < 2:
            raise ValueError(
                _("a {protocol} study compares at least two different systems, not 1").format(
                    protocol=self.protocol.label.lower()
                )
            )
        if self.protocol in (Protocol.RANKING, Protocol.BEST) and size > len(SIDES):
            raise ValueError(
                _("nobody can weigh {size} summaries at once; take up to {most}, or compare pairs").format(
                    size=size, most=len(SIDES)
                )
            )
        if self.protocol == Protocol.PAIRWISE and TIE in map(str.casefold, self.systems):
            raise ValueError(
                _('a system named "{name}" could not be told from a tie; import it under another name').format(name=TIE)
            )


class Definition(Part):
    corpus: Text
    split: Text = ""
    sample: Count = Field(0, description="How many dialogues to draw at random; 0 for all.")
    seed: Count | None = Field(None, description="Of the sample and the items' order. Drawn if left out.")
    instructions: Text = ""
    consent: Text = Field("", description="Raters must agree to it before they see an item.")
    phases: list[PhaseDefinition] = Field(min_length=1, max_length=20)

    @model_validator(mode="after")
    def _distinct_names(self) -> Self:
        """A later phase's `preference` becomes `preference-2`, as a report has one entry per name."""
        if len(self.phases) > 1 and any(phase.protocol == Protocol.REVIEW for phase in self.phases):
            raise ValueError(_("a review is a study of its own, with no other phase"))
        if len(self.phases) > 1 and any(phase.protocol == Protocol.CHECKLIST for phase in self.phases):
            raise ValueError(_("an audit is a study of its own, with no other phase"))
        taken: set[str] = set()
        for place, phase in enumerate(self.phases, 1):
            for question in phase.questions:
                if (name := question.name).casefold() in taken:
                    question.name = next(
                        new for n in count(place) if (new := f"{name[:45]}-{n}").casefold() not in taken
                    )
                    for known in (*phase.practice, *phase.checks):
                        known.answers = {question.name if key == name else key: v for key, v in known.answers.items()}
                taken.add(question.name.casefold())
        return self


def read_definition(settings: Mapping[str, Any], where: str = "") -> Definition:
    """A phase's settings may also stand at the top. They then make the only phase, or override those of every phase."""
    shared = {key: settings[key] for key in settings if key in PhaseDefinition.model_fields and key != "instructions"}
    own = {key: value for key, value in settings.items() if key not in shared}
    phases = own.get("phases", [{}])
    if isinstance(phases, list):
        own["phases"] = [_overridden(phase, shared) if isinstance(phase, dict) else phase for phase in phases]
    try:
        return validated(Definition, own, where)
    except UserError as error:
        phases = own["phases"]
        alone = isinstance(phases, list) and len(phases) == 1
        message = re.sub(r"\bphases (\d+)(\s?[:,]? )", "" if alone else r"phase \1\2", str(error), count=1)
        if where:
            raise UserError(message) from error
        raise UserError(message[0].upper() + message[1:]) from error


def question_setting(line: str) -> dict[str, Any]:
    """From `name: prompt`, which `| scale` may follow."""
    asked, _, scale = line.partition(" | ")
    name, _, prompt = asked.partition(":")
    return {"name": name, "prompt": prompt, "scale": scale.strip() or []}


def definition_file(source: Source) -> dict[str, Any]:
    """The settings in a saved definition, not yet checked: the caller may override some."""
    try:
        settings = json.loads(source.within(limits.DOCUMENT).text(), strict=False)
    except json.JSONDecodeError as error:
        raise source.error(
            _("is not valid JSON ({cause}, at column {column}).").format(cause=error.msg, column=error.colno),
            error.lineno,
        ) from error
    except (RecursionError, ValueError) as error:
        raise source.error(_("is nested too deeply, or holds a number too long to read.")) from error
    if not isinstance(settings, dict):
        raise source.error(_("must hold one JSON object, in braces."))
    return _shallow(source, settings)


def template_setting(source: Source) -> dict[str, Any]:
    """A template or a checklist of the user's own, as TOML or JSON."""
    if source.suffix != ".toml":
        return definition_file(source)
    try:
        return _shallow(source, tomllib.loads(source.within(limits.SETTINGS).text()))
    except tomllib.TOMLDecodeError as error:
        raise source.error(_("is not valid TOML ({cause}).").format(cause=error)) from error
    except (RecursionError, ValueError) as error:
        raise source.error(_("is nested too deeply, or holds a number too long to read.")) from error


def _shallow(source: Source, settings: dict[str, Any]) -> dict[str, Any]:
    if limits.is_too_deep(settings):
        raise source.error(limits.too_deep())
    return storable(settings)


def _overridden(phase: dict[str, Any], shared: dict[str, Any]) -> dict[str, Any]:
    """A saved phase has its criteria and its scale spelt out in its questions, which must then give way."""
    before = phase.get("protocol")
    if before == Protocol.REVIEW != shared.get("protocol", before):
        phase = phase | {"questions": [], "template": None, "hints": None}
    elif "criteria" in shared or shared.get("protocol") == Protocol.REVIEW:
        phase = phase | {"questions": []}
    elif "scale" in shared and isinstance(questions := phase.get("questions"), list):
        phase = phase | {"questions": [q | {"scale": []} if isinstance(q, dict) else q for q in questions]}
    return phase | shared
