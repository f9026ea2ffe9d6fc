"""Each summary's own figures, as plain lists. With them, any set of dialogues can be scored without its texts."""

import sys
from collections.abc import Callable, Collection, Sequence
from multiprocessing.connection import Connection

import numpy as np

from secondread.engines.base import ModelError
from secondread.engines.process import Child
from secondread.language import speaking
from secondread.lifeline import exit_with_parent
from secondread.metrics import bertscore, bleu, rouge
from secondread.metrics.tally import Case, Tally, averaged
from secondread.metrics.words import words

Figures = list[list[float]]
"""A row for each case."""


def overlap(cases: Sequence[Case]) -> Figures:
    """The number of words, the three ROUGE scores, then BLEU's counts."""
    return [
        [len(words(case.summary, case.language)), *rouge.rouge(case), *counts]
        for case, counts in zip(cases, bleu.counts(cases), strict=True)
    ]


def overlap_tallies(figures: np.ndarray, languages: Collection[str]) -> dict[str, Tally]:
    return rouge.tallied(figures[:, 1:4], languages) | bleu.tallied(figures[:, 4:], languages)


def lengths(figures: np.ndarray) -> np.ndarray:
    return figures[:, 0]


def similarity(
    cases: Sequence[Case], progress: Callable[[int, int], None], waiting: Callable[[], None]
) -> tuple[Figures, str]:
    """BERTScore and its method, from a child process, so that the caller never loads torch."""
    child = Child("BERTScore", waiting, __name__)
    try:
        child.send(cases)
        while isinstance(message := child.receive(), int):
            progress(message, len(cases))
        return message
    finally:
        child.close()


def similarity_tallies(figures: np.ndarray, method: str) -> dict[str, Tally]:
    return {"bertscore": averaged(figures[:, 0], method)}


def _serve(pipe: Connection) -> None:
    try:
        found = bertscore.tallies(pipe.recv(), "", None, lambda note: None, lambda done, total: pipe.send(done))
        pipe.send((found["bertscore"].parts[:, :1].tolist(), found["bertscore"].method))
    except ModelError as error:
        pipe.send(error)


if __name__ == "__main__":
    exit_with_parent()
    with speaking(sys.argv[2]):
        _serve(Connection(int(sys.argv[1])))
