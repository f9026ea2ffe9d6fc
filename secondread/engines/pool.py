"""The front door of the engine layer: each distinct request reaches a model once."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack
from typing import NamedTuple, Protocol, Self, TypeVar

from secondread.engines import hub
from secondread.engines.base import (
    Count,
    Draw,
    Engine,
    Generate,
    ModelError,
    ModelStopped,
    NotEnoughMemory,
    Reply,
    Request,
    Score,
)
from secondread.engines.cache import ReplyCache, cache_key
from secondread.engines.endpoint import Endpoint, EndpointEngine
from secondread.engines.hub import ModelFiles
from secondread.engines.process import ModelProcess
from secondread.language import gettext as _

_ATTEMPTS = 3
_REFUSED = "refused "

Progress = Callable[[int, int], None]
"""Told how many of a batch's distinct requests are done, and how many there are."""

Model = ModelFiles | Endpoint
Held = TypeVar("Held")


class Cache(Protocol):
    def get(self, key: str) -> Reply | None: ...

    def put(self, key: str, reply: Reply) -> None: ...

    def close(self) -> None: ...


class Loaded(NamedTuple):
    model: Model
    engine: Engine


def start(model: Model, waiting: Callable[[], None] = lambda: None) -> Engine:
    """`waiting` is called twice a second while the model is busy; raising from it abandons the call."""
    return EndpointEngine(model, waiting) if isinstance(model, Endpoint) else ModelProcess(model, waiting)


class Pool:
    """Models by name. Each is loaded at its first uncached request, and they take turns if memory is short."""

    def __init__(
        self,
        cache: Cache | None = None,
        *,
        locate: Callable[[str], Model] = hub.locate,
        load: Callable[[Model], Engine] = start,
    ) -> None:
        self._cache = cache or ReplyCache()
        self._locate = locate
        self._load = load
        self._files: dict[str, Model] = {}
        self._engines: dict[str, Loaded] = {}
        self._held = ExitStack()
        self.usage: Counter[str] = Counter()
        """`requests` made by methods, the `calls` that reached a model, and those calls' tokens."""

    def files(self, model: str) -> Model:
        if model not in self._files:
            self._files[model] = self._locate(model)
        return self._files[model]

    def hold(self, other: AbstractContextManager[Held]) -> Held:
        """Opens a model that is no engine, such as a tagger, until the pool closes."""
        return self._held.enter_context(other)

    def release(self, model: str) -> None:
        """Frees its memory, until it is next asked."""
        if loaded := self._engines.pop(model, None):
            loaded.engine.close()

    def loaded(self) -> list[str]:
        """The models that hold memory here, oldest first."""
        return [name for name, loaded in self._engines.items() if not isinstance(loaded.model, Endpoint)]

    def hand_over(self) -> dict[str, Loaded]:
        """Its local models, for another pool. They are now the caller's to close."""
        return {name: self._engines.pop(name) for name in self.loaded()}

    def take_over(self, models: Mapping[str, Loaded], waiting: Callable[[], None]) -> None:
        """One whose name has come to mean other weights is loaded afresh."""
        for loaded in models.values():
            if isinstance(loaded.engine, ModelProcess):
                loaded.engine.waiting = waiting
        self._engines |= models

    def ask(self, model: str, requests: Sequence[Request], progress: Progress | None = None) -> list[Reply]:
        """One reply per request, in order."""
        if not requests:
            return []
        keys = {request: cache_key(self.files(model), request) for request in dict.fromkeys(requests)}
        replies = {request: reply for request, key in keys.items() if (reply := self._cache.get(key))}
        if progress:  # First, so that whoever books usage by stage knows that a new one has begun.
            progress(len(replies), len(keys))
        self.usage["requests"] += len(requests)
        for request, reply in self._call(model, [request for request in keys if request not in replies]):
            replies[request] = reply
            if not reply.error:
                self._cache.put(keys[request], reply)
            elif reply.too_long and not isinstance(self.files(model), Endpoint):  # A server's limit may be raised.
                self._cache.put(_REFUSED + keys[request], reply)
            self.usage.update(calls=1, prompt_tokens=reply.prompt_tokens, reply_tokens=reply.reply_tokens)
            if progress:
                progress(len(replies), len(keys))
        return [replies[request] for request in requests]

    def has_refused(self, model: str, requests: Sequence[Request]) -> bool:
        """Whether a local model has ever found one of these too long. It is not loaded to tell."""
        return any(self._cache.get(_REFUSED + cache_key(self.files(model), request)) for request in requests)

    def _call(self, model: str, requests: list[Request]) -> Iterator[tuple[Request, Reply]]:
        """A model whose process dies is started again, and gets only what it had not answered."""
        waiting = dict.fromkeys(requests)
        for attempts_left in reversed(range(_ATTEMPTS)):
            try:
                for kind, method in ((Generate, "generate"), (Score, "score"), (Draw, "draw"), (Count, "count")):
                    if batch := [request for request in waiting if isinstance(request, kind)]:
                        for index, reply in getattr(self._engine(model), method)(batch):
                            del waiting[batch[index]]
                            yield batch[index], reply
                return
            except ModelStopped:
                self.release(model)
                if not attempts_left:
                    raise
            except NotEnoughMemory as error:  # It loaded, but a batch found no room beside the other models.
                self.release(model)
                others = self._local(error)
                if not attempts_left:
                    raise
                for other in others:
                    self.release(other)

    def _engine(self, model: str) -> Engine:
        files = self.files(model)
        if model in self._engines and self._engines[model].model != files:
            self.release(model)
        while model not in self._engines:
            try:
                self._engines[model] = Loaded(files, self._load(files))
            except NotEnoughMemory as error:
                self.release(self._local(error)[0])
        return self._engines[model].engine

    def _local(self, shortage: NotEnoughMemory) -> list[str]:
        """The models whose closing would free memory, oldest first. With none, the shortage is the user's to mend."""
        if loaded := self.loaded():
            return loaded
        message = _("{cause} Close other programs, or choose smaller models.")
        raise ModelError(message.format(cause=shortage)) from shortage

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        while self._engines:
            self._engines.popitem()[1].engine.close()
        self._held.close()
        self._cache.close()
