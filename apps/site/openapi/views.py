"""Both are public, as neither holds anyone's data. They import late: any command that makes a link loads this file."""

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_safe
from rest_framework.decorators import api_view, authentication_classes, permission_classes
from rest_framework.request import Request
from rest_framework.response import Response

from apps.core.home import site_address


@api_view(["GET"])
@authentication_classes([])
@permission_classes([])
def schema(request: Request) -> Response:
    from apps.site.openapi.document import document

    return Response(document())


@login_not_required
@require_safe
def reference(request: HttpRequest) -> HttpResponse:
    from apps.site.openapi.page import context

    return render(request, "reference/page.html", context(site_address(request)))


@login_not_required
@require_safe
def index(request: HttpRequest) -> HttpResponse:
    return redirect("api-reference")
