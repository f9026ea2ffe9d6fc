"""Fits the coefficients in secondread/hints/weights.toml to clean French dispatch reports and their planted faults."""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from scipy import optimize, special

from benchmarks.hints import case, planted_in
from secondread.hints.call import Call
from secondread.hints.finding import read_sentences
from secondread.hints.negation import conflicts
from secondread.hints.support import find_support, gaps
from secondread.hints.weighing import Signals

FAULTS = {"negation": "negation", "invented": "unsupported"}
ROUNDS = 3

Example = tuple[Sequence[Signals], bool]
"""The signals of each term or sentence in a span, and whether the span is a fault."""


def suspects(call: Call, row: Mapping[str, Any], report: str) -> dict[tuple[str, int, int], list[Signals]]:
    """By kind of flag and span."""
    found = defaultdict(list)
    for sentence in read_sentences(case(row, report), call.language):
        if not sentence.inferred:
            for span, _, signals in conflicts(sentence.reading, call, advice=sentence.advice):
                found["negation", *span].append(signals)
            if (support := find_support(sentence.reading, call)).missing:
                found["unsupported", *sentence.span].append(gaps(sentence.reading, support, call))
    return found


def examples(calls_file: Path, reports_file: Path) -> Iterator[tuple[str, Example]]:
    rows, reports, faults = planted_in(calls_file, reports_file, seeds=10)
    for key, report in reports.items():
        call = Call(rows[key]["turns"], rows[key]["language"])
        yield from ((kind, (own, False)) for (kind, _, _), own in suspects(call, rows[key], report).items())
        for fault in dict.fromkeys(each for each in faults if each.id == key and each.kind in FAULTS):
            for (kind, start, end), own in suspects(call, rows[key], fault.text).items():
                if kind == FAULTS[fault.kind] and start < fault.end and fault.start < end:
                    yield kind, (own, True)


def fit(found: Sequence[Example]) -> dict[str, float]:
    """A ridge logistic regression. A span is as suspect as its worst term, so each round picks that term again."""
    names = list(dict.fromkeys(name for own, _ in found for signals in own for name in signals))
    spans = [np.array([[1, *(signals.get(name, 0) for name in names)] for signals in own]) for own, _ in found]
    signs = np.array([1 if faulty else -1 for _, faulty in found])

    def loss(weights: np.ndarray, table: np.ndarray) -> float:
        return float(weights[1:] @ weights[1:] / 2 - special.log_expit(signs * (table @ weights)).sum())

    weights = np.zeros(1 + len(names))
    for _ in range(ROUNDS):
        weights = optimize.minimize(loss, weights, (np.array([span[np.argmax(span @ weights)] for span in spans]),)).x
    return dict(zip(["intercept", *names], weights, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", nargs=2, type=Path, action="append", required=True, metavar=("CALLS", "REPORTS"))
    found = [example for files in parser.parse_args().set for example in examples(*files)]
    for kind in FAULTS.values():
        weights = fit([example for own, example in found if own == kind])
        print(f"[{kind}]", *(f"{name} = {weight:.2f}" for name, weight in weights.items()), "", sep="\n")


if __name__ == "__main__":
    main()
