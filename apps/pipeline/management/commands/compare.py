from argparse import ArgumentParser
from typing import Any

from apps.annotation.documents import as_json
from apps.core import audit, commands
from apps.corpus.queries import corpus_named
from apps.pipeline import following
from apps.pipeline.comparing import report
from apps.pipeline.comparing.scope import Scope
from secondread.reporting.comparison import absences
from secondread.reporting.parts import Section
from secondread.reporting.text import report_text


class Command(commands.Command):
    help = "Compare a corpus's systems: scores, win rates, judges' scores and the effect of pool size."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--corpus", required=True, metavar="NAME")
        parser.add_argument("--split", default="", metavar="S")
        parser.add_argument(
            "--systems", type=commands.names, default=[], metavar="A,B", help="put these in one table; default: all"
        )
        parser.add_argument("--run", type=int, metavar="ID", help="a quartz or select run; default: the latest")
        parser.add_argument("--bertscore", action="store_true", help="add BERTScore, which downloads a model")
        parser.add_argument("--subpools", action="store_true", help="pick again with each part of the run's pool")
        parser.add_argument("--format", choices=["txt", "csv", "tex"], help="default: --output's ending, or txt")
        parser.add_argument("--output", default="", metavar="FILE")

    def handle(self, **options: Any) -> None:
        corpus, choice = corpus_named(options["corpus"]), {key: options[key] for key in ("split", "systems", "run")}
        comparison = report.Comparison(Scope(corpus, **choice))
        for work in (report.SUBPOOLS, report.OVERLAP, report.BERTSCORE):
            # A run that was under way already may have been for other dialogues.
            while options.get(work, True):
                if run := comparison.start(work):
                    following.check_not_stopped(following.attend(run, wait=True, say=self.progress))
                if comparison.is_outdated:
                    comparison = report.Comparison(Scope(corpus, **choice))
                if not run:
                    break
        document = comparison.document(None)
        audit.record(audit.Action.EXPORTED, "compare", corpus=corpus)
        output = options["output"]
        if (suffix := options["format"] or output.rpartition(".")[2].lower()) in ("csv", "tex"):
            self.write_file(report.file(document, f"comparison.{suffix}"), output)
        elif output:
            self.write_file(as_json(document) if suffix == "json" else [_text(document) + "\n"], output)
        else:
            self.result(document, _text(document))


def _text(document: dict[str, Any]) -> str:
    absent = absences(document)
    if report.SUBPOOLS in document["pending"]:
        absent["pools"] = "Add --subpools to pick again with each part of the pool."
    shown = [
        Section(each.title, each.about, [*filter(None, [absent.get(key)]), *each.everything])
        for key, each in report.sections(document).items()
    ]
    return report_text(shown)
