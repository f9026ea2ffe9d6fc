"""On whose behalf the code is running, for the few rules that hold whichever route led to them."""

from contextvars import ContextVar

from django.http import HttpRequest

request: ContextVar[HttpRequest | None] = ContextVar("request", default=None)
"""None in a command or a worker."""


def is_api(request: HttpRequest) -> bool:
    return request.path_info.startswith("/api/")


def holds_the_server() -> bool:
    """An administrator, or whoever runs a command."""
    current = request.get()
    return current is None or bool(getattr(current.user, "is_superuser", False))
