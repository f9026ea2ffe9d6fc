from argparse import ArgumentParser
from typing import Any

from apps.core import commands
from secondread.agreement.intervals import Estimate
from secondread.formats.dialogues import Options
from secondread.formats.source import Source
from secondread.metrics.files import read_for_scoring
from secondread.metrics.scoring import DEFAULT_METRICS, METRICS, TITLES, Scores, score
from secondread.metrics.words import load_stemmer_alone
from secondread.text import counted, listed


class Command(commands.Command):
    help = "Print ROUGE, BLEU or BERTScore for a system's summaries in a file. Stores nothing."
    stores = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", help="dialogue lines, as `export` writes them, or a table")
        parser.add_argument("--system", required=True, metavar="NAME", help="whose summaries to score")
        parser.add_argument(
            "--reference",
            type=commands.names,
            action="extend",
            metavar="A,B",
            help="default: all of reference, reference2 and so on",
        )
        parser.add_argument(
            "--metrics",
            type=commands.names,
            default=DEFAULT_METRICS,
            metavar=",".join(METRICS),
            help=f"default: {','.join(DEFAULT_METRICS)}; bertscore downloads a model",
        )
        parser.add_argument("--against", default="", metavar="NAME", help="also give the difference from this system")
        parser.add_argument("--language", default="", help="where the file does not say; default: detect")
        commands.add_assignments(
            parser,
            "--map",
            "FIELD=COLUMN",
            help="as for `import`, such as summary:NAME=COLUMN",
        )
        parser.add_argument(
            "--bertscore-model", default="", metavar="NAME", help="a hub name or a folder; default: by language"
        )
        parser.add_argument("--bertscore-layer", type=int, metavar="N", help="default: the usual one for the model")

    def handle(self, *, file: str, system: str, **options: Any) -> None:
        load_stemmer_alone()
        reading = Options(language=options["language"], columns=dict(options["map"]))
        scores = score(
            read_for_scoring(Source.read(file), reading),
            system,
            references=options["reference"] or (),
            metrics=options["metrics"],
            against=options["against"],
            bertscore_model=options["bertscore_model"],
            bertscore_layer=options["bertscore_layer"],
            progress=lambda done, total: self.progress(f"BERTScore: {done:,} of {total:,}"),
        )
        for note in scores.notes:
            self.progress(note)
        self.result(scores.as_json(), _table(scores))


def _table(scores: Scores) -> str:
    lines = [f"{scores.system} on {counted(scores.dialogues, 'dialogue')}, against {listed(scores.references)}", ""]
    heading = f"{'':<10}{'Score':>7}  {'95% interval':<20}"
    if scores.against:
        paired = next(iter(scores.differences.values())).n
        heading += f"Difference from {scores.against}, on {counted(paired, 'dialogue')}"
    lines.append(heading)
    for key, value in scores.values.items():
        difference = _figure(scores.differences[key], "+.2f") if scores.against else ""
        lines.append(f"{TITLES[key]:<10}{_figure(value, '.2f'):<29}{difference}")
    return "\n".join(line.rstrip() for line in [*lines, "", *scores.signatures.values()])


def _figure(estimate: Estimate, form: str) -> str:
    interval = "none" if estimate.low is None else f"{estimate.low:{form}} to {estimate.high:{form}}"
    return f"{format(estimate.value, form):>7}  {interval}"
