"""Peak memory of imports and exports as files grow, and the longest that another writer waits meanwhile. Linux only."""

import argparse
import csv
import json
import os
import random
import re
import sqlite3
import subprocess
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

import httpx2

from benchmarks.interfaces import print_table
from tests.system.site import Site

WORDS = "pain chest since morning left arm breath takes tablets fell stairs no yes the my she is and at home"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[10_000, 100_000], help="numbers of dialogues")
    columns = {}
    for size in parser.parse_args().sizes:
        with tempfile.TemporaryDirectory() as folder:
            write_files(Path(folder), size)
            site = Site(Path(folder))
            columns[f"{size:,} dialogues"] = dict(measure(site, site.run("account", "--token")["token"]))
    print_table(columns)


def write_files(folder: Path, size: int) -> None:
    """Ten turns and two summaries each: 1.3 kB. Three people rate each pair."""
    draw, words = random.Random(0), WORDS.split()
    with (
        (folder / "calls.jsonl").open("w") as lines,
        (folder / "calls.csv").open("w", newline="") as table,
        (folder / "ratings.csv").open("w") as ratings,
        (folder / "wide.csv").open("w") as wide,
    ):
        rows = csv.DictWriter(table, ["id", "language", "dialogue", "summary_a", "summary_b"])
        rows.writeheader()
        ratings.write("item,rater,value,shown_a,shown_b\n")
        wide.write("item,ann,bo,cy\n")
        for number in range(size):
            turns = (f"{('Doctor', 'Patient')[n % 2]}: {' '.join(draw.choices(words, k=18))}." for n in range(10))
            row = {"id": number, "language": "en", "dialogue": "\n".join(turns)}
            row |= {f"summary_{name}": " ".join(draw.choices(words, k=30)) for name in "ab"}
            lines.write(json.dumps(row) + "\n")
            rows.writerow(row)
            ratings.writelines(f"{number},{rater},{draw.choice('ab')},a,b\n" for rater in ("ann", "bo", "cy"))
            wide.write(f"{number},{','.join(draw.choices('12345', k=3))}\n")


def measure(site: Site, token: str) -> Iterator[tuple[str, str]]:
    def served(use: Callable[[httpx2.Client], object]) -> str:
        """On a fresh server, the largest of its web processes."""

        def work() -> int:
            use(client)
            web = [process for process in site.processes() if "serve" in process.cmdline()]
            return max(int(re.findall(r"VmHWM:\s*(\d+)", Path(f"/proc/{p.pid}/status").read_text())[0]) for p in web)

        site.start()
        try:
            with httpx2.Client(base_url=site.address, timeout=600, trust_env=False, follow_redirects=True) as client:
                link = site.run("account")["link"]
                client.get(link)
                post(client, link)
                client.headers["Authorization"] = f"Token {token}"
                return watched(site, work)
        finally:
            site.stop()

    def upload(client: httpx2.Client, url: str, field: str, name: str, **fields: str) -> httpx2.Response:
        with (site.folder / name).open("rb") as file:
            return post(client, url, files={field: file}, **fields)

    def by_page(client: httpx2.Client) -> None:
        preview = upload(client, "/import/", "files", "calls.csv")
        columns = re.findall(r'(?s)<select name="(column-\d+)".*?value="([^"]*)" selected', preview.text)
        assert "Added" in post(client, str(preview.url), corpus="page", **dict(columns)).text

    yield "Import JSON Lines, command", command(site, "import calls.jsonl --corpus calls")
    yield "Import CSV, command", command(site, "import calls.csv --corpus table")
    yield (
        "Import JSON Lines, API",
        served(lambda client: upload(client, "/api/imports/", "file", "calls.jsonl", corpus="x")),
    )
    yield "Preview and import CSV, page", served(by_page)
    yield "Export a corpus, command", command(site, "export --corpus calls")
    yield "Export a corpus, page and API", served(lambda c: fetch(c, "/corpora/1/export.jsonl"))
    yield "Import three ratings of each, command", command(site, "study import rated ratings.csv")
    yield "The same, with a column for each rater", command(site, "study import wide wide.csv")
    yield "The same, tied to their corpus", command(site, "study import tied ratings.csv --corpus calls")
    yield "Export those ratings, command", command(site, "study export rated --output out.csv")
    yield "Export those ratings, page and API", served(lambda c: fetch(c, "/studies/1/export/ratings.csv"))
    yield "Create a study, command", command(site, "study create s --corpus calls --protocol pairwise --systems a,b")


def command(site: Site, line: str) -> str:
    def work() -> int:
        arguments = [*site.program, *line.split()]
        process = subprocess.Popen(arguments, env=site.environment, cwd=site.folder, stdout=subprocess.DEVNULL)
        _pid, status, usage = os.wait4(process.pid, 0)
        assert status == 0, line
        return usage.ru_maxrss

    return watched(site, work)


def post(client: httpx2.Client, url: str, files: dict | None = None, **fields: str) -> httpx2.Response:
    fields["csrfmiddlewaretoken"] = client.cookies["secondread_csrf"]
    return client.post(url, data=fields, files=files).raise_for_status()


def fetch(client: httpx2.Client, path: str) -> None:
    for url in (path, f"/api{path}"):
        with client.stream("GET", url) as response:
            assert sum(map(len, response.raise_for_status().iter_bytes())) > 10_000


def watched(site: Site, work: Callable[[], int]) -> str:
    """`work` returns its peak memory in kB. Meanwhile, this asks for the write lock as a rater's save would."""
    done, waits = threading.Event(), [0.0]

    def save() -> None:
        with closing(sqlite3.connect(site.home / "secondread.sqlite3", timeout=600, isolation_level=None)) as database:
            while not done.wait(0.02):
                asked = time.perf_counter()
                database.execute("BEGIN IMMEDIATE")
                waits.append(time.perf_counter() - asked)
                database.execute("COMMIT")

    rater, began = threading.Thread(target=save), time.perf_counter()
    rater.start()
    try:
        peak = work()
    finally:
        done.set()
        rater.join()
    return f"{peak / 1024:.0f} MB, {time.perf_counter() - began:.0f} s, wait {max(waits):.2f} s"


if __name__ == "__main__":
    main()
