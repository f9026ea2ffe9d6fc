"""Limits guesses at passwords.

Failures are counted in the database, by account and, far more generously, by address. A browser that has signed in to
the account is outside both counts and has its own, so a guesser can lock out neither its owner nor a team that shares
an address. These are OWASP's "device cookies".
"""

import ipaddress
import math
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import ngettext
from rest_framework.throttling import BaseThrottle

from apps.core.models import Attempt
from secondread.errors import UserError

MOST_FAILURES = 10
MOST_FROM_AN_ADDRESS = 100
WINDOW = timedelta(minutes=15)
_KNOWN_FOR = timedelta(days=365)


class TooMany(UserError):
    status = 429


@contextmanager
def attempt(request: HttpRequest, name: str) -> Iterator[None]:
    """It counts as a failure unless its block ends well. A refused one does not count, so the wait never grows."""
    Attempt.objects.filter(at__lte=timezone.now() - WINDOW).delete()
    browser = request.get_signed_cookie(_cookie(name), default="", max_age=_KNOWN_FOR)
    limits = {_hashed(f"{browser} {name}"): MOST_FAILURES}
    if not browser:
        limits[_hashed(f"address {_network(request)}")] = MOST_FROM_AN_ADDRESS
    # Stored before it is counted, so that guesses sent all at once cannot slip under the limit.
    own = [Attempt.objects.create(key=key).id for key in limits]
    earlier = Attempt.objects.exclude(id__in=own).order_by("-at").values_list("at", flat=True)
    if holding := [at for key, most in limits.items() for at in earlier.filter(key=key)[most - 1 : most]]:
        Attempt.objects.filter(id__in=own).delete()
        minutes = max(1, math.ceil((max(holding) + WINDOW - timezone.now()).total_seconds() / 60))
        problem = ngettext(
            "Too many wrong passwords. Try again in {minutes} minute, or ask an administrator for a sign-in link.",
            "Too many wrong passwords. Try again in {minutes} minutes, or ask an administrator for a sign-in link.",
            minutes,
        )
        raise TooMany(problem.format(minutes=minutes))
    yield
    Attempt.objects.filter(id__in=own).delete()


def trust_browser(response: HttpResponse, name: str) -> HttpResponse:
    response.set_signed_cookie(
        _cookie(name),
        secrets.token_hex(8),
        max_age=_KNOWN_FOR,
        path=reverse("sign-in"),
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Strict",
    )
    return response


def _network(request: HttpRequest) -> str:
    """One IPv6 customer has a whole /64. A proxy that gives no plain address stands for all its clients."""
    try:
        address = ipaddress.ip_address(BaseThrottle().get_ident(request))  # type: ignore[arg-type]
    except ValueError:
        return ""
    if isinstance(address, ipaddress.IPv4Address):
        return str(address)
    return str(address.ipv4_mapped or ipaddress.IPv6Network((address.packed, 64), strict=False))


def _cookie(name: str) -> str:
    """One for each account, as a ward shares its computers. A cookie's signature covers its name."""
    return f"secondread_known_{_hashed(name)[:20]}"


def _hashed(text: str) -> str:
    return salted_hmac("sign-in", text.encode(errors="replace"), algorithm="sha256").hexdigest()
