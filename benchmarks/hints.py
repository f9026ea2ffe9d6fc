"""How many planted faults the review hints flag, and how often they flag a clean report."""

import argparse
import json
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

from benchmarks.faults import KINDS, Fault, plant
from secondread.entities.drugs import find_drugs
from secondread.entities.words import find_words
from secondread.hints import find_hints
from secondread.hints.records import Case, Flag, Hints
from secondread.records import transcript
from secondread.review.sections import split
from secondread.review.template import built_in

DRAWS = 2000


def case(call: Mapping[str, Any], report: str, template: str = "dispatch") -> Case:
    return Case(call["turns"], call["language"], report, split(report, built_in(template)))


def new_flags(fault: Fault, clean: str, before: Hints, after: Hints) -> list[Flag]:
    """Those on the planted words that the clean report did not have in the same place, of whatever kind."""
    shift = len(fault.text) - len(clean)
    old = [(flag.start, flag.end) for flag in before.flags]
    on_it = [flag for flag in after.flags if flag.start < fault.end and fault.start < flag.end]
    kinds = {flag.kind for flag in before.flags if flag.start < fault.end - shift and fault.start < flag.end}
    moved = {*old, *((start, end + shift) for start, end in old), *((start + shift, end + shift) for start, end in old)}
    return [f for f in on_it if (f.start, f.end) not in moved and (fault.kind == "invented" or f.kind not in kinds)]


def names(words: str, dropped: str) -> bool:
    """Whether an omission has the dropped drug under any name, or else one of the dropped thing's longer words."""
    ours, theirs = find_words(words, "fr"), find_words(dropped, "fr")
    if drugs := find_drugs(theirs):
        return any(one.is_same(other) for one in find_drugs(ours) for other in drugs)
    return bool({word.stem for word in ours if len(word.plain) > 3} & {word.stem for word in theirs})


def is_flagged(fault: Fault, clean: str, before: Hints, after: Hints) -> bool:
    if fault.kind != "dropped":
        return bool(new_flags(fault, clean, before, after))
    return any(names(found.words, fault.dropped) for found in after.omissions if found not in before.omissions)


def interval(tops: Sequence[float], bottoms: Sequence[float]) -> np.ndarray:
    """Of a ratio, by resampling calls: faults planted in one report are not independent."""
    draws = np.random.default_rng(0).integers(len(tops), size=(DRAWS, len(tops)))
    top, bottom = np.array(tops)[draws].sum(axis=1), np.array(bottoms)[draws].sum(axis=1)
    return np.percentile(top[bottom > 0] / bottom[bottom > 0], [2.5, 97.5])


def planted(calls_file: Path, reports_file: Path, seeds: int) -> None:
    reports = {row["id"]: next(iter(row["summaries"].values())) for row in _rows(reports_file)}
    calls = {row["id"]: row for row in _rows(calls_file) if row["id"] in reports}
    texts = {key: transcript(call["turns"]) for key, call in calls.items()}
    # A seed may plant the same fault as another. It counts each time, so that every seed weighs the same.
    faults = [fault for seed in range(seeds) for fault in plant(reports, texts, seed)]
    started = time.process_time()
    clean = {key: find_hints(case(calls[key], report)) for key, report in reports.items()}
    seconds = (time.process_time() - started) / len(reports)
    caught = {
        fault: is_flagged(fault, reports[fault.id], clean[fault.id], find_hints(case(calls[fault.id], fault.text)))
        for fault in set(faults)
    }
    print("| Fault | Planted | Distinct | Flagged | Share | 95% interval |\n|---|---|---|---|---|---|")
    for kind in (*KINDS, "all"):
        if own := [fault for fault in faults if kind in (fault.kind, "all")]:
            totals, hits = Counter(f.id for f in own), Counter(f.id for f in own if caught[f])
            low, high = interval([hits[key] for key in reports], [totals[key] for key in reports])
            counts = f"{len(own)} | {len(set(own))} | {hits.total()} | {hits.total() / len(own):.1%}"
            print(f"| {kind} | {counts} | {low:.0%}–{high:.0%} |")
    false = [[hint.kind for hint in (*hints.flags, *hints.omissions)] for hints in clean.values()]
    low, high = interval([len(kinds) for kinds in false], [1] * len(false))
    by_kind = Counter(kind for kinds in false for kind in kinds)
    print(
        f"\nFalse flags per clean report: {by_kind.total() / len(false):.2f} ({low:.2f}–{high:.2f}), of {len(false)}."
    )
    print(f"By kind: {dict(by_kind.most_common())}. Reports with none: {false.count([])}.")
    print(f"Processor time per report: {seconds * 1000:.0f} ms.")


def _rows(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines() if line.strip()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("calls", type=Path)
    parser.add_argument("reports", type=Path)
    parser.add_argument("--seeds", type=int, default=10)
    options = parser.parse_args()
    planted(options.calls, options.reports, options.seeds)


if __name__ == "__main__":
    main()
