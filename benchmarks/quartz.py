"""A QUARTZ run with a cold cache, through the command line: its pace and, given human scores, its picks' quality."""

import argparse
import sqlite3
import tempfile
from collections import defaultdict
from contextlib import closing
from itertools import permutations
from pathlib import Path
from statistics import fmean

from scipy import stats

from tests.system.site import Site

SCORES = """
    SELECT document.external_id, system.name, entry.standing ->> 'score'
    FROM pipeline_entry entry JOIN corpus_summary summary ON summary.id = entry.summary_id
    JOIN corpus_system system ON system.id = summary.system_id
    JOIN corpus_document document ON document.id = summary.document_id
    JOIN pipeline_selection selection ON selection.id = entry.selection_id
    WHERE selection.run_id = ?
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to `secondread run`.")
    parser.add_argument("method")
    parser.add_argument("file", type=Path)
    parser.add_argument("--keep", type=Path, help="a folder for the installation, and so for a cache that lasts")
    arguments, passed_on = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as scratch:
        site = Site(arguments.keep or Path(scratch))
        site.folder.mkdir(exist_ok=True)
        site.patience = None
        site.run("import", arguments.file.resolve(), "--corpus", "sample")
        run = site.run("run", arguments.method, "--corpus", "sample", "--wait", *passed_on)
        print(f"{run['picked']} of {run['dialogues']} picked; {run['seconds'] / run['dialogues']:.1f} s per dialogue")
        print(run["usage"], run["wins"], sep="\n")
        lines = [line for line in site.run("export", "--corpus", "sample") if "human_factual_f1" in line]
        if lines and arguments.method == "select":
            print_quality(site, run["id"], [line for line in lines if "selected" in line])


def print_quality(site: Site, run: int, lines: list[dict]) -> None:
    scores: dict[str, dict[str, float]] = defaultdict(dict)
    with closing(sqlite3.connect(site.home / "secondread.sqlite3")) as database:
        for dialogue, system, score in database.execute(SCORES, [run]):
            scores[dialogue][system] = score or 0
    halves = {name: [line for line in lines if int(line["id"]) % 2 == odd] for odd, name in enumerate(("even", "odd"))}
    for name, part in (halves | {"all": lines}).items():
        human = [line["human_factual_f1"] for line in part]
        picked = [f1[line["selected"]] for line, f1 in zip(part, human, strict=True)]
        random = [fmean(f1.values()) for f1 in human]
        longest = [max(line["human_factual_f1"], key=lambda s: len(line["summaries"][s])) for line in part]
        ordered = [
            (own[better] > own[worse]) + (own[better] == own[worse]) / 2
            for own, f1 in zip((scores[line["id"]] for line in part), human, strict=True)
            for better, worse in permutations(own, 2)
            if f1[better] > f1[worse]
        ]
        low, high = stats.ttest_rel(picked, random).confidence_interval()
        print(
            f"{name} ids, n = {len(part)}: picked {quality(part, [line['selected'] for line in part])}, "
            f"random {fmean(random):.3f} "
            f"(gain {low:+.3f} to {high:+.3f}), best system {max(fmean(f1[s] for f1 in human) for s in human[0]):.3f}, "
            f"longest {quality(part, longest)}; {fmean(ordered):.0%} of pairs in people's order"
        )


def quality(lines: list[dict], systems: list[str]) -> str:
    chosen = list(zip(lines, systems, strict=True))
    words = fmean(len(line["summaries"][system].split()) for line, system in chosen)
    return f"{fmean(line['human_factual_f1'][system] for line, system in chosen):.3f} ({words:.1f} words)"


if __name__ == "__main__":
    main()
