"""Tests a model with a fixed prompt, never a dialogue."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial

from django.contrib.auth.models import User
from django.db import DatabaseError, connection, transaction
from django.db.models import QuerySet
from django.utils import timezone, translation
from django.utils.translation import gettext as _
from pydantic import BaseModel, Field

from apps.catalogue import adding, naming
from apps.catalogue.models import Trial, queue_sought
from apps.core import sql
from secondread.engines.base import Generate, ModelError, Score
from secondread.engines.endpoint import Endpoint, probe
from secondread.engines.pool import Pool, start
from secondread.errors import UserError
from secondread.language import numeral, speaking, spoken_language

logger = logging.getLogger(__name__)

PROMPT = "What is the capital of France? Describe it in one sentence."
_BEAT_SECONDS = 3


class TrialResult(BaseModel):
    reply: str
    seconds: float = Field(description="For that reply, once the model was loaded.")
    tokens_per_second: float | None
    engine: str = Field(description="`transformers`, `vllm` or `endpoint`.")
    probabilities: bool = Field(description="Whether it gives the probabilities of a few options.")
    constrained: bool = Field(description="Whether its replies can be held to a form.")
    context: int | None = Field(None, description="The most tokens that an endpoint reads, if that is known.")
    cuts_prompts: bool = False
    reasons: bool = False
    greedy: bool = True

    def cautions(self) -> list[str]:
        """What each shortcoming means for a run."""
        found = {
            _("It gives no probabilities, so as a judge each verdict is all or nothing."): not self.probabilities,
            _("Its replies cannot be held to a form, so some may be unreadable and left out."): not self.constrained,
            _("The server cuts long prompts, so those get no result. Raise its context length."): self.cuts_prompts,
            _("The model reasons before each reply, which takes more time and tokens."): self.reasons,
            _("The server refuses a temperature of 0, so its replies can vary."): not self.greedy,
        }
        return [caution for caution, holds in found.items() if holds]

    def speed(self) -> str:
        seconds = numeral(self.seconds, ".2f" if self.seconds < 1 else ".1f")
        if not self.tokens_per_second:
            return _("{seconds} s").format(seconds=seconds)
        words = _("{rate} tokens a second; {seconds} s for this reply")
        return words.format(rate=numeral(self.tokens_per_second, ",.1f"), seconds=seconds)


class _Replaced(Exception):
    """The model was edited, removed or tested again."""


def last_trials() -> dict[str, Trial]:
    found = {trial.model: trial for trial in Trial.objects.all()}
    for trial in found.values():
        waits_for_worker = trial.queue and trial.state == Trial.State.QUEUED
        if trial.active and not waits_for_worker and timezone.now() - trial.seen_at > Trial.SILENCE:
            trial.state, trial.error = Trial.State.FAILED, _("The test stopped with its process. Test it again.")
    return found


@transaction.atomic
def ask(name: str, *, user: User) -> None:
    """A worker tests a local model, so it never loads beside a run's. An endpoint need not wait for one."""
    from celery_worker.app import wake

    model = naming.added(name)
    if is_endpoint := bool(model and model.is_endpoint):
        adding.check_may_manage(adding.Kind.ENDPOINT, user)
    if (last := last_trials().get(name)) and last.state == Trial.State.RUNNING:
        return
    [(_receiver, best)] = queue_sought.send(Trial)
    trial = create(name, queue="" if is_endpoint else str(best))

    def begin() -> None:
        if trial.queue:
            wake(trial.queue)
        else:
            _in_thread(partial(perform, trial.id))

    transaction.on_commit(begin, robust=True)


@transaction.atomic
def create(name: str, queue: str = "") -> Trial:
    """With no queue, it is for the calling process to perform."""
    sql.reserve(Trial, name)
    Trial.objects.filter(model=name).delete()
    return Trial.objects.create(model=name, queue=queue, language=spoken_language())


def perform(trial_id: int) -> None:
    """Claims it with one conditional UPDATE, so only one worker does it."""
    row = Trial.objects.filter(id=trial_id)
    trial = row.first()
    if not trial or not row.filter(state=Trial.State.QUEUED).update(state=Trial.State.RUNNING, seen_at=timezone.now()):
        return
    with suppress(_Replaced), translation.override(trial.language), speaking(trial.language), _alive(row) as waiting:
        result, error = None, ""
        try:
            result = _try(trial.model, waiting).model_dump()
        except _Replaced:
            raise
        except UserError as refusal:
            error = str(refusal)
        except Exception as fault:
            logger.exception("The test of %s failed", trial.model)
            error = _("The test failed ({cause}). The server’s log has more.").format(cause=type(fault).__name__)
        state = Trial.State.PASSED if result else Trial.State.FAILED
        row.update(state=state, result=result, error=error, seen_at=timezone.now())


def _try(name: str, waiting: Callable[[], None]) -> TrialResult:
    with Pool(locate=partial(naming.locate, pins=naming.pin([name])), load=partial(start, waiting=waiting)) as pool:
        # The first calls also load the model, so they are not the ones timed.
        if isinstance(model := pool.files(name), Endpoint):
            able = probe(model, waiting)
            pool.ask(name, [Generate(PROMPT, 1)])
            facts = {"engine": "endpoint", "probabilities": bool(able.logprobs), "constrained": bool(able.constraint)}
            facts |= {"context": able.context, "cuts_prompts": bool(able.cuts_prompts)}
            facts |= {"reasons": able.reasons, "greedy": able.greedy}
        else:
            scored, held = pool.ask(name, [Score(PROMPT, ("Yes", "No")), Generate(PROMPT, 4, pattern="Yes|No")])
            facts = {"engine": model.engine, "probabilities": not scored.error, "constrained": not held.error}
        began = time.perf_counter()
        [reply] = pool.ask(name, [Generate(PROMPT, 48)])
        seconds = time.perf_counter() - began
    if reply.error:
        raise ModelError(_("{name} gave no reply: {cause}.").format(name=name, cause=reply.error))
    text, rate = reply.text.strip() + "…" * reply.unfinished, reply.reply_tokens / seconds or None
    return TrialResult.model_validate({"reply": text, "seconds": seconds, "tokens_per_second": rate, **facts})


@contextmanager
def _alive(row: QuerySet[Trial]) -> Iterator[Callable[[], None]]:
    """A thread gives the signs of life, as a download calls nothing back. Yields what to call while waiting."""
    ended, replaced = threading.Event(), threading.Event()

    def beat() -> None:
        while not ended.wait(_BEAT_SECONDS):
            with suppress(DatabaseError):
                if not row.update(seen_at=timezone.now()):
                    replaced.set()

    def waiting() -> None:
        if replaced.is_set():
            raise _Replaced

    _in_thread(beat)
    try:
        yield waiting
    finally:
        ended.set()


def _in_thread(work: Callable[[], None]) -> None:
    def run() -> None:
        with closing(connection):
            work()

    threading.Thread(target=run, daemon=True).start()
