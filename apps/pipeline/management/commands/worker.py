import os
import warnings
from argparse import SUPPRESS, ArgumentParser
from typing import Any

from celery import signals
from celery.exceptions import SecurityWarning

from apps.core import commands
from apps.pipeline import tasks, workers
from celery_worker.app import QUEUES
from secondread.errors import UserError
from secondread.lifeline import exit_with_parent


class Command(commands.Command):
    help = "Start a worker alone."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--queues", type=commands.names, default=list(QUEUES), help=f"default: {','.join(QUEUES)}")
        parser.add_argument("--exit-with-parent", dest="attached", action="store_true", help=SUPPRESS)

    def handle(self, *, queues: list[str], attached: bool, **options: Any) -> None:
        if not queues or set(queues) - set(QUEUES):
            raise UserError(f"The queues are {' and '.join(QUEUES)}.")
        if attached:
            exit_with_parent()
        else:
            self.progress(f"Working on the {' and '.join(queues)} queue{'s' * (len(queues) > 1)}. Ctrl+C stops.")
        # Celery would first finish the run, which can take hours. Stopping at once is safe: runs resume.
        signals.worker_shutting_down.connect(lambda **_: os._exit(0), weak=False)
        # Its warning about root, as in a container, points to an option that this command does not have.
        warnings.simplefilter("ignore", SecurityWarning)
        workers.register(queues)
        # The solo pool does one run at a time, in this process. Models get processes of their own.
        tasks.app.Worker(pool_cls="solo", queues=queues, quiet=True, without_heartbeat=True).start()
