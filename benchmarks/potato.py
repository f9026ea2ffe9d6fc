"""Potato, on the same study as the rating loop's benchmark."""

import json
import re
import socket
import subprocess
import sys
from pathlib import Path

from benchmarks.raters import Client, Rater, Refused, in_chromium, over_http
from secondread.formats.turns import parse_turns
from tests import samples
from tests.chromium import chromium
from tests.system.site import eventually

CONFIG = {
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


def measure(program: str, folder: Path, port: int, raters: int) -> dict[str, float]:
    lines = map(json.loads, (folder / "calls.jsonl").read_text().splitlines())
    items = (
        {"id": f"i{n}", "dialogue": parse_turns(line["dialogue"]), "summaries": [*line["summaries"].values()]}
        for n, line in enumerate(lines)
    )
    (folder / "data.jsonl").write_text(samples.jsonl(item | {"text": item["id"]} for item in items))
    (folder / "config.yaml").write_text(json.dumps(CONFIG))
    command = [program, "start", "config.yaml", "-p", str(port), "--host", "127.0.0.1"]

    def listening() -> bool:
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            eventually(listening)
            return over_http([_rater(port, f"rater{n}") for n in range(raters)]) | _in_chromium(port)
        finally:
            server.kill()


def _account(name: str) -> dict[str, str]:
    return {"email": name, "pass": "benchmark-password", "action": "signup"}


def _in_chromium(port: int) -> dict[str, float]:
    """Its choice is made, and saved, before the clock starts."""
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1366, "height": 768}, base_url=f"http://127.0.0.1:{port}")
        page.request.post("/register", form=_account("keyboard"))
        parts = {"item": "#main-content", "field": "#instance_id", "first": ".pairwise-tile"}
        return in_chromium(page, "/annotate", key="ArrowRight", **parts)


def _rater(port: int, name: str) -> Rater:
    def current() -> str:
        page = client.send("/annotate")
        return json.loads(re.findall(r'(?s)<script[^>]*id="instance_data"[^>]*>(.*?)</script>', page)[0])["id"]

    client = Client(port)
    client.send("/register", form=_account(name))
    shown = ""

    def step() -> None:
        """With many raters, a request fails now and then. That counts as a whole step, in Potato's favour."""
        nonlocal shown
        try:
            before, shown = shown or current(), ""
            answer = {"annotations": {"pref:selection": "A"}, "cleared_schemas": [], "span_annotations": []}
            client.send("/updateinstance", data={"instance_id": before} | answer)
            onward = {"action": "next_instance", "instance_id": before}
            client.send("/annotate", data=onward, **{"X-Potato-Navigation": "1"})
            shown = current()
            assert shown != before
        except Refused as error:
            print(f"Potato: {error}", file=sys.stderr)

    shown = current()
    return Rater(client, step)
