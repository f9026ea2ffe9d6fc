"""The review hints against planted faults, clean reports, and people's scores in the MTS-Dialog study."""

import argparse
import csv
import json
import re
import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import stats

from benchmarks.faults import KINDS, Fault, plant
from secondread.entities.drugs import find_drugs
from secondread.entities.words import find_words
from secondread.formats.turns import parse_turns
from secondread.hints import find_hints
from secondread.hints.records import Case, Flag, Hints
from secondread.records import transcript
from secondread.review.sections import split
from secondread.review.template import built_in

DRAWS = 2000
UNNAMED = re.compile("médicament|traitement|comprimé|cachet", re.IGNORECASE)


def case(call: Mapping[str, Any], report: str, template: str = "dispatch") -> Case:
    return Case(call["turns"], call["language"], report, split(report, built_in(template)))


def new_flags(fault: Fault, clean: str, before: Hints, after: Hints) -> list[Flag]:
    """Those on the planted words, but for any kind that the clean report already had there."""
    end = fault.end - (len(fault.text) - len(clean))
    old = {flag.kind for flag in before.flags if flag.start < end and fault.start < flag.end}
    return [flag for flag in after.flags if flag.start < fault.end and fault.start < flag.end and flag.kind not in old]


def names(words: str, dropped: str) -> bool:
    """Whether an omission has the dropped drug under any name, or else one of the dropped thing's longer words."""
    ours, theirs = find_words(words, "fr"), find_words(dropped, "fr")
    if drugs := find_drugs(theirs):
        return any(one.is_same(other) for one in find_drugs(ours) for other in drugs)
    if UNNAMED.search(words) and UNNAMED.search(dropped):
        return True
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


def planted_in(calls_file: Path, reports_file: Path, seeds: int) -> tuple[dict[str, Any], dict[str, str], list[Fault]]:
    """The calls and their clean reports by id, and the faults."""
    reports = {row["id"]: next(iter(row["summaries"].values())) for row in _rows(reports_file)}
    calls = {row["id"]: row for row in _rows(calls_file) if row["id"] in reports}
    texts = {key: transcript(call["turns"]) for key, call in calls.items()}
    # A seed may plant the same fault as another. It counts each time, so that every seed weighs the same.
    return calls, reports, [fault for seed in range(seeds) for fault in plant(reports, texts, seed)]


def planted(calls_file: Path, reports_file: Path, seeds: int) -> None:
    calls, reports, faults = planted_in(calls_file, reports_file, seeds)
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


def correlations(folder: Path) -> None:
    """The scores belong to the summaries by row order. Each dialogue has four, so intervals resample dialogues."""
    summaries = _table(folder / "MTS-Dialog-Automatic-Summaries-ValidationSet.csv")
    scores = _table(folder / "MTS-Dialog-Manual-Scores4CorrelationStudy.csv")
    rows, dialogues = [], defaultdict(list)
    for place, (row, score) in enumerate(zip(summaries, scores, strict=True)):
        text = row["Automatic Summary"]
        hints = find_hints(case({"turns": parse_turns(row["Dialogue"]), "language": "en"}, text, "free"))
        dialogues[row["Dialogue"]].append(place)
        flags, words = len(hints.flags), len(text.split())
        rates = float(score["HallucinationRate"]), float(score["OmissionRate"])
        rows.append((flags, flags / max(len(hints.support), 1), len(hints.omissions), words, *rates))
    table, groups = np.array(rows), list(dialogues.values())
    draws = np.random.default_rng(0).integers(len(groups), size=(DRAWS, len(groups)))
    samples = [stats.spearmanr(table[np.concatenate([groups[at] for at in draw])]).statistic for draw in draws]
    whole, (low, high) = stats.spearmanr(table).statistic, np.nanpercentile(samples, [2.5, 97.5], axis=0)
    print("| Spearman's ρ | Hallucination rate | Omission rate |\n|---|---|---|")
    for at, name in enumerate(["Flags", "Flags per sentence", "Omissions", "Words in the summary"]):
        cells = [f"{whole[at, rate]:.2f} ({low[at, rate]:.2f} to {high[at, rate]:.2f})" for rate in (-2, -1)]
        print(f"| {name} | {' | '.join(cells)} |")
    flagged, invented = table[:, 0] > 0, table[:, -2] > 0
    print(f"\n{len(table)} summaries of {len(groups)} dialogues. {(table[:, 2] > 0).sum()} have an omission listed.")
    print(f"With a flag: {flagged[invented].sum()} of the {invented.sum()} in which people found a hallucination,")
    print(f"and {flagged[~invented].sum()} of the other {(~invented).sum()}.")


def _table(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def _rows(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines() if line.strip()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    studies = parser.add_subparsers(dest="study", required=True)
    faults = studies.add_parser("planted", help="plant faults in clean French dispatch reports")
    faults.add_argument("calls", type=Path, help="JSON lines with id, language and turns")
    faults.add_argument("reports", type=Path, help="JSON lines with id and summaries, of which the first is read")
    faults.add_argument("--seeds", type=int, default=10)
    studies.add_parser("mts", help="correlate with people's scores").add_argument(
        "folder", type=Path, help="MTS-Dialog"
    )
    options = parser.parse_args()
    if options.study == "mts":
        correlations(options.folder)
    else:
        planted(options.calls, options.reports, options.seeds)


if __name__ == "__main__":
    main()
