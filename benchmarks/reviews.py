"""Times the review loop and what follows it, over HTTP on a real server, on dialogue lines with reports."""

import argparse
import json
import statistics
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from itertools import cycle, islice
from pathlib import Path
from urllib.parse import urlencode

from benchmarks.interfaces import print_table, timed
from tests import samples
from tests.system.site import Site, Visitor, eventually

TIMED = 50


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("calls", type=Path, help="dialogue lines")
    parser.add_argument("reports", type=Path, help="lines with an id and one summary")
    parser.add_argument("sizes", nargs="*", type=int, default=[60, 1000], help="numbers of reports, repeated as needed")
    arguments, columns = parser.parse_args(), {}
    calls, reports = (
        [*map(json.loads, path.read_text().splitlines())] for path in (arguments.calls, arguments.reports)
    )
    turns = {call["id"]: call["turns"] for call in calls}
    for size in arguments.sizes:
        records = [
            {"id": n, "language": "fr", "turns": [*turns[each["id"]], {"text": f"Fin {n}"}]}
            | {"summaries": {"model": next(iter(each["summaries"].values()))}}
            for n, each in enumerate(islice(cycle(reports), size))
        ]
        with tempfile.TemporaryDirectory() as folder:
            site = Site(Path(folder))
            try:
                columns[f"{size:,} reports"] = dict(measure(site, records))
            finally:
                site.stop()
    print_table(columns)


def measure(site: Site, records: list[dict]) -> Iterator[tuple[str, str]]:
    (site.folder / "calls.jsonl").write_text(samples.jsonl(records))
    site.run("import", "calls.jsonl", "--corpus", "calls")
    create = ("study", "create", "s", "--corpus", "calls", "--protocol", "review", "--systems", "model")
    yield "`study create`", timed(lambda: site.run(*create))
    owner = Visitor(site.start())
    token = site.run("account", "--token")["token"]

    def api(route: str, body: dict | None = None) -> bytes:
        headers = {"Authorization": f"Token {token}", "Content-Type": "application/json"}
        request = urllib.request.Request(f"{site.address}/api/{route}", body and json.dumps(body).encode(), headers)
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            return response.read()

    run = eventually(lambda: (found := json.loads(api("runs/1/")))["state"] == "done" and found, 3600)
    yield "The worker's hints, per report", f"{run['seconds'] / len(records) * 1000:.0f} ms"

    expert, saves, signs = Visitor(site.run("study", "invite", "s")["links"][0]), [], []
    work = {"edits": {0: "Douleur."}, "marks": [{"kind": "omitted", "turn": 1}]}
    for _ in range(TIMED):
        fields, start = expert.page.fields | {"work": json.dumps(work)}, time.perf_counter()
        expert.opener.open(f"{expert.url}{fields['assignment']}/draft/", urlencode(fields).encode()).read()
        saves.append(time.perf_counter() - start)
        expert.post(**fields, decision="corrected")
        signs.append(time.perf_counter() - start - saves[-1])
    yield "Save a draft", f"{statistics.median(saves) * 1000:.0f} ms"
    yield "Sign, and load the next report", f"{statistics.median(signs) * 1000:.0f} ms"

    shown, start = json.loads(api("studies/1/rate/")), time.perf_counter()
    while item := shown["item"]:
        answer = {"assignment": item["assignment"], "answers": {"decision": "corrected"}, "work": work}
        shown = json.loads(api("studies/1/rate/", answer))
    yield "API: sign, and get the next", f"{(time.perf_counter() - start) / (len(records) - TIMED) * 1000:.0f} ms"

    pages = {"Results page": "/studies/1/", "List of signed reports": "/studies/1/reviews/"}
    pages |= {"A signed report": "/studies/1/reviews/1/", "Comparison": "/dialogues/1/compare/"}
    for title, path in pages.items():
        yield title, timed(lambda path=path: owner.get(path), 5)
    yield "API: every report, with its history", timed(lambda: api("studies/1/reviews/export/reviews.json"))
    for action in ("report", "reviews", "training"):
        yield f"`study {action}`", timed(lambda action=action: site.run("study", action, "s"))


if __name__ == "__main__":
    main()
