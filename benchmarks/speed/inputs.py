"""The two sizes, and made-up files of each."""

import json
import random
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from tests import samples
from tests.system.site import ROOT


@dataclass(frozen=True)
class Size:
    dialogues: int
    """With a QUARTZ run on them all, and a pairwise study of three ratings each."""
    file: int
    """Dialogues in the file that is imported and scored, and in the faithful run's corpus ten times over."""
    scored: int
    """Dialogues in the Likert study. Each has two summaries, which four people score on four scales."""
    reports: int
    abstracts: int
    turns: int
    """Of a meeting."""


SIZES = {"usual": Size(1000, 500, 100, 60, 300, 150), "large": Size(100_000, 5000, 1000, 600, 10_000, 1500)}


def _words() -> list[str]:
    visits = (ROOT / "fixtures/clinic-visits.jsonl").read_text().splitlines()
    return [word for line in visits for word in json.loads(line)["dialogue"].split() if ":" not in word]


def dialogues(size: int, seed: int, systems: tuple[str, ...], turns: int = 10) -> Iterator[dict]:
    """Turns of 13 words, with no stated language."""
    chance, words = random.Random(seed), _words()

    def text(length: int) -> str:
        return " ".join(chance.choices(words, k=length))

    for number in range(size):
        yield {
            "id": number,
            "dialogue": "\n".join(f"{('Doctor', 'Patient')[turn % 2]}: {text(13)}" for turn in range(turns)),
            "summaries": {system: text(30) for system in systems},
        }


def write_inputs(folder: Path, size: int) -> None:
    (folder / "calls.jsonl").write_text(samples.jsonl(dialogues(size, 0, tuple(samples.SYSTEMS))))


def write_files(folder: Path, size: Size, seed: int) -> None:
    lines = [
        line | {"split": "train" if line["id"] % 10 else "test"}
        for line in dialogues(size.dialogues, seed, (*samples.SYSTEMS, "reference"))
    ]
    (folder / "calls.jsonl").write_text(samples.jsonl(lines))
    (folder / "some.jsonl").write_text(samples.jsonl(lines[: size.file]))
    (folder / "trials.jsonl").write_text(samples.jsonl(abstracts(size.abstracts, seed)))
    (folder / "some-trials.jsonl").write_text(samples.jsonl(islice(abstracts(size.abstracts, seed), size.file // 10)))
    (folder / "ratings.csv").write_text("\n".join(likert(size.scored, seed)))


def abstracts(size: int, seed: int) -> Iterator[dict]:
    chance, words = random.Random(seed), _words()
    for number in range(size):
        said = [" ".join(chance.choices(words, k=20)).capitalize() + "." for _ in range(12)]
        yield {
            "id": str(number),
            "title": f"Trial {number}: {said[0]}",
            "abstract": f"Methods: We randomly assigned {number + 20} adults to two groups. {' '.join(said[1:])}",
            "year": chance.randrange(2008, 2026),
            "journal": f"Journal {chance.randrange(size // 10)}",
        }


def likert(size: int, seed: int) -> Iterator[str]:
    chance = random.Random(seed)
    yield "item,rater,question,value,system,dialogue"
    for dialogue in range(size):
        for system in (0, 1):
            worth = chance.gauss(3 + system / 4)
            for rater in chance.sample(range(max(4, size // 50)), 4):
                for question in range(4):
                    value = min(5, max(1, round(chance.gauss(worth, 0.8))))
                    yield f"d{dialogue}-{system},r{rater},q{question},{value},s{system},d{dialogue}"
