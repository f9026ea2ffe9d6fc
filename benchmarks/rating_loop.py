"""Submit-and-next on a pairwise study, over loopback: beside Potato, at two sizes, and under other work."""

import argparse
import sqlite3
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from benchmarks import potato
from benchmarks.interfaces import write_inputs
from benchmarks.raters import Rater, by_link, in_chromium, over_http
from tests.chromium import chromium
from tests.system.site import Site

RATERS = 16
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
_LEFT = 1000
_BUSY_SECONDS = 60
_PAUSE = 0.1
# Three imagined raters take every free seat of all but the last items, as a study's history would have.
_FILL = """
    CREATE TEMP TABLE seats AS SELECT 0 AS seat UNION SELECT 1 UNION SELECT 2;
    CREATE TEMP TABLE done AS SELECT id FROM annotation_item WHERE id <= (SELECT MAX(id) FROM annotation_item) - {left};
    INSERT INTO annotation_assignment (rater_id, item_id, phase, seat, "order", state, version, comment, shown_at)
      SELECT (SELECT MAX(id) FROM annotation_rater) - seat, id, 0, seat, '[]', 'rated', 1, '', datetime()
      FROM done, seats WHERE true ON CONFLICT DO NOTHING;
    INSERT INTO annotation_answer (assignment_id, question_id, value)
      SELECT id, 1, '' FROM annotation_assignment WHERE "order" = '[]';
    UPDATE annotation_item SET free_seats = 0 WHERE id IN done;
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["pace", "sizes"])
    parser.add_argument("--potato", help="the `potato` command, installed in an environment of its own")
    arguments = parser.parse_args()
    return pace(arguments.potato) if arguments.part == "pace" else sizes()


@contextmanager
def study(items: int) -> Iterator[tuple[Site, list[str]]]:
    with tempfile.TemporaryDirectory() as folder:
        site = Site(Path(folder))
        write_inputs(site.folder, items)
        site.run("import", "calls.jsonl", "--corpus", "calls")
        try:
            site.start()
            links = site.study("s", links=RATERS + 1)
            time.sleep(3)  # The worker is still starting.
            yield site, links
        finally:
            site.stop()


def pace(program: str | None) -> None:
    with study(10_000) as (site, [own, *links]):
        columns = {"Second Read": over_http([by_link(link) for link in links])}
        with chromium() as browser:
            page = browser.new_page(viewport={"width": 1366, "height": 768})
            page.goto(own)
            page.click("#enter button")
            page.wait_for_selector("#rating")
            columns["Second Read"] |= in_chromium(page, page.url, item="#rating", field="[name=assignment]", key="a")
        site.stop()
        if program:
            columns["Potato"] = potato.measure(program, site.folder, site.port, RATERS)
    print("| | " + " | ".join(columns) + " |")
    for row in columns["Second Read"]:
        print(f"| {row} | " + " | ".join(f"{column[row]:.1f}" for column in columns.values()) + " |")


def sizes() -> None:
    print("| | Median, ms | 95th percentile | Slowest |")
    for items in (1000, 100_000):
        with study(items) as (site, links):
            raters = [by_link(link) for link in links[:3]]
            raters[0].rate()  # Each of the server's threads connects, and each process reads the design.
            report(f"{items:,} items, at the start", [each for rater in raters for each in rater.rate()])
            with closing(sqlite3.connect(site.home / "secondread.sqlite3")) as database:
                database.executescript(_FILL.format(left=min(items // 3, _LEFT)))
            report(f"{items:,} items, near the end", [each for rater in raters for each in rater.rate()])
            if items > 1000:
                report("During an import of as many", beside(site, raters[0], "import", "calls.jsonl", "--corpus", "b"))
                run = ("run", "summarise", "--corpus", "calls", "--models", MODEL, "--limit", "2000", "--wait")
                report("During a model run", beside(site, raters[1], *run))


def beside(site: Site, rater: Rater, *command: str) -> list[float]:
    """Ten ratings a second, for as long as the command takes, or a minute."""
    times, end = [], time.monotonic() + _BUSY_SECONDS
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*site.program, *command], env=site.environment, cwd=site.folder, **quiet) as other:
        while other.poll() is None and time.monotonic() < end:
            times += rater.rate(1)
            time.sleep(_PAUSE)
        assert not other.poll(), f"{command[0]} failed"
        other.kill()
    return times


def report(title: str, times: list[float]) -> None:
    figures = statistics.median(times), statistics.quantiles(times, n=20)[-1], max(times)
    print(f"| {title} | " + " | ".join(f"{figure:.1f}" for figure in figures) + " |", flush=True)


if __name__ == "__main__":
    main()
