"""Which run a worker takes next. Nothing here is locked: `claims` settles any race."""

from collections.abc import Sequence
from datetime import timedelta

from django.utils import timezone

from apps.pipeline import claims, workers
from apps.pipeline.kept import wanted_by
from apps.pipeline.models import Run, Worker

GRACE = timedelta(seconds=6)
"""Long enough for every idle worker to have seen a new run."""
PATIENCE = timedelta(minutes=10)
"""After so long in its queue, a run is no longer passed over for one whose models are loaded."""

_CHOOSING = (Run.Method.QUARTZ, Run.Method.SELECT, *Run.EXPERIMENTS)


def next_run(worker: Worker) -> Run | None:
    """One that has no worker comes before helping with one that has."""
    active = _active()
    workers.forget_refusals(worker, but=active)
    if not active:
        return None
    others = [other for other in workers.alive() if other != worker]
    mine = [run for run in active if _serves(worker, run, others)]
    busy = {claim.worker_id for run in active for claim in run.claims.all()}
    idle = [other for other in others if other.id not in busy]

    def is_better_left(run: Run) -> bool:
        readier = (other for other in idle if _held(other, run) > _held(worker, run))
        return _waited(run) < GRACE and any(run.queue in other.queues for other in readier)

    if due := [run for run in _startable(mine, active) if not is_better_left(run)]:
        return min(due, key=lambda run: -2 if _waited(run) > PATIENCE else -_held(worker, run))
    joinable = (run for run in mine if str(run.id) not in worker.refusals and _has_room(run))
    return min(joinable, key=lambda run: (-_held(worker, run), len(run.claims.all())), default=None)


def is_needed_elsewhere(worker: Worker) -> bool:
    """Whether a run is waiting that no idle worker has taken."""
    if not Run.objects.filter(state=Run.State.QUEUED, queue__in=worker.queues).exists():
        return False
    active, everyone = _active(), workers.alive()
    mine = [run for run in active if _serves(worker, run, everyone)]
    return any(_waited(run) > GRACE for run in _startable(mine, active))


def _active() -> list[Run]:
    runs = Run.objects.filter(state__in=Run.ACTIVE).defer("losses", "stages")
    return list(runs.order_by("id").prefetch_related("claims"))


def _serves(worker: Worker, run: Run, others: Sequence[Worker]) -> bool:
    """A worker serves both queues by default. One with no GPU leaves that queue to any that has one."""
    outdone = run.queue == "gpu" and not worker.has_gpu and any(other.has_gpu for other in others)
    return run.queue in worker.queues and not outdone


def _startable(mine: Sequence[Run], active: Sequence[Run]) -> list[Run]:
    """The oldest of each corpus. The last run to pick for a dialogue decides, so two such runs never overlap."""
    choosing = {run.corpus_id for run in active if run.state == Run.State.RUNNING and run.method in _CHOOSING}
    oldest: dict[int, Run] = {}
    for run in mine:
        if run.state == Run.State.QUEUED and not (run.method in _CHOOSING and run.corpus_id in choosing):
            oldest.setdefault(run.corpus_id, run)
    return list(oldest.values())


def _has_room(run: Run) -> bool:
    held = list(run.claims.all())
    return bool(held) and not any(claim.alone for claim in held) and claims.free(run, held).exists()


def _held(worker: Worker, run: Run) -> float:
    """The share of the run's models that the worker has loaded."""
    wanted = wanted_by(run)
    return len(wanted.intersection(worker.loaded)) / len(wanted) if wanted else 0


def _waited(run: Run) -> timedelta:
    return timezone.now() - run.sent_at
