"""The base of our commands: results on standard output, progress on standard error."""

import json
from argparse import ArgumentParser, ArgumentTypeError, HelpFormatter
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandParser

from apps.core.home import prepare_home
from secondread.errors import UserError, located
from secondread.text import in_pieces


class Command(BaseCommand):
    requires_system_checks: list[str] = []
    suppressed_base_arguments = {
        "--version", "--verbosity", "--settings", "--pythonpath", "--traceback", "--no-color", "--force-color",
    }  # fmt: skip
    stores = True
    """Whether it needs the data folder."""

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, formatter_class=HelpFormatter, **kwargs)
        add_json_option(parser, default=False)
        return parser

    def execute(self, *args: Any, **options: Any) -> str | None:
        self.as_json = options.get("json", False)
        if self.stores:
            prepare_home()
        return super().execute(*args, **options)

    def result(self, document: object, text: str) -> None:
        self.stdout.write(json.dumps(document, ensure_ascii=False, indent=2, default=str) if self.as_json else text)
        self.stdout.flush()

    def stream(self, lines: Iterable[str]) -> None:
        for piece in in_pieces(lines):
            self.stdout.write(piece, ending="")

    def write_file(self, content: bytes | Iterable[str], path: str) -> None:
        """To `path`, or with none, to standard output."""
        if not path:
            if isinstance(content, bytes):
                raise UserError("That format is not text. Name a file for it with --output.")
            return self.stream(content)
        self.save(content, path)
        return self.result({"written": path}, f"Wrote {path}.")

    def save(self, content: bytes | Iterable[str], path: str) -> None:
        pieces = iter([content]) if isinstance(content, bytes) else map(str.encode, in_pieces(content))
        first = next(pieces, b"")  # A refusal comes now, and leaves any earlier file as it was.
        try:
            with Path(path).open("wb") as file:
                file.writelines(chain([first], pieces))
        except OSError as error:
            raise located(f"cannot be written ({error.strerror}).", path) from error

    def progress(self, text: str) -> None:
        self.stderr.write(text, style_func=str)


def add_json_option(parser: ArgumentParser, default: object) -> None:
    parser.add_argument("--json", action="store_true", default=default, help="print the result as one JSON document")


def names(text: str) -> list[str]:
    """An argument of the form A,B,C."""
    return [name.strip() for name in text.split(",") if name.strip()]


def add_assignments(parser: ArgumentParser, option: str, metavar: str, *, help: str) -> None:
    """An option that may be repeated, each time with a KEY=VALUE."""
    parser.add_argument(option, action="append", default=[], type=assignment, metavar=metavar, help=help)


def assignment(text: str) -> tuple[str, str]:
    """An argument of the form KEY=VALUE."""
    key, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f'"{text}" is not of the form KEY=VALUE')
    return key.strip(), value.strip()
