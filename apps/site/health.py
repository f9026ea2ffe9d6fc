"""For a proxy or a monitor. It needs no sign-in, so it tells nothing but whether things are up."""

from django.contrib.auth.decorators import login_not_required
from django.db import Error
from django.http import HttpRequest, JsonResponse
from django.views.decorators.http import require_safe

from apps.pipeline import workers


@login_not_required
@require_safe
def health(request: HttpRequest) -> JsonResponse:
    """People can rate without a worker, so only the database decides the status."""
    try:
        return JsonResponse({"database": True, "worker": workers.serving()})
    except Error:
        return JsonResponse({"database": False, "worker": None}, status=503)
