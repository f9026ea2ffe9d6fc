from collections.abc import Callable
from typing import cast

from django.conf import settings
from django.core.exceptions import MiddlewareNotUsed
from django.http import HttpRequest, HttpResponse
from django.middleware.locale import LocaleMiddleware
from django.utils import translation

from secondread.language import speaking

View = Callable[[HttpRequest], HttpResponse]

POLICY = "default-src 'self'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'; object-src 'none'"


def behind_tls(get_response: View) -> View:
    """With an https address, a request came over TLS unless the proxy says not. A silent proxy then causes no loop."""
    if not settings.BEHIND_TLS:
        raise MiddlewareNotUsed

    def middleware(request: HttpRequest) -> HttpResponse:
        request.META["wsgi.url_scheme"] = "http" if request.META.get("HTTP_X_FORWARDED_PROTO") == "http" else "https"
        return get_response(request)

    return middleware


def private_pages(get_response: View) -> View:
    """Pages load nothing from other hosts, run no inline script, and stay out of caches."""

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response["Content-Security-Policy"] = POLICY
        response["Cache-Control"] = "no-store"
        return response

    return middleware


def one_language(get_response: View) -> View:
    """Django and the library speak the language that `LocaleMiddleware` chooses, and only until the view returns."""

    def answer(request: HttpRequest) -> HttpResponse:
        with speaking(request.LANGUAGE_CODE):
            return get_response(request)

    choose = LocaleMiddleware(answer)

    def middleware(request: HttpRequest) -> HttpResponse:
        try:
            return cast(HttpResponse, choose(request))
        finally:
            translation.deactivate()

    return middleware
