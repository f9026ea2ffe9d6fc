from collections.abc import Callable

from django.http import HttpRequest, HttpResponse
from django.utils import translation

from secondread.language import speaking

View = Callable[[HttpRequest], HttpResponse]

POLICY = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; object-src 'none'"


def private_pages(get_response: View) -> View:
    """Pages load nothing from other hosts, run no inline script, and stay out of caches."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response["Content-Security-Policy"] = POLICY
        response["Cache-Control"] = "no-store"
        return response

    return middleware


def one_language(get_response: View) -> View:
    """The library speaks the language that Django's `LocaleMiddleware` chose."""

    def middleware(request: HttpRequest) -> HttpResponse:
        with speaking(translation.get_language() or "en"):
            return get_response(request)

    return middleware
