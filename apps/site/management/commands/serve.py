from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from apps.core import accounts, commands
from apps.core.home import DEFAULT_PORT, remember_address, site_address
from apps.corpus import arrivals, uploads


class Command(commands.Command):
    help = "Start the web server and a worker."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 lets in other computers; default: %(default)s")
        parser.add_argument("--port", type=int, default=DEFAULT_PORT, help="default: %(default)s")
        parser.add_argument("--no-worker", dest="worker", action="store_false", help="leave runs to other workers")

    def handle(self, *, host: str, port: int, worker: bool, **options: Any) -> None:
        from apps.site import server

        listener, address = server.listen(host, port)
        remember_address(address)
        uploads.discard_old()
        arrivals.clear_abandoned()
        link = self.link()

        def ready() -> None:
            self.progress(f"Second Read is running, with its data in {settings.DATA_HOME}. Ctrl+C stops it.")
            self.result({"address": site_address(), "link": link}, f"Sign in: {link or site_address()}")

        server.serve(listener, ready, worker=worker)

    def link(self) -> str | None:
        """Once the administrator has a password, no link goes to the terminal or its logs."""
        user = accounts.ensure_account()
        return None if user.has_usable_password() or not user.is_active else accounts.sign_in_link(user)
