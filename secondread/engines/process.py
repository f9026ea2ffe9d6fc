"""An engine in a child process, so that closing it really frees its memory and a crash spares the caller."""

import os
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing import Pipe
from typing import Any

from secondread.engines.base import Count, Draw, Generate, ModelError, ModelStopped, Replies, Request, Score
from secondread.engines.hub import ModelFiles
from secondread.language import gettext as _
from secondread.language import spoken_language


class Child:
    """`waiting` is called twice a second while the model is busy; raising from it abandons the call.

    `module` is run with the pipe's descriptor and the spoken language as its arguments.
    """

    def __init__(self, name: str, waiting: Callable[[], None], module: str = "secondread.engines.child") -> None:
        self._name = name
        self.waiting = waiting
        self._pipe, theirs = Pipe()
        # Not multiprocessing.Process: Celery's children may not have any, and CUDA does not survive a fork.
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-m", module, str(theirs.fileno()), spoken_language()],
            pass_fds=[theirs.fileno()],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            # Not a session of its own: Linux would give that a full share of the CPU, however nice the child is.
            process_group=0,
            # By default, torch's threads spin so long for each other that one busy core slows a model many times over.
            env={"GOMP_SPINCOUNT": "1000"} | os.environ,
        )
        theirs.close()

    def close(self) -> None:
        if self._pipe.closed:
            return
        with suppress(OSError):  # It has ended, and left nothing behind.
            os.killpg(self._child.pid, signal.SIGKILL)  # With what it started, such as vLLM's compilers.
        self._child.communicate()
        self._pipe.close()

    def send(self, message: object) -> None:
        try:
            self._pipe.send(message)
        except OSError as error:
            raise self._stopped() from error

    def receive(self) -> Any:
        while not self._pipe.poll(0.5):
            self.waiting()
        try:
            message = self._pipe.recv()
        except (EOFError, OSError) as error:
            raise self._stopped() from error
        if isinstance(message, ModelError):
            raise message
        return message

    def _stopped(self) -> ModelStopped:
        return ModelStopped(
            _("The process running {name} stopped (status {status}). The usual cause is too little memory.").format(
                name=self._name, status=self._child.wait()
            )
        )


class ModelProcess(Child):
    def __init__(self, model: ModelFiles, waiting: Callable[[], None] = lambda: None) -> None:
        super().__init__(model.name, waiting)
        try:
            self.send(model)
            self.receive()
        except BaseException:
            self.close()
            raise

    def generate(self, requests: Sequence[Generate]) -> Replies:
        return self._call("generate", requests)

    def score(self, requests: Sequence[Score]) -> Replies:
        return self._call("score", requests)

    def draw(self, requests: Sequence[Draw]) -> Replies:
        return self._call("draw", requests)

    def count(self, requests: Sequence[Count]) -> Replies:
        return self._call("count", requests)

    def _call(self, method: str, requests: Sequence[Request]) -> Replies:
        self.send((method, requests))
        for _request in requests:
            yield self.receive()
