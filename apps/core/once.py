"""Carries new links across a redirect, so that a reload makes no more, without storing them in clear.

They may be too many for a cookie. So the session holds them encrypted, and only the browser has the key.
"""

import json
from typing import Any

from cryptography.fernet import Fernet, InvalidToken
from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

_COOKIE = "secondread_once"


def show_at(request: HttpRequest, path: str, value: Any) -> HttpResponse:
    key, response = Fernet.generate_key(), redirect(path)
    request.session[f"once {path}"] = Fernet(key).encrypt(json.dumps(value).encode()).decode()
    response.set_cookie(
        _COOKIE, key.hex(), max_age=600, path=path, secure=settings.SESSION_COOKIE_SECURE, httponly=True, samesite="Lax"
    )
    return response


def take(request: HttpRequest) -> Any:
    if sealed := request.session.pop(f"once {request.path}", None):
        try:
            return json.loads(Fernet(bytes.fromhex(request.COOKIES.get(_COOKIE, ""))).decrypt(sealed))
        except (ValueError, InvalidToken):  # The cookie has expired, or another tab has replaced it.
            return None
    return None
