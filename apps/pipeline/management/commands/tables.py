from argparse import ArgumentParser
from typing import Any

from apps.core import audit, commands
from apps.pipeline.experiments import report
from apps.pipeline.models import Run
from secondread.errors import UserError
from secondread.metrics.words import load_stemmer_alone


class Command(commands.Command):
    help = "Print or export the tables of a faithful or meeting run."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("run", type=int, nargs="?", metavar="RUN", help="its number; default: the latest")
        parser.add_argument("--format", choices=report.FORMATS, help="default: --output's ending, or txt")
        parser.add_argument("--output", default="", metavar="FILE")

    def handle(self, *, run: int | None, output: str, **options: Any) -> None:
        runs = Run.objects.filter(method__in=Run.EXPERIMENTS)
        if not (found := (runs if run is None else runs.filter(id=run)).first()):
            known = ", ".join(str(number) for number in runs.values_list("id", flat=True)[:20])
            raise UserError(
                f"Run {run} is not a faithful or meeting run. These are: {known}."
                if known
                else "There is no faithful or meeting run yet. Start one with `secondread run`."
            )
        if found.method == Run.Method.FAITHFUL:  # Its ROUGE is not stored.
            load_stemmer_alone()
        suffix = options["format"] or output.rpartition(".")[2].lower()
        suffix = suffix if suffix in report.FORMATS else "json" if self.as_json else "txt"
        audit.record(audit.Action.EXPORTED, f"tables {found.id}", corpus=found.corpus)
        self.write_file(report.Tables(found).file(suffix), output)
