"""What every program that `Child` starts does around its own work."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from multiprocessing.connection import Connection

from secondread.engines.base import ModelError, failed
from secondread.language import speaking
from secondread.lifeline import exit_with_parent
from secondread.tracebacks import outline


@dataclass
class Parent:
    pipe: Connection
    model: str = ""
    """The name that a failure is told under."""

    @contextmanager
    def told_of_failure(self) -> Iterator[None]:
        """Its going away is no failure."""
        try:
            yield
        except (EOFError, ConnectionError):
            pass
        except ModelError as error:
            self.pipe.send(error)
        except Exception as error:
            print(outline(error), file=sys.stderr)
            self.pipe.send(failed(self.model, error))


@contextmanager
def serving() -> Iterator[Parent]:
    exit_with_parent()
    os.nice(10)  # People rating on the same machine come first.
    parent = Parent(Connection(int(sys.argv[1])))
    with speaking(sys.argv[2]), parent.told_of_failure():
        yield parent
