"""What each method gives a run, and the finding of its models."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from importlib.metadata import version
from typing import Any

from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from apps.pipeline.models import Run, Selection
from apps.pipeline.tracking import Tracker, check_unchanged
from secondread.engines.base import ModelError
from secondread.engines.hub import ModelFiles
from secondread.engines.pool import Pool
from secondread.errors import UserError
from secondread.quartz.settings import PARTS

_FIRST_SHARD = 2
_SHARD = {"cpu": 8, "gpu": 64}
_LIBRARIES = {"transformers": ("torch", "transformers", "peft"), "vllm": ("torch", "transformers", "vllm")}


class Work(ABC):
    """A method's part in a run. `do` calls the models, and `store` then runs in a transaction.

    The run's first worker builds it alone. Each that joins builds it again, and must find what the first one made.
    """

    nothing_done: str
    splits = True
    """If not, all its dialogues are one shard, and no worker joins."""
    calls_models = True
    """Through the pool. If so, a shard that made no call came from the cache."""

    def __init__(self, run: Run, pool: Pool, tracker: Tracker) -> None:
        self._run, self._pool, self._tracker = run, pool, tracker

    def shard_size(self, *, first: bool) -> int:
        """The first shard is small, so that results and a measured pace come soon."""
        return _FIRST_SHARD if first else _SHARD[self._run.queue]

    @abstractmethod
    def do(self, shard: Sequence[Selection]) -> Any: ...

    @abstractmethod
    def store(self, shard: Sequence[Selection], outcomes: Any, /) -> None: ...

    def _find_models(self, models: Sequence[str] = (), *, engine: str = "") -> dict[str, str]:
        """The revisions of these, or of all that play a part. The run records them, with its libraries' versions.

        All are tried before any work, so that one message names all that are missing.
        """
        run, pool = self._run, self._pool
        models = list(dict.fromkeys(models or (model for part in PARTS for model in run.settings.get(part, ()))))
        revisions, missing = {}, []
        for done, model in enumerate(models):
            self._tracker.report(gettext_noop("Finding or downloading models"), model, done, len(models))
            try:
                revisions[model] = pool.files(model).revision
            except ModelError as error:
                missing.append(str(error))
        if missing:
            raise UserError("\n".join(missing))
        for model, revision in revisions.items():
            check_unchanged(run, model, revision)
        engines = {engine or files.engine for files in map(pool.files, models) if isinstance(files, ModelFiles)}
        names = ("secondread", *(name for each in sorted(engines) for name in _LIBRARIES[each]))
        libraries = {name: version(name) for name in names}
        if self._tracker.joined and libraries != run.versions["libraries"]:
            raise UserError(_("Its engine or its libraries’ versions are not those of the run’s first worker."))
        self._tracker.write(versions=run.versions | {"models": revisions, "libraries": libraries})
        return revisions
