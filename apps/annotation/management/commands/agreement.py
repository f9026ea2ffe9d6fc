from argparse import ArgumentParser
from typing import Any

from apps.annotation import arguments, documents
from apps.annotation.files import file_report
from apps.core import commands
from secondread.formats.ratings import sources_at
from secondread.text import listed


class Command(commands.Command):
    help = "Print agreement statistics and system comparisons for files of ratings. Stores nothing."
    stores = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        arguments.add_file_options(parser, level="nominal")
        arguments.add_output_options(parser, documents.FORMATS)

    def handle(self, *, files: list[str], output: str, **options: Any) -> None:
        suffix = arguments.chosen_format(options | {"output": output}, documents.FORMATS, default="txt")
        report = file_report(sources_at(files), **arguments.file_options(options))
        for line in [f"Raters: {listed(report['raters'], 20)}", *report["notes"]]:
            self.progress(line)
        self.write_file(documents.report_file(report, suffix, title="Ratings"), output)
