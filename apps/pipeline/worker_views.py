from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from apps.core.web import researcher
from apps.pipeline import staffing


def page(request: HttpRequest) -> HttpResponse:
    return render(request, "pipeline/workers.html", dict(staffing.overview(researcher(request))))


@api_view(["GET"])
def overview(request: Request) -> Response:
    return Response(staffing.overview(researcher(request)).model_dump(mode="json"))
