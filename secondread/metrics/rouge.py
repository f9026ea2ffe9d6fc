"""ROUGE-1, ROUGE-2 and ROUGE-L (Lin, 2004): the mean F1, each against the reference that suits it best."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
from rapidfuzz.distance import LCSseq

from secondread.metrics.tally import Case, Tally, averaged, by_language
from secondread.metrics.words import words

KEYS = ("rouge1", "rouge2", "rougeL")


def tallies(cases: Sequence[Case]) -> dict[str, Tally]:
    return tallied(np.array([rouge(case) for case in cases]), {case.language for case in cases})


def tallied(scores: np.ndarray, languages: Iterable[str]) -> dict[str, Tally]:
    """From each case's `rouge`."""
    stemmer = by_language({language: "porter" if language == "en" else "no" for language in languages})
    method = f"multi:max|mean:f1|case:lower|tok:unicode-words+cjk-chars|stem:{stemmer}"
    return {key: averaged(column, method) for key, column in zip(KEYS, scores.T, strict=True)}


def rouge(case: Case) -> list[float]:
    """One summary's three scores, from 0 to 1."""
    summary = words(case.summary, case.language)
    each = [_against(summary, words(reference, case.language)) for reference in case.references]
    return [max(scores) for scores in zip(*each, strict=True)]


def _against(summary: list[str], reference: list[str]) -> tuple[float, float, float]:
    length = len(summary) + len(reference)
    singles = (Counter(summary) & Counter(reference)).total()
    pairs = (Counter(pairwise(summary)) & Counter(pairwise(reference))).total()
    return _f1(singles, length), _f1(pairs, length - 2), _f1(LCSseq.similarity(summary, reference), length)


def _f1(shared: int, both_lengths: int) -> float:
    return 2 * shared / both_lengths if shared else 0.0
