"""The longest that a rater's save waits for SQLite while large work is queued, or a corpus is deleted. Linux only."""

import argparse
import json
import tempfile
from pathlib import Path

from benchmarks.speed.inputs import abstracts
from benchmarks.streaming import command, write_files
from tests.system.site import Site

_SET_UP = (
    "import calls.jsonl --corpus calls",
    "import trials.jsonl --corpus trials",
    "study import rated ratings.csv --corpus calls",
    "study create sample --corpus calls --protocol likert --systems a,b --sample 100",
)
_WORK = {
    "Create a pairwise study": "study create pairs --corpus calls --protocol pairwise --systems a,b",
    "Create a review, and queue its hints": "study create review --corpus calls --protocol review --systems a",
    "Create an audit, and queue its checks": "study create audit --corpus trials --protocol checklist",
    "Queue a run": "run summarise --corpus calls",
    "Queue a judge, beyond its study's sample": "run judge --corpus calls --set study=sample",
    "Rewrite the database's file": "delete --leftovers",
    "Delete the dialogues, with their studies and runs": "delete --corpus calls --confirm calls",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", nargs="?", type=int, default=100_000, help="dialogues; a tenth as many abstracts")
    size = parser.parse_args().size
    with tempfile.TemporaryDirectory() as folder:
        site = Site(Path(folder))
        write_files(site.folder, size)
        (site.folder / "trials.jsonl").write_text("\n".join(map(json.dumps, abstracts(size // 10, seed=0))))
        for line in _SET_UP:
            site.run(*line.split())
        print("| | Peak memory, time and longest wait | The database afterwards |\n|---|---|---|")
        for name, line in _WORK.items():
            figures = command(site, line)
            stored = (site.home / "secondread.sqlite3").stat().st_size / 2**20
            print(f"| {name} | {figures} | {stored:.0f} MB |", flush=True)


if __name__ == "__main__":
    main()
