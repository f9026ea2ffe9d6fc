"""Times every feature that needs no model through each interface, at a usual size and a large one, on made-up data."""

import argparse
import json
import multiprocessing
import re
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from types import SimpleNamespace

from benchmarks.speed.inputs import SIZES, Size, write_files, write_inputs
from tests.system.site import Site

__all__ = ["print_table", "timed", "write_inputs"]

INTERFACES = ("Page", "API", "Command", "Library")
_REPEATS = 5
_PATIENCE = 0.5
"""Seconds after which a cell is not repeated again."""

Table = dict[str, list[str]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="of the made-up data")
    parser.add_argument("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    parser.add_argument("--only", default="", metavar="PATTERN", help="the rows whose title has this")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="make the data here, or use what is there")
    parser.add_argument("--cpu", action="store_true", help="CPU time, to the nearest 10 ms, for a busy machine")
    arguments, tables, missed = parser.parse_args(), [], set()
    for name in arguments.sizes:
        with tempfile.TemporaryDirectory() as scratch:
            (folder := (arguments.keep or Path(scratch)).resolve() / name).mkdir(parents=True, exist_ok=True)
            site = Site(folder)
            site.patience = 900
            try:
                table, left = measure(site, SIZES[name], arguments)
            finally:
                site.stop()
        tables.append(table)
        missed.update(left)
    print_table(
        {
            interface: {title: " / ".join(filter(None, (t[title][place] for t in tables))) for title in tables[0]}
            for place, interface in enumerate(INTERFACES)
        }
    )
    if missed:
        sys.exit(f"These pages have no row in benchmarks/speed/features.py: {', '.join(sorted(missed))}")


def measure(site: Site, size: Size, arguments: argparse.Namespace) -> tuple[Table, list[str]]:
    """The cells of each row, and the pages that have none."""
    from benchmarks.speed import coverage, features
    from benchmarks.speed.user import User

    ids, user, table = SimpleNamespace(**filled(site, size, arguments.seed)), User.administrator(site), {}
    clock = user.cpu_seconds if arguments.cpu else time.perf_counter
    for title, page, api, command, library in features.rows(user, ids, size):
        if not re.search(arguments.only, title):
            continue
        pages = [page] if callable(page) else list(map(user.page, [page] if isinstance(page, str) else page or []))
        others = [user.api(api) if isinstance(api, str) else api, command and user.command(command), library]
        timings = [max((_waits(each, clock) for each in pages), key=sum, default=[])]
        timings += [_waits(action, clock) if action else [] for action in others]
        table[title] = [", then ".join(map(_written, waits)) for waits in timings]
        print(title, *table[title], sep=" | ", file=sys.stderr)
    return table, [] if arguments.only else coverage.untimed(user)


def filled(site: Site, size: Size, seed: int) -> dict[str, int]:
    from benchmarks.speed.filling import fill

    if not (kept := site.folder / "ids.json").exists():
        write_files(site.folder, size, seed)
        for corpus in ("calls", "trials"):
            took = timed(lambda corpus=corpus: site.run("import", f"{corpus}.jsonl", "--corpus", corpus))
            print(f"Imported {corpus}.jsonl in {took}", file=sys.stderr)
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            kept.write_text(json.dumps(fresh.submit(fill, site.home, size, seed).result()))
    return json.loads(kept.read_text())


def print_table(columns: dict[str, dict[str, str]]) -> None:
    print("| | " + " | ".join(columns) + " |\n|---|" + "---|" * len(columns))
    for row in next(iter(columns.values())):
        print(f"| {row} | " + " | ".join(column[row] for column in columns.values()) + " |")


def timed(action: Callable[[], object], repeats: int = 1) -> str:
    return _written(statistics.median(_once(action, time.perf_counter)[0] for _ in range(repeats)))


def _waits(action: Callable[[], object], clock: Callable[[], float]) -> list[float]:
    """The median wait. Where a page fills its figures in later, the wait for those follows."""
    times: list[float] = []
    while len(times) < _REPEATS and sum(times) < _PATIENCE:
        took, result = _once(action, clock)
        times.append(took)
    return [statistics.median(times), *(_waits(result, clock) if callable(result) else [])]


def _once(action: Callable[[], object], clock: Callable[[], float]) -> tuple[float, object]:
    start = clock()
    result = action()
    return clock() - start, result


def _written(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds >= 0.5 else f"{seconds * 1000:.{int(seconds < 0.02)}f} ms"


if __name__ == "__main__":
    main()
