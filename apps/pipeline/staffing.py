"""What the page and the API say of workers and queues."""

from datetime import datetime

from django.contrib.auth.models import User
from django.db.models import Count, Q
from pydantic import BaseModel, Field

from apps.pipeline import workers
from apps.pipeline.models import Claim, Run, Selection, Worker
from celery_worker.app import QUEUES


class QueueState(BaseModel):
    name: str
    workers: int = Field(description="How many serve it.")
    running: list[int] = Field(description="Runs' ids, oldest first.")
    queued: list[int]
    left: int = Field(description="The dialogues or abstracts that those runs have yet to do.")


class WorkerTask(BaseModel):
    run: int
    shard: int | None = Field(description="Its size. Null while it sets the run up, or if the run cannot be split.")
    stage: str = ""
    model: str = ""
    done: int = 0
    total: int = 0


class WorkerRefusal(BaseModel):
    run: int
    reason: str = Field(description="Empty unless you are an administrator.")


class WorkerState(BaseModel):
    host: str
    pid: int
    queues: list[str] = Field(description="Empty for a command that does only its own run.")
    has_gpu: bool
    loaded: list[str] = Field(description="The models in its memory.")
    doing: WorkerTask | None
    refusals: list[WorkerRefusal] = Field(description="The runs that it could not do, and left to other workers.")
    seen_at: datetime


class Staffing(BaseModel):
    queues: list[QueueState]
    workers: list[WorkerState] = Field(description="Those that are alive.")


def overview(user: User) -> Staffing:
    alive = workers.alive()
    active = list(Run.objects.filter(state__in=Run.ACTIVE).only("queue", "state", "progress").order_by("id"))
    waiting = Selection.objects.filter(run__state__in=Run.ACTIVE, state=Selection.State.WAITING)
    left = waiting.aggregate(**{queue: Count("id", filter=Q(run__queue=queue)) for queue in QUEUES})
    claims = list(Claim.objects.all())
    tasks = {claim.worker_id: _task(claim, run, claims) for run in active for claim in claims if claim.run_id == run.id}
    queues = [
        QueueState(
            name=queue,
            workers=sum(queue in worker.queues for worker in alive),
            running=[run.id for run in active if (run.queue, run.state) == (queue, Run.State.RUNNING)],
            queued=[run.id for run in active if (run.queue, run.state) == (queue, Run.State.QUEUED)],
            left=left[queue],
        )
        for queue in QUEUES
    ]
    return Staffing(queues=queues, workers=[_worker(worker, tasks.get(worker.id), user) for worker in alive])


def _task(claim: Claim, run: Run, claims: list[Claim]) -> WorkerTask:
    """A run's progress is its first worker's."""
    first = next(each for each in claims if each.run_id == run.id)
    return WorkerTask(run=run.id, shard=len(claim.shard) or None, **run.progress if claim == first else claim.progress)


def _worker(worker: Worker, doing: WorkerTask | None, user: User) -> WorkerState:
    """A reason may tell of a corpus that not every researcher can open."""
    refusals = [WorkerRefusal(run=int(run), reason=why * user.is_superuser) for run, why in worker.refusals.items()]
    same = {name: getattr(worker, name) for name in ("host", "pid", "queues", "has_gpu", "loaded", "seen_at")}
    return WorkerState(**same, doing=doing, refusals=refusals)
