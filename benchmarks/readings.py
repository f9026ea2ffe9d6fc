"""Whether finer chunks and redundancy control give better summaries, with one generator for all.

python -m benchmarks.readings ami/train.jsonl ami/dev.jsonl ADAPTER_FOLDER
"""

import sys

import numpy as np
from scipy import stats

from secondread.engines.pool import Pool
from secondread.formats.dialogues import read_dialogues
from secondread.formats.source import Source
from secondread.meetings import prompts
from secondread.meetings.method import Generators, Meetings
from secondread.meetings.reading import Reader
from secondread.meetings.records import Generator, Training
from secondread.meetings.settings import Settings


def main(train_file: str, dev_file: str, model: str) -> None:
    train, dev = (read_dialogues(Source.read(path)).dialogues for path in (train_file, dev_file))
    with Pool() as pool:
        taught = Reader(pool, model, Settings()).measure(train, lambda _each: prompts.bare(""), 1)
        lengths = [(sum(each.counts), each.reference_tokens) for each in taught]
        generators, thesis = Generators({Generator(Training.NONE): model}, False, lengths), None
        for chunks, redundancy in ((10, 0), (0, 0), (0, 0.5), (10, 0.5)):
            settings = Settings(extractors="cosine", chunks=chunks, redundancy=redundancy)
            outcomes = Meetings(pool, settings, Reader(pool, model, settings), generators).run(dev)
            rouge = 100 * np.array([outcome.figures.rouge["cosine"] for outcome in outcomes])
            print(f"chunks={chunks} redundancy={redundancy}", rouge.mean(axis=0).round(2), flush=True)
            if thesis is None:
                thesis = rouge
            else:
                interval = np.round(stats.ttest_rel(rouge, thesis).confidence_interval(), 1).T.tolist()
                print("  less the first:", (rouge - thesis).mean(axis=0).round(1), interval, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
