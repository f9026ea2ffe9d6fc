"""QUARTZ's wall time beside the paper's procedure, on the same models, each with a cold cache."""

import argparse
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean

from benchmarks.padded import PaddedEngine
from benchmarks.paper import EveryCall, PaperQuartz
from secondread.engines.base import Engine, Generate
from secondread.engines.hub import locate
from secondread.engines.pool import Pool
from secondread.engines.transformers import load
from secondread.engines.transformers.causal import CausalEngine
from secondread.formats.dialogues import read_dialogues
from secondread.formats.source import Source
from secondread.prompts import built_in, default_task
from secondread.quartz.method import Quartz
from secondread.quartz.outcome import Outcome
from secondread.quartz.settings import PRESETS, Settings, all_parts
from secondread.records import Dialogue

MODELS = "HuggingFaceTB/SmolLM2-135M-Instruct,HuggingFaceTB/SmolLM2-360M-Instruct,ibm-granite/granite-4.0-350m"
OPENINGS = (
    "Who", "What", "Why", "Where", "When", "How", "Which", "Does", "Is", "Did", "Has", "Will", "Can", "Was", "Are",
)  # fmt: skip
WAYS = ("probability", "listwise", "paper")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--limit", type=int, default=3)
    parser.add_argument("--questions", type=int, default=10, choices=range(10, len(OPENINGS) + 1))
    parser.add_argument("--models", default=MODELS)
    parser.add_argument("--ways", nargs="+", choices=WAYS, default=WAYS)
    arguments = parser.parse_args()
    dialogues = read_dialogues(Source.read(arguments.file)).dialogues[: arguments.limit]
    engines = {model: load(locate(model)) for model in arguments.models.split(",")}
    for engine in engines.values():  # Loading and the first pass are left out of every way.
        list(engine.generate([Generate("Say hello.", 4, r"\w+")]))
    results = {way: timed(way, dialogues, engines, arguments.questions) for way in arguments.ways}
    paper_seconds, paper = results.pop("paper", (0, []))
    for way, (seconds, outcomes) in results.items() if paper else ():
        pairs = list(zip(outcomes, paper, strict=True))
        print(
            f"{way}: {paper_seconds / seconds:.1f} times faster than the paper's procedure; of {len(pairs)} dialogues, "
            f"{sum(a.winner == b.winner for a, b in pairs)} have its pick "
            f"and {sum(a.standings == b.standings for a, b in pairs)} its very scores"
        )


def varied(count: int) -> str:
    """Left alone, models this small stop after a few questions or repeat one. The paper has ten or more from each."""
    return "".join(rf"Q: {word} [^\n?]{{4,100}}\?\nA: [^\n]{{1,80}}\n\n?" for word in OPENINGS[:count])


def timed(way: str, dialogues: Sequence[Dialogue], engines: dict, questions: int) -> tuple[float, list[Outcome]]:
    def engine(name: str) -> Engine:
        own = engines[name]
        padded = way == "paper" and isinstance(own, CausalEngine)
        return PaddedEngine(name, own.model, own.tokenizer) if padded else own

    def report(now: str, *progress: object) -> None:
        nonlocal stage, then
        seconds[stage] += time.perf_counter() - then
        stage, then = now, time.perf_counter()

    pool = (EveryCall if way == "paper" else Pool)(load=lambda files: engine(files.name))
    for name in engines:
        pool.files(name)
    preset = PRESETS["cpu-english" if way == "probability" else "paper"]
    settings = Settings(**preset.settings.model_dump() | all_parts(*engines) | {"questions": questions})
    task = built_in(default_task(dialogues[0]))
    method = (PaperQuartz if way == "paper" else Quartz)(pool, settings, task, report, varied)
    bare = [Dialogue(dialogue.id, dialogue.turns, label=dialogue.label) for dialogue in dialogues]
    seconds: Counter[str] = Counter()
    stage, then = "Starting", time.perf_counter()
    outcomes = method.run(bare)
    report("")
    count = len(outcomes)
    print(
        f"{way}: {seconds.total() / count:.1f} s, {fmean(len(o.pairs) for o in outcomes):.1f} distinct questions and "
        f"{pool.usage['calls'] / count:.0f} calls per dialogue",
        *(f"  {name}: {own / count:.1f} s" for name, own in seconds.items() if own > 0.1),
        sep="\n",
        flush=True,
    )
    return seconds.total(), outcomes


if __name__ == "__main__":
    main()
