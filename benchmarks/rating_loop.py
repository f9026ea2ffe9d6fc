"""Submit-and-next on a 10,000-item pairwise study, beside Potato, over loopback."""

import argparse
import http.client
import json
import re
import socket
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path
from urllib.parse import urlencode, urlsplit

from benchmarks.interfaces import write_inputs
from secondread.formats.turns import parse_turns
from tests import samples
from tests.system.site import Site, eventually

ITEMS, RATERS, SUBMITS = 10_000, 16, 40
POTATO_CONFIG = {
    "annotation_task_name": "Summary preference",
    "task_dir": ".",
    "output_annotation_dir": "out",
    "data_files": ["data.jsonl"],
    "item_properties": {"id_key": "id", "text_key": "text"},
    "user_config": {"allow_all_users": True},
    "assignment_strategy": "random",
    "num_annotators_per_item": 3,
    "instance_display": {"fields": [{"key": "dialogue", "type": "dialogue", "label": "Dialogue"}]},
    "annotation_schemes": [
        {
            "annotation_type": "pairwise",
            "name": "pref",
            "description": "Which summary is better?",
            "items_key": "summaries",
            "randomize_order": True,
            "label_requirement": {"required": True},
        }
    ],
}


class Client:
    """The same light client for both, as it shares the processor with the server."""

    def __init__(self, port: int) -> None:
        self._connection = http.client.HTTPConnection("127.0.0.1", port, timeout=60)
        self._cookies: dict[str, str] = {}

    def send(self, path: str, *, form: dict | None = None, data: dict | None = None, **headers: str) -> str:
        body = urlencode(form) if form else json.dumps(data) if data else None
        if body:
            headers["Content-Type"] = "application/x-www-form-urlencoded" if form else "application/json"
        headers["Cookie"] = "; ".join(self._cookies.values())
        self._connection.request("POST" if body else "GET", path, body, headers)
        response = self._connection.getresponse()
        assert response.status < 400, (path, response.status)
        for cookie in response.headers.get_all("Set-Cookie", []):
            self._cookies[cookie.split("=")[0]] = cookie.split(";")[0]
        return response.read().decode()

    def rest(self) -> None:
        self._connection.close()


def second_read_rater(port: int, link: str) -> tuple[Client, Callable[[], None]]:
    def fields(page: str) -> dict[str, str]:
        return dict(re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', page))

    client, path = Client(port), urlsplit(link).path
    client.send(path, form=fields(client.send(path)))
    shown = fields(client.send("/studies/1/rate/"))

    def step() -> None:
        nonlocal shown
        before, shown = shown, fields(client.send("/studies/1/rate/", form=shown | {"preference": "A"}))
        assert shown["assignment"] != before["assignment"]

    return client, step


def potato_rater(port: int, name: str) -> tuple[Client, Callable[[], None]]:
    def current() -> str:
        return json.loads(
            re.findall(r'(?s)<script[^>]*id="instance_data"[^>]*>(.*?)</script>', client.send("/annotate"))[0]
        )["id"]

    client = Client(port)
    client.send("/register", form={"email": name, "pass": "benchmark-password", "action": "signup"})
    shown = current()

    def step() -> None:
        nonlocal shown
        answer = {"annotations": {"pref:selection": "A"}, "cleared_schemas": [], "span_annotations": []}
        client.send("/updateinstance", data={"instance_id": shown} | answer)
        client.send("/annotate", data={"action": "next_instance", "instance_id": shown}, **{"X-Potato-Navigation": "1"})
        before, shown = shown, current()
        assert shown != before

    return client, step


def measure(name: str, raters: list[tuple[Client, Callable[[], None]]]) -> None:
    def rate(client: Client, step: Callable[[], None]) -> list[float]:
        client.rest()  # The server may have dropped an idle connection.
        times = [time.perf_counter()]
        for _ in range(SUBMITS):
            step()
            times.append(time.perf_counter())
        return [end - start for start, end in pairwise(times)]

    alone = statistics.median(rate(*raters[0]) + rate(*raters[1]) + rate(*raters[2]))
    start = time.perf_counter()
    with ThreadPoolExecutor(RATERS) as threads:
        list(threads.map(lambda rater: rate(*rater), raters))
    together = RATERS * SUBMITS / (time.perf_counter() - start)
    print(f"{name}: {alone * 1000:.1f} ms for one rater; {together:.1f} per second for {RATERS}", flush=True)


def measure_potato(program: str, folder: Path, port: int) -> None:
    lines = map(json.loads, (folder / "calls.jsonl").read_text().splitlines())
    items = (
        {"id": f"i{n}", "dialogue": parse_turns(line["dialogue"]), "summaries": [*line["summaries"].values()]}
        for n, line in enumerate(lines)
    )
    (folder / "data.jsonl").write_text(samples.jsonl(item | {"text": item["id"]} for item in items))
    (folder / "config.yaml").write_text(json.dumps(POTATO_CONFIG))
    command = [program, "start", "config.yaml", "-p", str(port), "--host", "127.0.0.1"]

    def listening() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            eventually(listening)
            measure("Potato", [potato_rater(port, f"rater{n}") for n in range(RATERS)])
        finally:
            server.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--potato", help="the `potato` command, installed in an environment of its own")
    potato = parser.parse_args().potato
    with tempfile.TemporaryDirectory() as folder:
        site = Site(Path(folder))
        write_inputs(site.folder, ITEMS)
        site.run("import", "calls.jsonl", "--corpus", "calls")
        try:
            site.start()
            links = site.study("s", links=RATERS)
            measure("Second Read", [second_read_rater(site.port, link) for link in links])
        finally:
            site.stop()
        if potato:
            measure_potato(potato, site.folder, site.port)


if __name__ == "__main__":
    main()
