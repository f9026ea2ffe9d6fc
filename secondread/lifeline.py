"""Ties a child process's life to its parent's."""

import os
import sys
import threading


def exit_with_parent() -> None:
    """Ends this process when its standard input closes, which happens even if the parent gets `kill -9`.

    The parent starts it with `stdin=subprocess.PIPE`, and writes nothing.
    """

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(0)

    threading.Thread(target=watch, daemon=True).start()
