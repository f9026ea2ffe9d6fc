"""Times the full report, with its intervals, through the library, the command line, the pages and the API."""

import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from itertools import combinations
from pathlib import Path

import numpy as np

from benchmarks.interfaces import print_table, timed
from secondread.agreement.report import Asked, report
from secondread.formats.ratings import read_ratings
from secondread.formats.source import Source
from tests.system.site import Site, Visitor


def likert(dialogues: int, raters: int, each: int) -> Iterator[str]:
    """Two systems on four scales, `each` of the raters scoring every summary."""
    chance = np.random.default_rng(0)
    yield "item,rater,question,value,system,dialogue"
    for dialogue in range(dialogues):
        for system in (0, 1):
            worth = chance.normal(3 + system / 4)
            for rater in chance.choice(raters, each, replace=False):
                for question, value in enumerate(chance.normal(worth, 0.8, 4).round().clip(1, 5)):
                    yield f"d{dialogue}-{system},r{rater},q{question},{value:g},s{system},d{dialogue}"


def pairwise(dialogues: int, raters: int, each: int) -> Iterator[str]:
    """Every pair of five systems, on one question."""
    chance = np.random.default_rng(0)
    yield "item,rater,value,system_a,system_b"
    for dialogue in range(dialogues):
        worth = chance.normal(np.arange(5) / 4)
        for a, b in combinations(range(5), 2):
            leads = chance.normal(worth[a] - worth[b], 1, each)
            for rater, lead in zip(chance.choice(raters, each, replace=False), leads, strict=True):
                yield f"d{dialogue},r{rater},{'tie' if abs(lead) < 0.3 else f's{a if lead > 0 else b}'},s{a},s{b}"


INPUTS = {
    "200 items × 4 scales": ("ordinal", lambda: likert(100, 4, 4)),
    "300,000 Likert ratings": ("ordinal", lambda: likert(7500, 20, 5)),
    "300,000 preferences": ("nominal", lambda: pairwise(10_000, 500, 3)),
}


def main() -> None:
    columns = {}
    for title, (level, lines) in INPUTS.items():
        with tempfile.TemporaryDirectory() as folder:
            site = Site(Path(folder))
            (site.folder / "r.csv").write_text("\n".join(lines()))
            try:
                columns[title] = dict(measure(site, level))
            finally:
                site.stop()
    print_table(columns)


def measure(site: Site, level: str) -> Iterator[tuple[str, str]]:
    def command(*arguments: object) -> Callable[[], None]:
        return lambda: site.attempt(*arguments).check_returncode()

    ratings = read_ratings(Source.read(site.folder / "r.csv"))
    yield "Library: `report`", timed(lambda: report(ratings, Asked(level=level)), 3)
    yield "`agreement FILE`", timed(command("agreement", "r.csv", "--level", level, "--json"), 3)
    token = site.run("account", "--token")["token"]
    yield "`study import`", timed(command("study", "import", "s", "r.csv"))
    yield "`study report`", timed(command("study", "report", "s", "--json"), 3)
    yield "`study export`", timed(command("study", "export", "s"))

    owner = Visitor(site.start())
    time.sleep(3)  # The worker is still starting.
    api = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    api.addheaders = [("Authorization", f"Token {token}")]

    def route(path: str) -> Callable[[], bytes]:
        return lambda: api.open(f"{site.address}/api/studies/1/{path}").read()

    yield "API: report, first call", timed(route("report/"))
    yield "API: report", timed(route("report/"), 3)
    for title, path in {"Results page": "", "Dashboard": "dashboard/", "Disputed items": "disputes/"}.items():
        yield title, timed(lambda path=path: owner.get(f"/studies/1/{path}"), 3)
    yield "The zip, with the ratings", timed(route("export/report.zip"))


if __name__ == "__main__":
    main()
