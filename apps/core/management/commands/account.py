from argparse import ArgumentParser
from typing import Any

from django.contrib.auth.models import User

from apps.core import accounts, audit, commands
from secondread.errors import UserError
from secondread.text import counted

_CHANGES = {
    "reset": "end its password and sessions, and print a link for choosing a new password",
    "revoke-tokens": "end all its API tokens",
    "deactivate": "end its access, and keep its work",
    "reactivate": "let it in again, and print a link for choosing a new password",
    "promote": "make it an administrator",
    "demote": "make it an ordinary researcher",
}


class Command(commands.Command):
    help = "Print a researcher's sign-in link or API token, creating the account if need be; or manage accounts."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name", nargs="?", default=accounts.ADMINISTRATOR, help="default: %(default)s")
        one = parser.add_mutually_exclusive_group()
        one.add_argument("--token", action="store_true", help="print a new API token instead of a link")
        one.add_argument("--list", dest="listing", action="store_true", help="list every account")
        for change, help_text in _CHANGES.items():
            one.add_argument(f"--{change}", dest="change", action="store_const", const=change, help=help_text)

    def handle(self, *, name: str, token: bool, listing: bool, change: str | None, **options: Any) -> None:
        if listing:
            found = [accounts.describe(user) for user in accounts.everyone()]
            return self.result({"accounts": found}, "\n".join(map(_line, found)) or "There is no account yet.")
        user = User.objects.filter(username=User.normalize_username(name)).first()
        if change:
            if user is None:
                raise UserError(f'There is no account "{name}". `secondread account --list` lists them.')
            link = accounts.CHANGES[change](user)
            facts = accounts.describe(accounts.everyone().get(id=user.id))
            return self.result(facts | {"link": link}, link or _line(facts))
        user = user or accounts.add(name)
        secret = accounts.api_token(user, name="command line") if token else accounts.sign_in_link(user)
        audit.record(audit.Action.CHANGED, f"account {name}: {'token' if token else 'sign-in link'} issued")
        return self.result({"account": name, "token" if token else "link": secret}, secret)


def _line(facts: dict[str, Any]) -> str:
    role = "deactivated" if not facts["active"] else "administrator" if facts["administrator"] else "researcher"
    password = "has a password" if facts["has_password"] else "no password"
    return f"{facts['account']:<20} {role:<14} {password:<15} {counted(facts['tokens'], 'token')}"
