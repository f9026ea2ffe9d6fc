"""One worker's part in a run: it sets the run up or joins it, then takes a shard of documents at a time.

Each shard is stored in one transaction and each model reply is cached as it comes, so an interrupted run redoes only
the replies that were being written.
"""

import logging
import time
from contextlib import nullcontext, suppress
from functools import partial

from django.db import transaction
from django.utils import translation
from django.utils.module_loading import import_string
from django.utils.translation import gettext as _

from apps.catalogue import naming
from apps.core import room
from apps.corpus.models import Document
from apps.pipeline import adapters, claims, hinting, kinds, replies, scheduling, workers
from apps.pipeline.kept import KeptModels
from apps.pipeline.models import Claim, Run, Selection, Worker
from apps.pipeline.tracking import Tracker
from apps.pipeline.work import Work
from secondread.engines.pool import Pool, start
from secondread.errors import UserError
from secondread.language import speaking

logger = logging.getLogger(__name__)

_WAITING = Selection.State.WAITING


def open_pool(tracker: Tracker) -> Pool:
    return Pool(
        replies.cache_for(tracker.run),
        locate=partial(naming.locate, pins=adapters.pins(tracker.run)),
        load=partial(start, waiting=tracker.tick),
    )


def execute(run_id: int, worker: Worker, kept: KeptModels | None = None) -> None:
    """Returns when the run has no shard left for this worker. Without `kept`, its models are then closed."""
    if not (claim := claims.take(run_id, worker)):
        return
    run = claim.run
    with suppress(claims.Interrupted), translation.override(run.language), speaking(run.language):
        Attempt(claim, kept).make()
    if not Run.objects.filter(id=run_id).exists():  # A reply may have been cached since its corpus was deleted.
        replies.forget_deleted()
    elif run.picks and not run.claims.exists():
        done = run.selections.exclude(state=_WAITING).values("document")
        hinting.refresh(run.corpus_id, Document.objects.filter(id__in=done))


class Attempt:
    def __init__(self, claim: Claim, kept: KeptModels | None) -> None:
        self._claim, self._run, self._kept, self._tracker = claim, claim.run, kept, Tracker(claim)
        self._joining = self._tracker.joined
        self._left, self._counted = 0, 0.0
        self._opening = self._run.selections.exclude(state=Selection.State.FAILED).values_list("id", flat=True).first()

    @property
    def _kind(self) -> type[Work]:
        return import_string(kinds.WORK[self._run.method])

    def make(self) -> None:
        error = ""
        try:
            with open_pool(self._tracker) as pool:
                self._tracker.usage = pool.usage
                with self._kept.lent(pool, self._tracker) if self._kept else nullcontext():
                    self._work(pool)
        except claims.Interrupted:
            raise
        except UserError as refusal:
            error = str(refusal)
        except Exception as fault:
            logger.exception("%s failed", self._run)
            error = room.message() if room.ran_out(fault) else f"{type(fault).__name__}: {fault}"
        self._leave(error)

    def _work(self, pool: Pool) -> None:
        tracker, work = self._tracker, self._kind(self._run, pool, self._tracker)
        self._joining = False
        if work.calls_models:
            tracker.guess_pace()
        with transaction.atomic():
            tracker.write()
            shard = self._next_shard(work)
        while shard:
            calls = pool.usage["calls"]
            outcomes = work.do(shard)
            tracker.finish_shard(cached=work.calls_models and pool.usage["calls"] == calls)
            with transaction.atomic():
                tracker.write()
                work.store(shard, outcomes)
                self._left -= len(shard)
                # The last worker on a run stays, so that no run is started and then left.
                spare = tracker.others and scheduling.is_needed_elsewhere(self._claim.worker)
                shard = [] if spare else self._next_shard(work)
            if loaded := pool.loaded():
                workers.note_loaded(self._claim.worker, loaded)

    def _next_shard(self, work: Work) -> list[Selection]:
        """With the run locked. Shards go in order, so they hold the same dialogues however many workers there are."""
        run, free = self._run, claims.free(self._run, self._tracker.others)
        if self._left <= 0 or time.monotonic() - self._counted >= 1:  # Counting for each would be quadratic.
            self._left, self._counted = run.selections.filter(state=_WAITING).count(), time.monotonic()
        if not work.splits:
            shard = list(free.select_related("document"))
        else:
            shard = list(free.select_related("document")[: work.shard_size(first=False)])
            if shard and shard[0].id == self._opening:
                shard = shard[: work.shard_size(first=True)]
            Claim.objects.filter(id=self._claim.id).update(alone=False, shard=[each.id for each in shard])
        self._tracker.start_shard(len(shard), self._left)
        return shard

    @transaction.atomic
    def _leave(self, error: str) -> None:
        """The fault may be this machine's alone, such as too little memory. So only its last worker fails a run."""
        run = self._run
        self._tracker.write()
        if error and not self._tracker.others and not self._joining:
            claims.end(run.id, Run.State.FAILED, error)
        elif run.selections.filter(state=_WAITING).exists():
            claims.give_up(self._claim)
            if error:
                workers.note_refusal(self._claim.worker, run, error)
        elif (first := run.selections.first()) and not run.selections.exclude(state=Selection.State.FAILED).exists():
            reason = _("For the first: {problems}").format(problems=" ".join(first.problems))
            claims.end(run.id, Run.State.FAILED, " ".join([_(self._kind.nothing_done), reason]))
        else:
            claims.end(run.id, Run.State.DONE)
