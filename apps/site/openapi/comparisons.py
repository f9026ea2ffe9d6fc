"""What the comparison's routes take and return. docs/comparing.md says what each figure means."""

from pydantic import BaseModel

from apps.site.openapi.figures import Estimate
from apps.site.openapi.shapes import about, sometimes


class ComparisonChoice(BaseModel):
    split: str = sometimes()
    systems: list[str] = sometimes("To put in one table of scores. Default: all of them.")
    run: int = sometimes("The id of a selection run. Default: the latest.")


class ComparedSystem(BaseModel):
    system: str
    role: str = about("`imported`, `model`, `selection`, `tuned`, `reviewed` or `reference`.")


class SystemCoverage(ComparedSystem):
    dialogues: int
    trained: int
    scorable: int


class ScoredSystem(ComparedSystem):
    metrics: dict[str, Estimate] = about("From 0 to 100, under the keys of `secondread score`.")
    words: float = about("The mean length.")
    empty: int = about("Summaries that failed or were empty, and scored 0.")


class PairedDifference(BaseModel):
    system: str
    against: str
    metrics: dict[str, Estimate]


class DialoguesLeftOut(BaseModel):
    cause: str = about("`no_reference`, `trained` or `no_summary`.")
    system: str | None
    dialogues: int


class ScoreTable(BaseModel):
    dialogues: int = about("The same for every row.")
    rows: list[ScoredSystem]
    differences: list[PairedDifference]
    left_out: list[DialoguesLeftOut]
    signatures: dict[str, str]


class TunedSystem(BaseModel):
    system: str
    base_model: str
    base: str | None = about("The untuned system that it is paired with.")
    examples: dict[str, int] = about("How many were `picks`, `references` and reports by `experts`.")


class WinRates(BaseModel):
    dialogues: int
    trained: int = about("How many of them a tuned writer was trained on.")
    writers: dict[str, Estimate] = about("From 0 to 1, each with its `wins`.")
    responders: dict[str, Estimate] = about("Empty unless there are several.")


class JudgedSystem(ComparedSystem):
    scores: dict[str, Estimate] = about("By scale.")
    mean: Estimate | None = about("Over the scales, if they are alike.")
    trained: int


class JudgeTable(BaseModel):
    study: str
    study_id: int
    judge: str
    dialogues: int
    scales: dict[str, str] = about("Each one's question, by name.")
    rows: list[JudgedSystem]


class Subpool(BaseModel):
    members: list[str]
    metrics: dict[str, float] = about("With `same_pick`, the percentage of picks that are the whole pool's.")
    empty: int = about("Dialogues with no pick.")
    borrowed: list[str] = about("Other members' models, for parts that none of its own had.")


class PoolSize(BaseModel):
    size: int
    subpools: int
    metrics: dict[str, dict[str, float | None]] = about("Each with its `mean` and `sd`.")


class PoolSizes(BaseModel):
    run: int
    dialogues: int
    trained: int
    helpers: list[str] = about("Models that only ask, answer or judge.")
    subpools: list[Subpool]
    sizes: list[PoolSize]
    calls: dict[str, int] = about("Those `made` and `cached`, and the `summaries`, `answers` and `rankings` reused.")


class PendingWork(BaseModel):
    dialogues: int
    run: int | None = about("The run that has it in hand, or that stopped short.")


class CorpusComparison(BaseModel):
    corpus: str
    split: str
    run: int | None
    dialogues: int
    with_references: int
    systems: list[SystemCoverage]
    scores: list[ScoreTable]
    tuned: list[TunedSystem]
    wins: WinRates | None
    judges: list[JudgeTable] = about("Only from studies that the caller may read.")
    pool_size: PoolSizes | None
    pending: dict[str, PendingWork] = about("Under `overlap`, `bertscore` and `subpools`.")
