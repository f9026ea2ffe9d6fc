"""QUARTZ's whole loop through the command line: write, select, tune the winner, and score it on unseen dialogues."""

import argparse
import json
import tempfile
from pathlib import Path
from statistics import fmean

from secondread.engines.hub import short_name
from tests.system.site import Site

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"
FLAN = "google/flan-t5-base"
POOL = {
    "writers": f"{SMALL},{FLAN}",
    "askers": "ibm-granite/granite-4.0-350m",
    "responders": FLAN,
    "judges": FLAN,
    "questions": 6,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path, help="dialogues, one to a line; their references are not used")
    parser.add_argument("test", type=Path, help="other dialogues, with references")
    parser.add_argument("--train-size", type=int, default=64)
    parser.add_argument("--test-lines", type=int, nargs=2, default=(101, 250), metavar=("FIRST", "LAST"))
    parser.add_argument("--writers", default=POOL["writers"])
    parser.add_argument("--keep", type=Path, help="a folder for the installation, to look at afterwards")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        site = Site(arguments.keep or Path(scratch))
        site.folder.mkdir(exist_ok=True)
        site.patience = None
        take(site, "train", arguments.train, 1, arguments.train_size)
        take(site, "test", arguments.test, *arguments.test_lines)
        picks = run(site, "quartz", split="train", **POOL | {"writers": arguments.writers})
        print("Wins:", picks["wins"])
        tuning = run(site, "finetune")
        [base], tuned = tuning["settings"]["writers"], tuning["adapter"]
        run(site, "summarise", "--models", f"{base},{tuned}", split="test")
        print_scores(site, short_name(base), tuned)


def take(site: Site, split: str, file: Path, first: int, last: int) -> None:
    (site.folder / f"{split}.jsonl").write_bytes(b"\n".join(file.read_bytes().splitlines()[first - 1 : last]))
    site.run("import", f"{split}.jsonl", "--corpus", "sample", "--split", split)


def run(site: Site, method: str, *arguments: str, **settings: object) -> dict:
    options = [f"--set={key}={value}" for key, value in settings.items()]
    result = site.run("run", method, "--corpus", "sample", "--wait", *arguments, *options)
    print(f"{method}: {result['dialogues']} dialogues in {result['seconds']:.0f} s", flush=True)
    return result


def print_scores(site: Site, base: str, tuned: str) -> None:
    lines = [line for line in site.run("export", "--corpus", "sample") if line["split"] == "test"]
    for line in lines:  # A model that wrote nothing scores nothing.
        line["summaries"] = {base: "", tuned: ""} | line["summaries"]
    (site.folder / "scored.jsonl").write_text("\n".join(map(json.dumps, lines)))
    for system in (base, tuned):
        print(f"{system}: {fmean(len(line['summaries'][system].split()) for line in lines):.0f} words")
    print(site.attempt("score", "scored.jsonl", "--system", tuned, "--against", base, "--metrics", "rouge,bleu").stdout)


if __name__ == "__main__":
    main()
