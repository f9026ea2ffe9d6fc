"""A page whose figures take long answers at once without them, and then fetches itself whole.

Nothing is kept between the two requests, so the figures are as fresh as on any other page.
"""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render


def is_due(request: HttpRequest, size: int, most: int) -> bool:
    """`most` is the size that takes about a tenth of a second. `?whole` is for browsers with scripts off."""
    whole = "HX-Request" in request.headers or "whole" in request.GET
    return size > most and request.method == "GET" and not whole


def frame(request: HttpRequest, template: str, context: dict[str, Any]) -> HttpResponse:
    """The template, but for its block `figures`. Messages wait for the whole page, which replaces this one."""
    return render(request, "parts/later.html", context | {"frame": template, "messages": ()})
