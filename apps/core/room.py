"""What people are told when a write fails for want of space. The transaction has been rolled back by then."""

import errno
import sqlite3
import sys

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from django.utils.translation import gettext as _
from django.views.defaults import server_error

from apps.core.acting import is_api

# Past a quota or a size limit, SQLite says only that a write failed.
_SQLITE = (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE)
_POSTGRESQL = "53100"


def ran_out(error: BaseException | None) -> bool:
    return error is not None and (
        getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
        or getattr(error, "sqlite_errorcode", None) in _SQLITE
        or getattr(error, "sqlstate", None) == _POSTGRESQL
        or ran_out(error.__cause__ or error.__context__)
    )


def message() -> str:
    return _("The server’s disk is full, or cannot be written to. Try again once there is room.")


def failure_page(request: HttpRequest) -> HttpResponse:
    """Django's `handler500`. Unlike a middleware, it also sees what fails in saving a session or the audit log."""
    if not ran_out(sys.exception()):
        return server_error(request)
    said = " ".join([_("This was not saved.")] * (request.method != "GET") + [message()])
    if is_api(request):
        return JsonResponse({"detail": said}, status=507)
    return HttpResponse(render_to_string("507.html", {"said": said}), status=507)
