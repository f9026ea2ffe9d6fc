"""gunicorn and a Celery worker, started and stopped together."""

import ipaddress
import os
import socket
import subprocess
import sys
from collections.abc import Callable
from typing import Any

import psutil
from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.db import connections
from django.urls import get_resolver
from gunicorn.app.base import BaseApplication
from gunicorn.arbiter import Arbiter
from gunicorn.glogging import Logger

from secondread.errors import UserError
from secondread.metrics.words import load_stemmer_alone


def listen(host: str, port: int) -> tuple[socket.socket, str]:
    """Takes the port. Returns the socket, and the address to give to people."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise UserError(f"Cannot listen on {host}, port {port}: {error}. Try another --port.") from error
    bound, port = listener.getsockname()[:2]
    names = (
        [*_own_addresses(), socket.gethostname(), "127.0.0.1"] if ipaddress.ip_address(bound).is_unspecified else [host]
    )
    names = [f"[{name}]" if ":" in name else name for name in names]
    settings.ALLOWED_HOSTS += names
    return listener, f"http://{names[0]}:{port}"


def serve(listener: socket.socket, ready: Callable[[], None], *, worker: bool) -> None:
    """Runs until it is told to stop."""
    options = {
        "bind": f"fd://{listener.detach()}",
        "workers": min(4, max(2, os.cpu_count() or 1)),
        "worker_class": "gthread",
        "threads": 4,
        "preload_app": True,
        "graceful_timeout": 5,
        "loglevel": "error",
        "logger_class": _Logger,
        "control_socket_disable": True,
        "when_ready": lambda arbiter: ready(),
    }
    connections.close_all()  # A connection must not cross a fork.
    (_Supervisor if worker else Arbiter)(_Site(options)).run()


def _own_addresses() -> list[str]:
    addresses = [entry for entries in psutil.net_if_addrs().values() for entry in entries]
    return [
        a.address for a in addresses if a.family == socket.AF_INET and not a.address.startswith(("127.", "169.254."))
    ]


class _Logger(Logger):
    def setup(self, cfg: Any) -> None:
        """gunicorn's errors go through our handler, which leaves out what was asked for."""
        super().setup(cfg)
        self.error_log.handlers.clear()
        self.error_log.propagate = True


class _Site(BaseApplication):
    def __init__(self, options: dict[str, Any]) -> None:
        self._options = options
        super().__init__()

    def load_config(self) -> None:
        for key, value in self._options.items():
            self.cfg.set(key, value)

    def load(self) -> Any:
        application = get_wsgi_application()
        get_resolver().check()  # Imports every view now, so that no first request waits for it.
        load_stemmer_alone()
        return application


class _Supervisor(Arbiter):
    """gunicorn's master, which also keeps one Celery worker alive."""

    _celery: subprocess.Popen | None = None

    def manage_workers(self) -> None:
        super().manage_workers()
        if self._celery is None or self._celery.poll() is not None:
            command = [sys.executable, "-P", "-m", "secondread", "worker", "--exit-with-parent"]
            self._celery = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=sys.stderr, start_new_session=True)
