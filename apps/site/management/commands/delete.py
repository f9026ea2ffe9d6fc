import sys
from argparse import ArgumentParser
from dataclasses import asdict
from typing import Any

from apps.core import commands
from apps.corpus.queries import corpus_named
from secondread.errors import UserError


class Command(commands.Command):
    help = "Delete a corpus for good, with its ratings, signed reports and adapters. It asks first."

    def add_arguments(self, parser: ArgumentParser) -> None:
        one = parser.add_mutually_exclusive_group(required=True)
        one.add_argument("--corpus", metavar="NAME")
        one.add_argument("--leftovers", action="store_true", help="finish a deletion that was cut short")
        parser.add_argument("--confirm", metavar="NAME", help="the corpus's name again, in place of typing it")

    def handle(self, *, corpus: str | None, confirm: str | None, **options: Any) -> None:
        from apps.site import removal

        if corpus is None:
            removal.clear_leftovers()
            return self.result({"deleted": None}, "The leftovers of deleted corpora are cleared.")
        found = corpus_named(corpus)
        name, lost = found.name, asdict(removal.loss(found))
        self.progress(_warning(name, lost))
        if confirm is None and sys.stdin.isatty():
            self.progress("Type its name to confirm:")
            confirm = sys.stdin.readline().strip()
        if confirm != name:
            raise UserError(
                "Nothing was deleted. To go on, give the corpus's exact name when asked, or with --confirm."
            )
        removal.remove_corpus(found, None)
        return self.result({"deleted": name} | lost, f"{name} is deleted.")


def _warning(name: str, lost: dict[str, Any]) -> str:
    lines = [f"Deleting {name} removes for good:"]
    for key, value in (lost | {"adapters": [each["name"] for each in lost["adapters"]]}).items():
        if value:
            lines.append(f"  {key.replace('_', ' ')}: {'; '.join(value) if isinstance(value, list) else f'{value:,}'}")
    for adapter in lost["adapters"]:
        if adapter["named_by"]:
            lines.append(f"{adapter['name']} will be missing from {', '.join(adapter['named_by'])}.")
        if adapter["wrote_in"]:
            lines.append(f"What {adapter['name']} wrote in {', '.join(adapter['wrote_in'])} stays.")
    return "\n".join([*lines, "Backups, exports and downloaded adapters keep their copies."])
