"""The options that the `agreement` and `study` commands share, and how they print a report."""

from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import PurePath
from typing import Any

from apps.annotation.models import RATING_PROTOCOLS
from apps.core import commands
from secondread.agreement.coefficients import LEVELS
from secondread.errors import UserError


def add_file_options(parser: ArgumentParser, *, level: str | None) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="a sheet, a Label Studio export, or Potato's folder")
    parser.add_argument("--level", choices=LEVELS, default=level, help="of Krippendorff's alpha")
    parser.add_argument(
        "--scale", type=commands.names, default=[], metavar="V,V,...", help="every possible value, in order"
    )
    parser.add_argument(
        "--systems", type=commands.names, default=[], metavar="X,Y", help="where the file has only positions"
    )
    parser.add_argument(
        "--protocol", choices=list(map(str, RATING_PROTOCOLS)), default="", help="default: as the values suggest"
    )


def file_options(options: dict[str, Any]) -> dict[str, Any]:
    return {key: options[key] for key in ("level", "scale", "systems", "protocol")}


def add_output_options(parser: ArgumentParser, formats: Sequence[str]) -> None:
    parser.add_argument("--format", choices=formats, help="default: the one that --output ends in")
    parser.add_argument("--csv", action="store_const", const="csv", dest="format", help="the same as --format csv")
    parser.add_argument("--output", "-o", default="", metavar="FILE", help="write it there, instead of printing it")


def chosen_format(options: dict[str, Any], formats: Sequence[str], *, default: str) -> str:
    ending = PurePath(options["output"]).suffix.lower().removeprefix(".")
    suffix = options["format"] or ending or ("json" if options["json"] else default)
    if suffix not in formats:
        raise UserError(f'"{suffix}" is not a format. End the name in one of {", ".join(formats)}, or give --format.')
    if options["json"] and suffix != "json" and not options["output"]:
        raise UserError(f"Standard output cannot be both JSON and {suffix}. Name a file with --output.")
    return suffix
