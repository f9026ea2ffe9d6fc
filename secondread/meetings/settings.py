"""The settings of a meeting run."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, model_validator

from secondread.engines.tuning import Recipe, as_list
from secondread.meetings.chunks import PASSAGE_LENGTH
from secondread.meetings.extractors import Kind
from secondread.meetings.records import BASELINE, START, Generator, Reading, Training, Variant

# To train, by device and then by language.
GENERATORS = {
    "cpu": {"en": "facebook/bart-base", "fr": "moussaKam/barthez"},
    "gpu": {"en": "facebook/bart-large-cnn", "fr": "moussaKam/barthez"},
}


class Settings(Recipe):
    rank: int = Field(32, ge=1, le=512)
    alpha: int = Field(64, ge=1, le=4096)
    learning_rate: float = Field(1e-3, gt=0, le=0.1)
    batch_size: int = Field(2, ge=1, le=1024)
    epochs: int = Field(5, ge=1, le=100, description="On the start of each meeting, or on extracts alone.")
    further_epochs: int = Field(1, ge=1, le=100, description="On extracts after the start, and on parts.")
    examples: int = Field(0, ge=0, description="The most meetings that the generator learns from; 0 for all.")
    parts: int = Field(3, ge=1, description="With `all`, the most parts of one meeting that it learns from.")
    denoising: int = Field(0, ge=0, le=100, description="Damaged windows of each meeting to restore, before training.")
    train: bool | None = Field(None, description="Default: an encoder–decoder is trained, and any other is not.")
    training: Annotated[tuple[Training, ...], BeforeValidator(as_list)] = Field((Training.BOTH,), min_length=1)
    cross: bool = Field(False, description="Give every generator every reading.")

    extractors: Annotated[tuple[Kind, ...], BeforeValidator(as_list)] = Field((Kind.ALL,), min_length=1)
    keep: Annotated[tuple[Annotated[int, Field(ge=0, le=10_000)], ...], BeforeValidator(as_list)] = Field(
        (0,), min_length=1, description="How many chunks to keep; 0 for the best that fit."
    )
    chunks: int = Field(0, ge=0, le=10_000, description="Runs of equally many turns; 0 makes each passage a chunk.")
    passage: int = Field(PASSAGE_LENGTH, ge=50, le=5000, description="The length of a passage, in characters.")
    redundancy: float = Field(0.5, ge=0, le=10, description="How far a chunk loses by being like a better one.")

    context: int = Field(2560, ge=128, description="The most tokens of a meeting in one prompt, if the model has room.")
    summary_tokens: int = Field(0, ge=0, le=1000, description="The summary's length; 0 to suit the references.")
    beams: int = Field(4, ge=1, le=20)

    @model_validator(mode="before")
    @classmethod
    def _keeping_needs_an_extractor(cls, values: dict[str, Any]) -> dict[str, Any]:
        keeps = as_list(values.get("keep", 0)) not in (["0"], [0], (0,))
        return {"extractors": Kind.COSINE} | values if keeps else values

    @property
    def readings(self) -> list[Reading]:
        each = (Reading(kind, keep * (kind != Kind.ALL)) for kind in self.extractors for keep in self.keep)
        return list(dict.fromkeys(each))

    def variants(self, *, trained: bool) -> list[Variant]:
        """The first one's summary becomes the meeting's. Truncation joins them wherever its generator is trained."""
        trainings = self.training if trained else (Training.NONE,)
        found = [Variant(_generator(training, each), each) for training in trainings for each in self.readings]
        found += [BASELINE] * any(training in (Training.START, Training.BOTH) for training in trainings)
        found += [Variant(one.generator, other.reading) for one in found for other in found if self.cross]
        return list(dict.fromkeys(found))


def _generator(training: Training, reading: Reading) -> Generator:
    if training in (Training.NONE, Training.START):
        return Generator(training)
    return Generator(Training.START) if reading == START else Generator(training, reading)
