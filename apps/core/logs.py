"""Logs hold no clinical text and no secret."""

import logging

from secondread.tracebacks import outline


class Formatter(logging.Formatter):
    """With an error, a library logs its message or the address asked for, which can hold a search or a link."""

    def __init__(self) -> None:
        super().__init__("{asctime} {levelname} {name}: {message}", style="{")

    def format(self, record: logging.LogRecord) -> str:
        error = record.exc_info[1] if record.exc_info else None
        own = logging.makeLogRecord(vars(record) | {"exc_info": None, "exc_text": error and outline(error)})
        if request := getattr(record, "request", None):
            route = request.resolver_match.route if request.resolver_match else "…"
            own.msg, own.args = "%s /%s gave %s", (request.method, route, getattr(record, "status_code", "an error"))
        elif error and not record.name.startswith("apps."):
            own.msg, own.args = "An error:", ()
        return super().format(own)
