from argparse import ArgumentParser
from typing import Any

from apps.core import accounts, commands


class Command(commands.Command):
    help = "Print a researcher's sign-in link or API token, creating the account if need be."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", nargs="?", default=accounts.ADMINISTRATOR, help="default: %(default)s")
        parser.add_argument("--token", action="store_true", help="print a new API token instead of a link")

    def handle(self, *, name: str, token: bool, **options: Any) -> None:
        user = accounts.ensure_account(name)
        secret = accounts.api_token(user, name="command line") if token else accounts.sign_in_link(user)
        self.result({"account": name, "token" if token else "link": secret}, secret)
