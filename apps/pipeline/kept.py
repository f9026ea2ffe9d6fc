"""The models that a worker keeps loaded from one run to the next."""

import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from apps.pipeline import workers
from apps.pipeline.models import Run, Worker
from apps.pipeline.tracking import Tracker
from secondread.engines.pool import Loaded, Pool
from secondread.quartz.settings import PARTS

IDLE_SECONDS = 180


def wanted_by(run: Run) -> set[str]:
    """A run that trains wants none loaded beforehand, as training needs the memory."""
    if run.method in (Run.Method.FINETUNE, Run.Method.EXTRACTOR, *Run.EXPERIMENTS):
        return set()
    parts = [*(run.settings.get(part, ()) for part in PARTS), run.versions.get("models", ())]
    return {model for part in parts for model in part} | {run.settings.get("model")} - {None}


class KeptModels:
    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self._models: dict[str, Loaded] = {}
        self._language = ""
        self._used = 0.0

    @contextmanager
    def lent(self, pool: Pool, tracker: Tracker) -> Iterator[None]:
        """After an error or a cancellation a model may be in mid-reply, so the pool is left to close them all."""
        run = tracker.run
        if run.method == Run.Method.HINTS:  # It needs no model, and comes between any two runs on a reviewed corpus.
            yield
            return
        # A model's process words its refusals in the language that it was started in.
        self.free(but=wanted_by(run) if run.language == self._language else ())
        pool.take_over(self._models, tracker.tick)
        self._models, self._language = {}, run.language
        try:
            yield
            self._models = pool.hand_over()
        finally:
            self._used = time.monotonic()
            self.free(but=wanted_by(run))

    def free(self, but: Collection[str] = ()) -> None:
        for name in self._models.keys() - but:
            self._models.pop(name).engine.close()
        workers.note_loaded(self._worker, list(self._models))

    def free_if_idle(self) -> None:
        if time.monotonic() - self._used > IDLE_SECONDS:
            self.free()
