"""Times `backup` and `restore`, on SQLite and PostgreSQL. It needs what `make test-services` does."""

import argparse
import json
import os
import random
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

from tests import samples
from tests.services import Postgres
from tests.system.site import ROOT, Site


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dialogues", nargs="?", type=int, default=100_000)
    count = parser.parse_args().dialogues
    with tempfile.TemporaryDirectory() as name, closing(Postgres()) as postgres:
        postgres.start()
        folder = Path(name)
        first, second, third = (Site(Path(tempfile.mkdtemp(dir=folder))) for _ in range(3))
        first.patience = 1200
        write_dialogues(folder / "calls.jsonl", count)
        first.run("import", folder / "calls.jsonl", "--corpus", "calls")
        first.study("s")
        backup = folder / "backup.zip"
        print("| Command | Seconds | Of its own CPU | Peak memory |\n|---|---|---|---|")
        timed("`backup`, from SQLite", first, "backup", backup)
        timed("`restore`, into PostgreSQL", second.use(postgres), "restore", backup)
        timed("`backup`, from PostgreSQL", second, "backup", backup)
        timed("`restore`, into SQLite", third, "restore", backup)
        sizes = (path.stat().st_size / 1e6 for path in (third.home / "secondread.sqlite3", backup))
        print("\nThe database takes {:,.0f} MB, and its backup {:,.0f} MB.".format(*sizes))


def write_dialogues(path: Path, count: int) -> None:
    """Twelve turns and two summaries each, of the demo's words in a random order."""
    lines = (ROOT / "fixtures" / "clinic-visits.jsonl").read_text()
    words, draw = [word for word in lines.split() if word.isalpha()], random.Random(0)
    with path.open("w") as file:
        for number in range(count):
            turns = [{"speaker": "AB"[n % 2], "text": " ".join(draw.choices(words, k=12))} for n in range(12)]
            summaries = {system: " ".join(draw.choices(words, k=40)) for system in samples.SYSTEMS}
            print(json.dumps({"id": number, "language": "en", "turns": turns, "summaries": summaries}), file=file)


def timed(label: str, site: Site, *arguments: object) -> None:
    began = time.monotonic()
    process = subprocess.Popen([*site.program, *map(str, arguments)], env=site.environment, stdout=subprocess.DEVNULL)
    _, status, used = os.wait4(process.pid, 0)
    assert status == 0
    seconds, cpu = time.monotonic() - began, used.ru_utime + used.ru_stime
    print(f"| {label} | {seconds:.0f} | {cpu:.0f} | {used.ru_maxrss / 1000:.0f} MB |", flush=True)


if __name__ == "__main__":
    main()
