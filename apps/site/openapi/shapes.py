"""What the routes return, reports aside. Nothing is validated with these, but the tests hold real responses to them."""

from datetime import datetime
from functools import cache
from typing import Any, Literal

from django.conf import settings
from pydantic import BaseModel, ConfigDict, Field, create_model

from apps.annotation import models as annotation
from apps.annotation.blind import Progress
from apps.catalogue.destinations import Destination
from apps.pipeline import models as pipeline
from apps.site.openapi.auditing import ShownChecker
from secondread.agreement.planning import Plan
from secondread.agreement.ratings import Kind


def about(text: str) -> Any:
    return Field(description=text)


def sometimes(text: str | None = None) -> Any:
    """A field that may be absent. A factory keeps a default out of the schema."""
    return Field(default_factory=lambda: None, description=text)


class Open(BaseModel):
    """Has more fields than it lists."""

    model_config = ConfigDict(extra="allow")


@cache
def page(row: Any) -> type[BaseModel]:
    return create_model(
        f"{row.__name__}Page",
        count=(int, about("On all pages together.")),
        next=(str | None, about("The next page's address.")),
        previous=(str | None, ...),
        results=(list[row], about(f"Up to {settings.REST_FRAMEWORK['PAGE_SIZE']}.")),
    )


class Refusal(Open):
    """Has either `detail`, or under each bad field's name, what is wrong with it."""

    detail: str = sometimes("What went wrong, in words for a person.")


class Corpus(BaseModel):
    id: int
    name: str
    kind: Literal["dialogues", "abstracts", "explanations"]
    dialogues: int = about("Its texts, of whatever kind.")
    systems: list[str]


class Imported(BaseModel):
    corpus: str
    corpus_id: int
    dialogues: int = about("How many were added.")
    summaries: int = about("How many were added.")
    recordings: int = about("How many were added.")
    already_there: int
    systems: list[str] = about("Those in the files.")
    notes: list[str] = about("What was assumed or left out in reading the files.")


class Turn(Open):
    speaker: str
    text: str


class Dialogue(Open):
    """Its file's other fields come with it."""

    id: str
    turns: list[Turn]
    summaries: dict[str, str] = about("By system.")
    language: str = sometimes()
    split: str = sometimes()
    label: str = sometimes()
    selected: str = sometimes("The system whose summary was picked.")


class Stage(BaseModel):
    stage: str
    model: str
    requests: int
    calls: int = about("The requests that were neither cached nor repeats.")
    prompt_tokens: int
    reply_tokens: int
    seconds: float


class Run(BaseModel):
    id: int
    method: pipeline.Run.Method
    corpus: str
    state: pipeline.Run.State
    error: str
    system: str | None = about("The system that holds its picks.")
    dialogues: int = about("Or abstracts. The sum of the next five.")
    waiting: int
    picked: int
    judged: int
    done: int = about("Summarised, checked, learnt from, scored, picked again, or given their hints.")
    failed: int
    extractor: str | None = about("For dialogues too long for a model: cosine, graph, discourse, lead or none.")
    shortened: int = about("How many of its dialogues a model read only an extract of.")
    wins: dict[str, int] = about("By system.")
    progress: dict[str, Any] = about("While it runs: `stage`, `model`, `done`, `total`, `seconds_left` and `workers`.")
    preset: str
    settings: dict[str, Any]
    destinations: list[Destination] = about("The endpoints that get its dialogues. With none, its models are local.")
    study: int | None = about("The id of the study that it judges, checks or learns from.")
    adapter: str | None = about("The name of the model that it tuned, which other runs can take.")
    losses: list[float] = about("Of each step of a fine-tuning.")
    recomputes: int | None = about("The id of the run whose picks it recomputes after edits.")
    prompt: dict[str, Any] | None = about("Its `task` and `version`.")
    versions: dict[str, Any] = about("Of its libraries and models.")
    usage: dict[str, float]
    stages: list[Stage] = about("What each stage cost with each model, over all attempts.")
    seconds: float = about("Spent working, over all attempts. Workers that overlap count once.")


class GridRow(BaseModel):
    question: str
    expected: str
    asker: str = about("A model, or `expert`.")
    weight: float
    answers: list[dict[str, Any]] = about("For each entrant: its `answer`, `rank`, `reciprocal_rank` and `match`.")


class Candidate(BaseModel):
    """One that was not ranked has no score."""

    system: str
    text: str
    picked: bool
    nehr: float = sometimes("In a screened run: the share of its entities that the dialogue lacks.")
    unsupported: list[str] = sometimes("Those entities.")
    set_aside: bool = sometimes("Whether screening kept it from being ranked.")
    score: float = sometimes()
    mrr: dict[str, float] = sometimes("Its mean reciprocal rank, by judge.")
    responder: str = sometimes("The model whose answers stood for it.")
    answered: int = sometimes()
    responders: list[dict[str, Any]] = sometimes("Each one's `name` and `score`, and whether it `won`.")
    questions: list[GridRow] = sometimes("The responders, compared.")


class Stretch(BaseModel):
    read: bool
    pieces: list[list[int]] = about("Each is a turn's place, from 0, then the start and the end in its text.")


class Extract(BaseModel):
    readers: list[str] = about("The models that read it in place of the dialogue.")
    systems: list[str] = about("Those whose summaries it was chosen to support.")
    left_out: float = about("The share of the dialogue's characters.")
    stretches: list[Stretch]


class Pick(BaseModel):
    id: str = about("The dialogue's.")
    split: str
    state: str = about(f"One of {', '.join(pipeline.Selection.State.values)}.")
    problems: list[str]
    extracts: list[Extract] = about("Empty unless it was too long for a model.")
    summaries: list[Candidate] = about("The picked one first.")
    questions: list[GridRow] = about("The summaries, compared.")
    tied: bool


class Phase(BaseModel):
    protocol: annotation.Protocol
    systems: list[str]
    items: int
    raters_per_item: int
    practice: int
    checks: int
    questions: list[str]


class Study(BaseModel):
    id: int
    name: str
    corpus: str | None = about("Imported ratings may have none.")
    protocol: annotation.Protocol = about("Of its first phase.")
    systems: list[str]
    items: int
    raters_per_item: int = about("Of its first phase.")
    phases: list[Phase]
    seats: int = about("How many ratings it wants.")
    rated: int = about("How many it has, from people who were not excluded.")
    closed: bool
    imported: bool
    simulated: bool


class ImportedStudy(Study):
    notes: list[str] = about("What was assumed or left out in reading the files.")


class Size(BaseModel):
    dialogues: int
    items: int
    ratings: int
    reading: str = about("The same, in a sentence.")
    assumptions: Plan


class Rater(BaseModel):
    id: int
    name: str
    role: annotation.Rater.Role
    active: bool
    excluded: bool
    rated: int = about("Practice and checks aside.")
    skipped: int
    consented_at: datetime | None


class Links(BaseModel):
    links: list[str] = about("Shown only now. The last part of each is also a token.")
    names: list[str] = about("In the same order.")


class Requeued(BaseModel):
    requeued: int = about("How many of their seats went back to the others.")


class Admission(BaseModel):
    study: int
    token: str = about("An annotator's, in that study.")


class Item(BaseModel):
    """Nothing here names a system, or tells a check from an item."""

    assignment: int = about("Send it back with the answers.")
    version: int = about("Send it back with the answers.")
    turns: list[Turn]
    language: str
    note_section: str
    made_up: bool
    summaries: list[str] = about("A, B and so on, in this rater's order.")


class Question(BaseModel):
    name: str
    kind: Kind
    prompt: str
    options: dict[str, str] = about("Each value's label.")


class Screen(BaseModel):
    item: Item | None
    phase: int = about("From 1.")
    practice: bool
    instructions: str
    ties: bool = about("Whether ties are allowed.")
    questions: list[Question]
    checker: ShownChecker = sometimes()


class NextItem(Screen):
    why_nothing: str | None = about("Why there is no item.")
    consent: str | None = about("What the rater has yet to agree to.")
    completion_code: str | None = about("For a crowd participant who has finished.")
    progress: Progress


class Case(Screen):
    tallies: dict[str, dict[str, int]] = sometimes("By question, how many gave each answer.")
    chosen: dict[str, str] = sometimes("The standing adjudication, or else the answers on which all agree.")


class Stop(Screen):
    use: annotation.Item.Use


class Preview(BaseModel):
    instructions: str
    consent: str
    items: list[Stop] = about("For each phase: all its practice, a few items, and all its checks.")
