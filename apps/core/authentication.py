from typing import Any

from django.contrib.auth.models import User
from django.utils.translation import gettext as _
from rest_framework import authentication, exceptions
from rest_framework.request import Request

from apps.core.accounts import token_user
from apps.core.models import Token


class TokenAuthentication(authentication.BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[Any, Any] | None:
        scheme, _space, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() not in ("token", "bearer"):
            return None
        if identity := self.identify(secret.strip()):
            return identity
        raise exceptions.AuthenticationFailed(_("This token is unknown, expired or revoked, or is not for this route."))

    def identify(self, secret: str) -> tuple[Any, Any] | None:
        user: User | None = token_user(secret, Token.Purpose.API)
        return (user, None) if user else None

    def authenticate_header(self, request: Request) -> str:
        return "Token"
