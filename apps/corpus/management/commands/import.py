from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from apps.core import commands
from apps.corpus.importing import import_files
from secondread.formats.columns import FIELDS
from secondread.formats.dialogues import Options


class Command(commands.Command):
    help = "Import dialogues, with any summaries, into a corpus."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "files",
            nargs="+",
            metavar="FILE",
            help=".csv, .tsv, .xlsx, .json, .jsonl, .txt, .srt with its .rttm, audio, or a zip or folder of them",
        )
        parser.add_argument("--corpus", required=True, metavar="NAME", help="created if it is new")
        parser.add_argument("--split", default="", help="such as test; ids may restart in each split")
        parser.add_argument("--language", default="", help="where the file does not say; default: detect")
        parser.add_argument("--system", default="", help="who wrote the file's summaries, if not the reference")
        commands.add_assignments(
            parser,
            "--map",
            "FIELD=COLUMN",
            help=f"FIELD is {', '.join(FIELDS)} or summary:NAME",
        )

    def handle(self, *, files: list[str], corpus: str, **options: Any) -> None:
        chosen = Options(options["split"], options["language"], options["system"], dict(options["map"]))
        imported = import_files(map(Path, files), corpus=corpus, options=chosen)
        self.result(imported.as_json(), str(imported))
