import os
import threading
import warnings
from argparse import SUPPRESS, ArgumentParser
from typing import Any

from celery import signals
from celery.exceptions import SecurityWarning

from apps.core import commands
from apps.pipeline import workers, working
from apps.pipeline.models import Worker
from celery_worker.app import QUEUES, app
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
        worker = workers.register(queues)
        # Models get processes of their own. The loop does not wait for the broker, which may be down.
        loop = threading.Thread(target=working.work_for_ever, args=[worker], daemon=True)
        signals.celeryd_after_setup.connect(lambda **_: loop.start(), weak=False)
        signals.worker_shutting_down.connect(lambda **_: _stop(worker), weak=False)
        os.environ["CELERY_SKIP_CHECKS"] = "1"  # Django's checks would import every view.
        # Its warning about root, as in a container, points to an option that this command does not have.
        warnings.simplefilter("ignore", SecurityWarning)
        app.Worker(pool_cls="solo", queues=queues, quiet=True, without_heartbeat=True).start()


def _stop(worker: Worker) -> None:
    """In mid-shard, which is safe: runs resume. A database that is down must not hold it up."""
    leaving = threading.Thread(target=workers.retire, args=[worker], daemon=True)
    leaving.start()
    leaving.join(3)
    os._exit(0)
