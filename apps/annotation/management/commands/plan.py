from argparse import ArgumentParser
from typing import Any

from apps.core import commands
from secondread.agreement.planning import Plan, plan
from secondread.errors import validated


class Command(commands.Command):
    help = "Say how many items a study needs to detect a preference rate or a mean difference."
    stores = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        for name, field in Plan.model_fields.items():
            default = "" if field.default is None else f" Default: {field.default}."
            parser.add_argument(f"--{name.replace('_', '-')}", metavar="N", help=f"{field.description}{default}")

    def handle(self, **options: Any) -> None:
        result = plan(validated(Plan, {key: options[key] for key in Plan.model_fields if options[key] is not None}))
        self.result(result, result["reading"])
