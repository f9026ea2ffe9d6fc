"""The language switch. Until someone uses it, pages follow their browser."""

from urllib.parse import urlencode, urlsplit

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.views.decorators.http import require_safe

from secondread.language import LANGUAGES


def switch_address(code: str, request: HttpRequest | None, back: str = "") -> str:
    """A page whose address may hold a secret is left out of the link, and the switch finds it in the Referer."""
    match = request and request.resolver_match
    if not back and request and match and "secret" not in match.kwargs:
        back = request.get_full_path()
    return reverse("language", args=[code]) + f"?{urlencode({'next': back}, safe='/')}" * bool(back)


@login_not_required
@require_safe
def switch(request: HttpRequest, code: str) -> HttpResponse:
    if code not in LANGUAGES:
        raise Http404
    back = request.GET.get("next") or request.headers.get("Referer", "")
    own = url_has_allowed_host_and_scheme(back, {request.get_host(), urlsplit(settings.SITE_URL).netloc})
    response = HttpResponseRedirect(back if own else reverse("home"))
    response.set_cookie(
        settings.LANGUAGE_COOKIE_NAME, code, max_age=settings.LANGUAGE_COOKIE_AGE, httponly=True, samesite="Lax"
    )
    return response
