"""Times each feature that needs no model, through the command line, the pages and the API, on made-up dialogues."""

import argparse
import json
import random
import statistics
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path

from tests import samples
from tests.system.site import ROOT, Site, Visitor

RATERS = 16
SUBMITS = 50


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[1000, 100_000], help="numbers of dialogues")
    columns = {}
    for size in parser.parse_args().sizes:
        with tempfile.TemporaryDirectory() as folder:
            site = Site(Path(folder))
            try:
                columns[f"{size:,} dialogues"] = dict(measure(site, size))
            finally:
                site.stop()
    print_table(columns)


def print_table(columns: dict[str, dict[str, str]]) -> None:
    print("| | " + " | ".join(columns) + " |\n|---|" + "---|" * len(columns))
    for row in next(iter(columns.values())):
        print(f"| {row} | " + " | ".join(column[row] for column in columns.values()) + " |")


def timed(action: Callable[[], object], repeats: int = 1) -> str:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    median = statistics.median(times)
    return f"{median:.1f} s" if median >= 0.5 else f"{median * 1000:.{int(median < 0.02)}f} ms"


def write_inputs(folder: Path, size: int) -> None:
    """Dialogues of 130 words with no stated language."""
    chance = random.Random(0)
    visits = (ROOT / "fixtures/clinic-visits.jsonl").read_text().splitlines()
    words = [word for line in visits for word in json.loads(line)["dialogue"].split() if ":" not in word]

    def text(length: int) -> str:
        return " ".join(chance.choices(words, k=length))

    records = (
        {
            "id": number,
            "dialogue": "\n".join(f"{speaker}: {text(13)}" for speaker in ["Doctor", "Patient"] * 5),
            "summaries": {system: text(30) for system in samples.SYSTEMS},
        }
        for number in range(size)
    )
    (folder / "calls.jsonl").write_text(samples.jsonl(records))


def measure(site: Site, size: int) -> Iterator[tuple[str, str]]:
    def command(*arguments: object) -> Callable[[], None]:
        return lambda: site.attempt(*arguments).check_returncode()

    write_inputs(site.folder, size)
    token = site.run("account", "--token")["token"]
    yield "`import`", timed(command("import", "calls.jsonl", "--corpus", "calls"))
    yield "`export`", timed(command("export", "--corpus", "calls"))
    options = ("--corpus", "calls", "--protocol", "pairwise", "--systems", ",".join(samples.SYSTEMS))
    yield "`study create`", timed(command("study", "create", "s", *options))

    owner = Visitor(site.start())
    raters = [Visitor(link) for link in site.run("study", "invite", "s", "--count", RATERS)["links"]]
    time.sleep(3)  # The worker is still starting.
    yield "Submit and next item, one rater", timed(lambda: raters[0].post(preference="A"), SUBMITS)
    for rater in raters[1:]:
        timed(lambda rater=rater: rater.post(preference="B"), SUBMITS)

    ratings = f"{RATERS * SUBMITS} ratings"
    yield f"`study report`, {ratings}", timed(command("study", "report", "s"))
    pages = {
        "Home page": "/",
        "Corpus page": "/corpora/1/",
        "Search": "/corpora/1/?q=ankle+iron",
        "Dialogue page": f"/dialogues/{size // 2}/",
        "New study form": "/studies/new/",
        "New run form": "/runs/new/",
        f"Results page, {ratings}": "/studies/1/",
    }
    for title, path in pages.items():
        yield title, timed(lambda path=path: owner.get(path), 5)
    api = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    api.addheaders = [("Authorization", f"Token {token}")]
    routes = {
        "API: 100 dialogues": "corpora/1/dialogues/",
        f"API: report, {ratings}": "studies/1/report/",
        f"API: CSV, {ratings}": "studies/1/export/ratings.csv",
    }
    for title, path in routes.items():
        yield title, timed(lambda path=path: api.open(f"{site.address}/api/{path}").read(), 5)


if __name__ == "__main__":
    main()
