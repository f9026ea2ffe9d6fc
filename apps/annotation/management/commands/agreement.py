from argparse import ArgumentParser
from textwrap import shorten
from typing import Any

from apps.core import commands
from secondread.agreement.coefficients import LEVELS
from secondread.agreement.outcomes import outcomes
from secondread.agreement.report import agreement, report_csv, report_text
from secondread.formats.ratings import read_ratings, read_scale
from secondread.formats.source import Source


class Command(commands.Command):
    help = "Print agreement statistics for a file of ratings. Stores nothing."
    stores = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", metavar="FILE", help="item, rater, value columns; or item and a column per rater")
        parser.add_argument("--level", choices=LEVELS, default="nominal", help="of Krippendorff's alpha")
        parser.add_argument(
            "--scale", type=commands.names, default=[], metavar="V,V,...", help="every possible value, in order"
        )
        parser.add_argument("--csv", action="store_true", help="print one table, as CSV")

    def handle(self, *, file: str, level: str, scale: list[str], csv: bool, **options: Any) -> None:
        ratings = read_ratings(Source.read(file), level=level, scale=scale)
        raters = sorted({rating.rater for own in ratings.values() for rating in own})
        self.progress(f"Raters: {shorten(', '.join(raters), 200)}")
        points = read_scale(scale)
        questions = {
            name: agreement(own, level=level, scale=points) | outcomes(own, points) for name, own in ratings.items()
        }
        self.result({"questions": questions}, report_csv(questions) if csv else report_text(questions))
