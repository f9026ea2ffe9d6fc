"""Limits guesses at passwords.

Failures are counted in the database, by account and never by address, so a proxy or a shared address changes nothing.
A browser that has signed in to the account has a count of its own, so a guesser cannot lock its owner out. These are
OWASP's "device cookies".
"""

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

from apps.core.models import Attempt
from secondread.errors import UserError

MOST_FAILURES = 10
WINDOW = timedelta(minutes=15)
_KNOWN_FOR = timedelta(days=365)


class TooMany(UserError):
    status = 429


@contextmanager
def attempt(request: HttpRequest, name: str) -> Iterator[None]:
    """It counts as a failure unless its block ends well. A refused one does not count, so the wait never grows."""
    Attempt.objects.filter(at__lte=timezone.now() - WINDOW).delete()
    browser = request.get_signed_cookie(_cookie(name), default="", max_age=_KNOWN_FOR)
    # Stored before it is counted, so that guesses sent all at once cannot slip under the limit.
    own = Attempt.objects.create(key=_hashed(f"{browser} {name}"))
    earlier = list(Attempt.objects.filter(key=own.key).exclude(id=own.id).order_by("-at")[:MOST_FAILURES])
    if len(earlier) == MOST_FAILURES:
        own.delete()
        minutes = max(1, math.ceil((earlier[-1].at + WINDOW - timezone.now()).total_seconds() / 60))
        problem = ngettext(
            "Too many wrong passwords. Try again in {minutes} minute, or ask an administrator for a sign-in link.",
            "Too many wrong passwords. Try again in {minutes} minutes, or ask an administrator for a sign-in link.",
            minutes,
        )
        raise TooMany(problem.format(minutes=minutes))
    yield
    own.delete()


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


def _cookie(name: str) -> str:
    """One for each account, as a ward shares its computers. A cookie's signature covers its name."""
    return f"secondread_known_{_hashed(name)[:20]}"


def _hashed(text: str) -> str:
    return salted_hmac("sign-in", text.encode(errors="replace"), algorithm="sha256").hexdigest()
