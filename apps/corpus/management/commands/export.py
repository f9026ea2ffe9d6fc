from argparse import ArgumentParser
from typing import Any

from apps.core import audit, commands
from apps.corpus import abstracts, queries
from secondread.formats.dialogues import json_lines, json_list


class Command(commands.Command):
    help = "Print a corpus as JSON Lines: dialogues with every summary, or abstracts with any labels."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--corpus", required=True, metavar="NAME")

    def handle(self, *, corpus: str, **options: Any) -> None:
        lines = abstracts.exported(found := queries.corpus_named(corpus))
        audit.record(audit.Action.EXPORTED, "export", corpus=found)
        if self.as_json:
            self.stream(json_list(lines))
        else:
            self.stream(json_lines(lines))
