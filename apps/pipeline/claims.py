"""Who is doing which part of a run.

Every change here first locks the run's row, as does every write of a `Tracker`. So two workers never hold the same
dialogue, and one whose claim is gone can store nothing.
"""

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone, translation
from django.utils.translation import gettext as _

from apps.pipeline.models import Claim, Run, Selection, Worker

MOST_DEATHS = 5


class Interrupted(Exception):
    """The run has been cancelled or has ended, or this worker was taken for dead."""


@transaction.atomic
def take(run_id: int, worker: Worker) -> Claim | None:
    """The first to come has the run alone, until it has set it up."""
    if not Run.objects.filter(id=run_id, state__in=Run.ACTIVE).update(state=Run.State.RUNNING):
        return None
    others = list(Claim.objects.filter(run=run_id))
    if any(other.alone or other.worker_id == worker.id for other in others):
        return None
    return Claim.objects.create(run_id=run_id, worker=worker, alone=not others)


def locked(run_id: int) -> QuerySet[Run]:
    """The run, if it is running. Reading it waits for the other workers' transactions."""
    return Run.objects.select_for_update(no_key=True).filter(id=run_id, state=Run.State.RUNNING)


def company(claim: Claim) -> list[Claim]:
    """The run's other claims, oldest first. Call it with the run locked."""
    found = list(Claim.objects.filter(run=claim.run_id))
    if claim not in found:
        raise Interrupted
    return [each for each in found if each != claim]


def free(run: Run, claims: list[Claim]) -> QuerySet[Selection]:
    """The dialogues that are neither done nor in one of these claims' shards."""
    held = [id_ for claim in claims for id_ in claim.shard]
    return run.selections.filter(state=Selection.State.WAITING).exclude(id__in=held)


def end(run_id: int, state: str, error: str = "") -> None:
    """Also fences whoever is still on it."""
    with transaction.atomic():
        if Run.objects.filter(id=run_id, state__in=Run.ACTIVE).update(state=state, error=error, progress={}, deaths=0):
            Claim.objects.filter(run=run_id).delete()


@transaction.atomic
def give_up(claim: Claim) -> None:
    """Its shard goes to the others, or with none, the run goes back to its queue."""
    run = locked(claim.run_id).first()
    Claim.objects.filter(id=claim.id).delete()
    if run and not run.claims.exists():
        _requeue(run)


def requeue_orphans() -> None:
    """A run that kills its worker, as by taking all the memory, must not do so for ever."""
    for run_id in list(Run.objects.filter(state=Run.State.RUNNING, claims=None).values_list("id", flat=True)):
        with transaction.atomic():
            if not (run := locked(run_id).first()) or run.claims.exists():
                continue
            run.deaths += 1
            if run.deaths < MOST_DEATHS:
                _requeue(run)
                continue
            with translation.override(run.language):
                problem = _(
                    "Its worker stopped {times} times in a row before getting any further. The usual cause is too"
                    " little memory."
                )
            end(run.id, Run.State.FAILED, problem.format(times=MOST_DEATHS))


def _requeue(run: Run) -> None:
    Run.objects.filter(id=run.id).update(state=Run.State.QUEUED, progress={}, deaths=run.deaths, sent_at=timezone.now())
