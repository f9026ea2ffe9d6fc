"""Does a run, a shard of dialogues at a time.

Each shard is stored in one transaction and each model reply is cached as it comes, so an interrupted run redoes only
the replies that were being written.
"""

import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from importlib.metadata import version
from typing import Any, Protocol

from django.conf import settings
from django.db import transaction
from django.utils import translation
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from apps.catalogue import naming
from apps.corpus.models import Document
from apps.pipeline import adapters, hinting
from apps.pipeline.comparing.measures import ScoreWork
from apps.pipeline.comparing.pools import SubpoolWork
from apps.pipeline.judging import JudgeWork
from apps.pipeline.models import Run, Selection, Worker
from apps.pipeline.outcomes import QuartzWork, RecomputeWork
from apps.pipeline.summarising import SummariseWork
from apps.pipeline.tracking import Interrupted, Tracker, check_unchanged
from apps.pipeline.tuning import TuneWork
from secondread.engines.base import ModelError
from secondread.engines.cache import ReplyCache
from secondread.engines.hub import ModelFiles
from secondread.engines.pool import Pool, start
from secondread.errors import UserError
from secondread.language import speaking
from secondread.quartz.settings import PARTS

logger = logging.getLogger(__name__)

# The first shard is small, so that results and a measured pace come soon.
_FIRST_SHARD = 2
_SHARD = {"cpu": 8, "gpu": 64}
_SCORE_SHARD = 250  # Large, as BERTScore's model is loaded for each.
_LIBRARIES = {"transformers": ("torch", "transformers", "peft"), "vllm": ("torch", "transformers", "vllm")}


class Work(Protocol):
    """A method's part in a run. `do` calls the models, and `store` then runs in a transaction."""

    nothing_done: str

    def do(self, shard: Sequence[Selection]) -> Any: ...

    def store(self, shard: Sequence[Selection], outcomes: Any, /) -> None: ...


_WORK: dict[str, Callable[..., Work]] = {
    Run.Method.JUDGE: JudgeWork,
    Run.Method.SUMMARISE: SummariseWork,
    Run.Method.FINETUNE: TuneWork,
}
_REDOING: dict[str, Callable[..., Work]] = {Run.Method.RECOMPUTE: RecomputeWork, Run.Method.SUBPOOLS: SubpoolWork}


def open_pool(tracker: Tracker) -> Pool:
    return Pool(
        ReplyCache(settings.DATA_HOME / "replies.sqlite3"),
        locate=partial(naming.locate, pins=adapters.pins(tracker.run)),
        load=partial(start, waiting=tracker.tick),
    )


def execute(run_id: int, worker: Worker) -> None:
    """Claims the run with one conditional UPDATE, so a message that comes twice does nothing the second time."""
    if not Run.objects.filter(id=run_id, state=Run.State.QUEUED).update(state=Run.State.RUNNING, worker=worker):
        return
    run = Run.objects.get(id=run_id)
    tracker = Tracker(run, worker)
    with suppress(Interrupted), translation.override(run.language), speaking(run.language):
        tracker.write(**_attempt(run, tracker), worker=None, progress={})
    if run.picks:
        done = run.selections.exclude(state=Selection.State.WAITING).values("document")
        hinting.refresh(run.corpus_id, Document.objects.filter(id__in=done))


def _attempt(run: Run, tracker: Tracker) -> dict[str, str]:
    try:
        with open_pool(tracker) as pool:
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


def _begin(run: Run, pool: Pool, tracker: Tracker) -> Work:
    if run.method == Run.Method.HINTS:
        return hinting.HintsWork(run)
    if run.method == Run.Method.SCORE:
        return ScoreWork(run, tracker)
    if run.method in _REDOING:  # These may well need no model, so they look for none beforehand.
        return _REDOING[run.method](run, pool, tracker)
    revisions = _fetch_models(run, pool, tracker)
    engines = {files.engine for files in map(pool.files, revisions) if isinstance(files, ModelFiles)}
    if run.method == Run.Method.FINETUNE:
        engines = {"transformers"}
    libraries = {name: version(name) for name in ("secondread", *(n for e in sorted(engines) for n in _LIBRARIES[e]))}
    tracker.write(versions=run.versions | {"models": revisions, "libraries": libraries})
    return _WORK.get(run.method, QuartzWork)(run, pool, tracker, revisions)


def _work(run: Run, pool: Pool, tracker: Tracker) -> None:
    work = _begin(run, pool, tracker)
    waiting = run.selections.filter(state=Selection.State.WAITING).select_related("document")
    left = waiting.count()
    # Training has checkpoints of its own.
    fixed = {Run.Method.FINETUNE.value: left, Run.Method.SCORE.value: _SCORE_SHARD}.get(run.method)
    size = fixed or _FIRST_SHARD
    while shard := list(waiting[:size]):
        tracker.start_shard(left)
        calls = pool.usage["calls"]
        outcomes = work.do(shard)
        with transaction.atomic():
            tracker.write()
            work.store(shard, outcomes)
        tracker.finish_shard(len(shard), cached=pool.usage["calls"] == calls)
        left, size = left - len(shard), fixed or _SHARD[run.queue]
    if (first := run.selections.first()) and not run.selections.exclude(state=Selection.State.FAILED).exists():
        reason = _("For the first: {problems}").format(problems=" ".join(first.problems))
        raise UserError(" ".join([_(work.nothing_done), reason]))


def _fetch_models(run: Run, pool: Pool, tracker: Tracker) -> dict[str, str]:
    """Every model's revision. All are tried before any work, so that one message names all that are missing."""
    models = list(dict.fromkeys(model for part in PARTS for model in run.settings.get(part, ())))
    revisions, missing = {}, []
    for done, model in enumerate(models):
        tracker.report(gettext_noop("Finding or downloading models"), model, done, len(models))
        try:
            revisions[model] = pool.files(model).revision
        except ModelError as error:
            missing.append(str(error))
    if missing:
        raise UserError("\n".join(missing))
    for model, revision in revisions.items():
        check_unchanged(run, model, revision)
    return revisions
