"""Does a run, a shard of dialogues at a time.

Each shard is stored in one transaction and each model reply is cached as it comes, so an interrupted run redoes only
the replies that were being written.
"""

import logging
from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import version
from typing import Any, Protocol

from django.conf import settings
from django.db import transaction

from apps.pipeline.judging import JudgeWork
from apps.pipeline.models import Run, Selection, Worker
from apps.pipeline.outcomes import QuartzWork
from apps.pipeline.tracking import Interrupted, Tracker
from secondread.engines.base import ModelError
from secondread.engines.cache import ReplyCache
from secondread.engines.pool import Pool
from secondread.engines.process import ModelProcess
from secondread.errors import UserError
from secondread.quartz.settings import PARTS

logger = logging.getLogger(__name__)

# The first shard is small, so that results and a measured pace come soon.
_FIRST_SHARD = 2
_SHARD = {"cpu": 8, "gpu": 64}


class Work(Protocol):
    """A method's part in a run. `do` calls the models, and `store` then runs in a transaction."""

    nothing_done: str

    def do(self, shard: Sequence[Selection]) -> Any: ...

    def store(self, shard: Sequence[Selection], outcomes: Any, /) -> None: ...


def open_pool(waiting: Callable[[], None]) -> Pool:
    return Pool(ReplyCache(settings.DATA_HOME / "replies.sqlite3"), load=partial(ModelProcess, waiting=waiting))


def execute(run_id: int, worker: Worker) -> None:
    """Claims the run with one conditional UPDATE, so a message that comes twice does nothing the second time."""
    if not Run.objects.filter(id=run_id, state=Run.State.QUEUED).update(state=Run.State.RUNNING, worker=worker):
        return
    run = Run.objects.get(id=run_id)
    tracker = Tracker(run, worker)
    try:
        tracker.write(**_attempt(run, tracker), worker=None, progress={})
    except Interrupted:
        return


def _attempt(run: Run, tracker: Tracker) -> dict[str, str]:
    try:
        with open_pool(tracker.tick) as pool:
            tracker.usage = pool.usage
            _work(run, pool, tracker)
    except Interrupted:
        raise
    except UserError as error:
        return {"state": Run.State.FAILED, "error": str(error)}
    except Exception as error:
        logger.exception("%s failed", run)
        return {"state": Run.State.FAILED, "error": f"{type(error).__name__}: {error}"}
    return {"state": Run.State.DONE}


def _work(run: Run, pool: Pool, tracker: Tracker) -> None:
    revisions = _fetch_models(run, pool, tracker)
    libraries = {name: version(name) for name in ("secondread", "torch", "transformers")}
    tracker.write(versions={"models": revisions, "libraries": libraries})
    work: Work = (JudgeWork if run.method == Run.Method.JUDGE else QuartzWork)(run, pool, tracker, revisions)
    waiting = run.selections.filter(state=Selection.State.WAITING).select_related("document")
    left, size = waiting.count(), _FIRST_SHARD
    while shard := list(waiting[:size]):
        tracker.start_shard(left)
        calls = pool.usage["calls"]
        outcomes = work.do(shard)
        with transaction.atomic():
            tracker.write()
            work.store(shard, outcomes)
        tracker.finish_shard(len(shard), cached=pool.usage["calls"] == calls)
        left, size = left - len(shard), _SHARD[run.queue]
    if not run.selections.exclude(state=Selection.State.FAILED).exists():
        problems = run.selections.values_list("problems", flat=True)[0]
        raise UserError(f"{work.nothing_done} For the first: {' '.join(problems)}")


def _fetch_models(run: Run, pool: Pool, tracker: Tracker) -> dict[str, str]:
    """Every model's revision. All are tried before any work, so that one message names all that are missing."""
    models = list(dict.fromkeys(model for part in PARTS for model in run.settings.get(part, ())))
    revisions, missing = {}, []
    for done, model in enumerate(models):
        tracker.report("Finding or downloading models", model, done, len(models))
        try:
            revisions[model] = pool.files(model).revision
        except ModelError as error:
            missing.append(str(error))
    if missing:
        raise UserError("\n".join(missing))
    if changed := [model for model, known in run.versions.get("models", {}).items() if revisions[model] != known]:
        raise UserError(
            f"{changed[0]} has changed since this run began, so its results would not match. Start a new run."
        )
    return revisions
