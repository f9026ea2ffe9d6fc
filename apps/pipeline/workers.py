"""Which workers are alive, and what happens to a run when its worker is not."""

import logging
import os
import socket
import threading
import time
from datetime import timedelta
from typing import Any

import psutil
from django.db import DatabaseError, close_old_connections
from django.http import HttpRequest
from django.utils import timezone

from apps.pipeline import runs
from apps.pipeline.models import Run, Worker

logger = logging.getLogger(__name__)

BEAT_SECONDS = 3
SILENCE = timedelta(seconds=90)
RESEND_AFTER = timedelta(seconds=5)

_this_worker: Worker | None = None


def register(queues: list[str]) -> Worker:
    """Makes this process a worker, with a heartbeat for as long as it lives."""
    global _this_worker
    host = socket.gethostname()
    _this_worker = Worker.objects.create(host=host, pid=os.getpid(), queues=queues, seen_at=timezone.now())
    threading.Thread(target=_beat, args=[_this_worker], daemon=True).start()
    return _this_worker


def this_worker() -> Worker:
    assert _this_worker, "Start workers with `secondread worker`."
    return _this_worker


def is_alive(worker: Worker) -> bool:
    """On this machine the process itself tells, at once and even after a laptop's sleep. Elsewhere, its heartbeat."""
    if worker.host != socket.gethostname():
        return timezone.now() - worker.seen_at < SILENCE
    try:
        process = psutil.Process(worker.pid)
        # A process that began after the last beat merely has the same number.
        return process.status() != psutil.STATUS_ZOMBIE and process.create_time() < worker.seen_at.timestamp() + 1
    except psutil.Error:
        return False


def serving(queue: str = "") -> bool:
    return any(is_alive(w) for w in Worker.objects.all() if (queue in w.queues if queue else w.queues))


def requeue_orphans() -> None:
    for worker in Worker.objects.all():
        if not is_alive(worker):
            worker.delete()
    orphans = Run.objects.filter(state=Run.State.RUNNING, worker=None)
    if orphans.exists():
        orphans.update(state=Run.State.QUEUED, progress={})


def sweep(worker: Worker) -> None:
    """The embedded broker drops a message on receipt, so an idle worker asks again for the oldest queued run."""
    requeue_orphans()
    if worker.runs.exists():
        return
    due = Run.objects.filter(state=Run.State.QUEUED, queue__in=worker.queues, sent_at__lt=timezone.now() - RESEND_AFTER)
    if run := due.order_by("id").first():
        Run.objects.filter(id=run.id).update(sent_at=timezone.now())
        runs.send(run)


def context(request: HttpRequest) -> dict[str, Any]:
    """For templates, which call it only where they show the banner."""
    return {"worker_is_up": serving}


def _beat(worker: Worker) -> None:
    while True:
        try:
            worker.seen_at = timezone.now()
            worker.save()  # Also brings the row back, if a long silence had it taken for dead.
            sweep(worker)
        except DatabaseError as error:
            logger.warning("The worker could not reach the database: %s", error)
            close_old_connections()
        time.sleep(BEAT_SECONDS)
