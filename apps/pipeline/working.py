"""A worker's loop. It finds its work in the database, and a Celery message only has it look sooner."""

import logging
import time
from contextlib import suppress

from django.db import Error, connection

from apps.catalogue import trials
from apps.catalogue.models import Trial
from apps.pipeline import claims, execution, scheduling
from apps.pipeline.kept import KeptModels
from apps.pipeline.models import Worker
from celery_worker.app import woken

logger = logging.getLogger(__name__)

LOOK_SECONDS = 2


def work_for_ever(worker: Worker) -> None:
    kept = KeptModels(worker)
    while True:
        woken.clear()
        try:
            if not work_once(worker, kept):
                woken.wait(LOOK_SECONDS)
        except Exception:  # Such as a database that is restarting. The heartbeat goes on, so this loop must too.
            logger.exception("The worker will try again")
            with suppress(Error):
                connection.close()
            time.sleep(LOOK_SECONDS)


def work_once(worker: Worker, kept: KeptModels) -> bool:
    """Returns whether there was anything to do."""
    for claim in worker.claims.all():  # Left by an attempt that lost the database.
        claims.give_up(claim)
    if trial := Trial.objects.filter(state=Trial.State.QUEUED, queue__in=worker.queues).first():
        kept.free()
        trials.perform(trial.id)
    elif run := scheduling.next_run(worker):
        execution.execute(run.id, worker, kept)
    else:
        kept.free_if_idle()
        return False
    return True
