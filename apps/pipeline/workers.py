"""Which workers are alive, and what each says of itself."""

import logging
import os
import socket
import threading
import time
from collections.abc import Collection
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Any

import psutil
from django.conf import settings
from django.db import Error, connection
from django.db.models.functions import Now
from django.http import HttpRequest

from apps.pipeline import claims
from apps.pipeline.models import Run, Worker
from secondread.engines.hardware import has_large_gpu
from secondread.text import digest

logger = logging.getLogger(__name__)

BEAT_SECONDS = 3
SILENCE = timedelta(seconds=90)


def register(queues: list[str]) -> Worker:
    """Makes this process a worker, with a heartbeat for as long as it lives."""
    worker = Worker.objects.create(
        host=socket.gethostname(),
        pid=os.getpid(),
        process_table=process_table(),
        born=_born(psutil.Process()),
        queues=queues,
        has_gpu="gpu" in queues and has_large_gpu(),
        seen_at=Now(),
    )
    threading.Thread(target=_beat, args=[worker], daemon=True).start()
    return worker


def retire(worker: Worker) -> None:
    """So that other machines need not wait out its silence."""
    for claim in worker.claims.all():
        claims.give_up(claim)
    Worker.objects.filter(id=worker.id).delete()


@cache
def process_table() -> str:
    """Equal for processes that can see each other. Containers may share a host name and pids, but not this.

    The installation is part of it, so that a restored copy does not wait for the original's workers.
    """
    owner = os.getuid(), str(settings.DATA_HOME), *(str(connection.settings_dict[key]) for key in ("HOST", "NAME"))
    if not psutil.LINUX:
        return digest(socket.gethostname(), owner)
    boot, namespace = Path("/proc/sys/kernel/random/boot_id").read_text(), Path("/proc/self/ns/pid").readlink()
    return digest(boot, str(namespace), owner)


def alive() -> list[Worker]:
    return [worker for worker, lives in _roll() if lives]


def serving(queue: str = "") -> bool:
    return any(queue in worker.queues if queue else worker.queues for worker in alive())


def requeue_orphans() -> None:
    if dead := [worker.id for worker, lives in _roll() if not lives]:
        Worker.objects.filter(id__in=dead).delete()
    claims.requeue_orphans()


def note_loaded(worker: Worker, models: list[str]) -> None:
    _note(worker, "loaded", sorted(models))


def note_refusal(worker: Worker, run: Run, reason: str) -> None:
    _note(worker, "refusals", worker.refusals | {str(run.id): reason})


def forget_refusals(worker: Worker, *, but: Collection[Run]) -> None:
    kept = {str(run.id) for run in but}
    _note(worker, "refusals", {id_: reason for id_, reason in worker.refusals.items() if id_ in kept})


def context(request: HttpRequest) -> dict[str, Any]:
    """For templates, which call it only where they show the banner."""
    return {"worker_is_up": serving}


def _note(worker: Worker, field: str, value: Any) -> None:
    if getattr(worker, field) != value:
        Worker.objects.filter(id=worker.id).update(**{field: value})
        setattr(worker, field, value)


def _roll() -> list[tuple[Worker, bool]]:
    """Heartbeats go by the database's clock, as those of several machines may not agree."""
    return [(worker, _is_alive(worker, worker.now)) for worker in Worker.objects.annotate(now=Now())]


def _is_alive(worker: Worker, now: datetime) -> bool:
    """A process in sight tells at once, and even after a laptop's sleep. Any other has its heartbeat."""
    if worker.process_table == process_table():
        try:
            process = psutil.Process(worker.pid)
            # One that began at another time merely has the same number.
            if (status := process.status()) == psutil.STATUS_ZOMBIE or abs(_born(process) - worker.born) > 2:
                return False
        except psutil.Error:
            return False
        if status != psutil.STATUS_STOPPED:
            return True
    return now - worker.seen_at < SILENCE


def _born(process: psutil.Process) -> float:
    return process.create_time() - psutil.boot_time()


def _beat(worker: Worker) -> None:
    while True:
        try:
            worker.seen_at, worker.born = Now(), _born(psutil.Process())
            if not Worker.objects.filter(id=worker.id).update(seen_at=worker.seen_at, born=worker.born):
                worker.save()  # A long silence had it taken for dead. Its claims stay lost.
            requeue_orphans()
        except Error as error:
            logger.warning("The worker could not reach the database: %s", type(error).__name__)
            connection.close()
        time.sleep(BEAT_SECONDS)
