"""What every API route shares."""

from collections.abc import Callable
from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, HttpResponsePermanentRedirect, JsonResponse
from django.urls import resolve
from django.utils.translation import gettext as _
from django.views.decorators.csrf import csrf_exempt
from rest_framework import views
from rest_framework.pagination import PageNumberPagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from apps.core import bodies
from secondread.errors import UserError


def validated(serializer: type[Serializer], request: Request) -> dict[str, Any]:
    checked = serializer(data=request.data)
    checked.is_valid(raise_exception=True)
    return checked.validated_data


def paginated(request: Request, rows: Any, describe: Callable[[Any], object]) -> Response:
    return paginated_together(request, rows, lambda page: [describe(row) for row in page])


def paginated_together(request: Request, rows: Any, describe: Callable[[list], list]) -> Response:
    pages = PageNumberPagination()
    return pages.get_paginated_response(describe(pages.paginate_queryset(rows, request) or []))


@csrf_exempt
@login_not_required
def unknown_route(request: HttpRequest) -> HttpResponse:
    """Adds a forgotten last slash with a 308. After the usual 301, clients would turn a POST into a GET."""
    if not request.path.endswith("/") and resolve(f"{request.path_info}/").func is not unknown_route:
        return HttpResponsePermanentRedirect(request.get_full_path(force_append_slash=True), preserve_request=True)
    return JsonResponse({"detail": _("There is no such route.")}, status=404)


def exception_handler(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, UserError):
        return Response({"detail": str(error)}, status=getattr(error, "status", 400))
    if isinstance(error, bodies.TOO_LARGE):
        return Response({"detail": bodies.cause_of(error)}, status=413)
    return views.exception_handler(error, context)
