"""Whether a QUARTZ run's time per dialogue and peak memory stay flat as a corpus grows. No model is involved."""

import argparse
import multiprocessing
import os
import random
import resource
import tempfile
from collections import deque
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.interfaces import print_table
from tests.system.site import Site

WRITERS = ("keeps-4", "keeps-7", "keeps-9-guesses")
QUESTIONS = 10


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[100, 1000], help="numbers of dialogues")
    columns = {}
    for size in parser.parse_args().sizes:
        with (
            tempfile.TemporaryDirectory() as folder,
            ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh,
        ):
            site = Site(Path(folder))
            site.load(map(dialogue, range(size)))
            columns[f"{size:,} dialogues"] = fresh.submit(measure, site.home).result()
    print_table(columns)


def dialogue(number: int) -> dict:
    """No two share a fact, so none gains from another's cached calls."""
    draw = random.Random(number)
    turns = (f"{'AB'[n % 2]}: k{draw.getrandbits(40)} is v{draw.getrandbits(40)}." for n in range(QUESTIONS))
    return {"id": number, "language": "en", "dialogue": "\n".join(turns)}


def measure(home: Path) -> dict[str, str]:
    """A worker's whole path, database and reply cache included, with the tests' scripted engine for models."""
    import django

    os.environ.update(SECONDREAD_HOME=str(home), DJANGO_SETTINGS_MODULE="apps.core.settings")
    django.setup()
    from apps.corpus.models import Corpus
    from apps.pipeline import execution, runs, workers
    from secondread.engines.cache import ReplyCache
    from tests.scripted import scripted_pool

    execution.open_pool = lambda waiting: scripted_pool(deque(maxlen=0), ReplyCache(home / "replies.sqlite3"))
    options = {"ranker": "listwise", "questions": QUESTIONS}
    run = runs.create_run(method="quartz", corpus=Corpus.objects.get(), models=WRITERS, options=options)
    execution.execute(run.id, workers.register([]))
    run = runs.with_counts().get()
    assert run.picked == run.dialogues, run.error
    return {
        "Time per dialogue": f"{1000 * run.seconds / run.dialogues:.0f} ms",
        "Calls per dialogue": f"{run.usage['calls'] / run.dialogues:.0f}",
        "Peak memory": f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB",
    }


if __name__ == "__main__":
    main()
