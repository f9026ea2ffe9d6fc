"""How often the report's 95% intervals hold the truth, in seeded simulations of studies with 100 items."""

import argparse
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any

import numpy as np

from secondread.agreement.ratings import TIE, Kind, Rating
from secondread.agreement.report import Asked, report

BAND = (0.93, 0.97)
JUDGE = "judge"
Path = tuple[str, ...]


@dataclass(frozen=True)
class Design:
    """A summary's quality is its system's, plus its dialogue's and its own. A rater sees it with a bias and noise."""

    kind: Kind
    systems: Sequence[float] = (0,)
    dialogues: int = 100
    shared: float = 0
    """The share of the variance in quality that comes from the dialogue."""
    apart: bool = False
    """Whether each dialogue has only one of the items that it could have."""
    raters: int = 3
    noise: float = 0.8
    missing: float = 0
    cuts: Sequence[float] = (-1.8, -0.7, 0.3, 1.4)
    """Where one answer gives way to the next."""
    judged: int = 0
    """How many times as many dialogues a judge rates as people do."""


DESIGNS = {
    "high": Design(Kind.SCALE, noise=0.35, judged=4),
    "low": Design(Kind.SCALE, (0, 0.4), apart=True, noise=1.8, cuts=(-3, -1.2, 0.5, 2.2), judged=1),
    "ceiling": Design(Kind.SCALE, cuts=(-2.8, -2.1, -1.3, -0.3), judged=4),
    "missing": Design(Kind.SCALE, raters=5, missing=0.4),
    "50×2": Design(Kind.SCALE, (0, 0.4), 50, shared=0.7, judged=4),
    "25×4": Design(Kind.SCALE, (0, 0.2, 0.4, 0.6), 25, shared=0.7),
    "yes/no": Design(Kind.CATEGORY, raters=2, cuts=(0,)),
    "85% yes": Design(Kind.CATEGORY, cuts=(-1.35,)),
    "95% yes": Design(Kind.CATEGORY, cuts=(-2.1,)),
    "clear yes/no": Design(Kind.CATEGORY, noise=0.12, cuts=(0,)),
    "pair": Design(Kind.PREFERENCE, (0, 0.5), cuts=(-0.4, 0.4), judged=4),
    "4 systems": Design(Kind.PREFERENCE, (0, 0.3, 0.6, 1), apart=True, cuts=(-0.4, 0.4)),
    "33×3 pairs": Design(Kind.PREFERENCE, (0, 0.3, 0.8), 33, cuts=(-0.4, 0.4)),
    "25×4 ranks": Design(Kind.RANK, (0, 0.2, 0.4, 0.8), 25),
    "25×4 best": Design(Kind.BEST, (0, 0.2, 0.4, 0.8), 25),
}


def simulate(design: Design, chance: np.random.Generator, *, sharing: bool = True) -> list[Rating]:
    """The raters' biases are the same in every study: the intervals speak of these raters on other dialogues."""
    size, dialogues = len(design.systems), design.dialogues * max(design.judged, 1)
    quality = np.sqrt(design.shared) * chance.normal(size=(dialogues, 1)) + design.systems
    quality += np.sqrt(1 - design.shared) * chance.normal(size=(dialogues, size))
    shown: list[tuple[str, ...]] = [(f"s{system}",) for system in range(size)]
    if design.kind == Kind.PREFERENCE:
        shown = [(f"s{a}", f"s{b}") for a, b in combinations(range(size), 2)]
        quality = np.stack([quality[:, a] - quality[:, b] for a, b in combinations(range(size), 2)], axis=1)
    biases = np.r_[np.linspace(-0.25, 0.25, design.raters), 0.4]
    seen = quality[..., None] + biases + design.noise * chance.normal(size=(*quality.shape, len(biases)))
    answers = _answers(design, seen)
    given = chance.random(seen.shape) >= design.missing
    given[design.dialogues :], given[..., -1] = False, design.judged > 0
    if design.apart:
        given &= (np.arange(dialogues)[:, None] % len(shown) == np.arange(len(shown)))[..., None]

    ratings = []
    for (dialogue, place, rater), answer, score in zip(
        np.argwhere(given).tolist(), answers[given].tolist(), seen[given].tolist(), strict=True
    ):
        names, model = shown[place], rater == design.raters
        item, who, source = f"{dialogue}:{'/'.join(names)}", JUDGE if model else f"r{rater}", str(dialogue) * sharing
        if design.kind == Kind.PREFERENCE:
            figures = (1 / (1 + np.exp(-score)), float(answer == 1)) if model else ()
            ratings.append(Rating(item, who, (names[1], TIE, names[0])[answer], "", source, names, model, *figures))
        else:
            weighted = 1 + len(design.cuts) / (1 + np.exp(-score)) if model else None
            ratings.append(Rating(item, who, _scale(design)[answer], names[0], source, (), model, weighted))
    return ratings


def _answers(design: Design, seen: np.ndarray) -> np.ndarray:
    """Places on the scale. In a ranking, summaries that seem nearly as good tie."""
    if design.kind in (Kind.RANK, Kind.BEST):
        rough = (seen * 2).round()
        better = (rough[:, None] > rough[:, :, None]).sum(axis=2)
        return better if design.kind == Kind.RANK else (better == 0).astype(int)
    return np.digitize(seen, design.cuts)


def _scale(design: Design) -> tuple[str, ...]:
    words = {Kind.PREFERENCE: (TIE,), Kind.CATEGORY: ("no", "yes"), Kind.BEST: ("0", "1")}
    points = len(design.systems) if design.kind == Kind.RANK else len(design.cuts) + 1
    return words.get(design.kind) or tuple(str(point + 1) for point in range(points))


def figures(design: Design, ratings: Sequence[Rating]) -> dict[Path, dict[str, Any]]:
    """Every estimate in the report, by where it is. The first part of each path names the kind of estimate."""
    asked = Asked(design.kind, _scale(design), random_sample=design.judged > 1)
    found = report({"": ratings}, asked)["questions"][""]
    del found["krippendorff_alpha"]
    found["judge"] = found.pop("judges").get(JUDGE)
    return dict(_estimates(found, (), ()))


def _estimates(node: Any, keys: Path, names: Path) -> Iterator[tuple[Path, dict[str, Any]]]:
    if isinstance(node, list):
        for entry in node:
            if isinstance(entry, dict) and "value" in entry:
                yield from _estimates(entry, keys, (*entry.get("systems", ()), *entry.get("raters", ())))
    elif isinstance(node, dict):
        if "value" in node:
            yield (" ".join(keys), *names), node
        named = keys[-1:] and keys[-1].endswith(("means", "preference", "place", "strengths", "powered"))
        for key, child in node.items():
            yield from _estimates(child, *((keys, (*names, key)) if named else ((*keys, key), names)))


def coverage(
    name: str, replications: int, seed: int = 0, *, times: int = 500, sharing: bool = True
) -> dict[str, list[float]]:
    """For each kind of estimate, each one's coverage. The truth is that of a study `times` as large.

    A study that gives no interval counts as a miss.
    """
    design, chance = DESIGNS[name], np.random.default_rng([seed, zlib.crc32(name.encode())])
    large = replace(design, dialogues=design.dialogues * times)
    truths = {path: figure["value"] for path, figure in figures(large, simulate(large, chance)).items()}
    hits = dict.fromkeys(truths, 0)
    for _ in range(replications):
        for path, figure in figures(design, simulate(design, chance, sharing=sharing)).items():
            hits[path] += figure.get("low") is not None and figure["low"] <= truths[path] <= figure["high"]
    found = defaultdict(list)
    for path, count in hits.items():
        found[path[0]].append(count / replications)
    return dict(found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("designs", nargs="*", default=list(DESIGNS), help=f"any of: {', '.join(map(repr, DESIGNS))}")
    parser.add_argument("--replications", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--ignore-sharing", action="store_true", help="take each item for a dialogue of its own")
    options = parser.parse_args()
    if unknown := set(options.designs) - set(DESIGNS):
        parser.error(f"there is no design {min(unknown)!r}")
    columns = {
        name: coverage(name, options.replications, options.seed, sharing=not options.ignore_sharing)
        for name in options.designs
    }
    print(f"| Estimate | {' | '.join(columns)} |\n|---|{'---|' * len(columns)}")
    for kind in dict.fromkeys(kind for column in columns.values() for kind in column):
        print(f"| {kind} | {' | '.join(_cell(column.get(kind, [])) for column in columns.values())} |")
    shares = [share for column in columns.values() for own in column.values() for share in own]
    below, above = sum(share < BAND[0] for share in shares), sum(share > BAND[1] for share in shares)
    error = 1.96 * np.sqrt(0.95 * 0.05 / options.replications)
    print(f"\nOf {len(shares)} intervals, {below} cover under {BAND[0]:.0%} and {above} over {BAND[1]:.0%} (marked *).")
    print(f"Each figure rests on {options.replications:,} studies, so is good to ±{error * 100:.1f} points.")


def _cell(shares: Sequence[float]) -> str:
    ends = dict.fromkeys(f"{end(shares) * 100:.1f}" for end in (min, max) if shares)
    return "–".join(ends) + "*" * any(not BAND[0] <= share <= BAND[1] for share in shares)


if __name__ == "__main__":
    main()
