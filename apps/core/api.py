"""What every API route shares."""

from collections.abc import Callable
from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet
from rest_framework import authentication, exceptions, views
from rest_framework.pagination import PageNumberPagination
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import Serializer

from apps.core.accounts import token_user
from apps.core.models import Token
from secondread.errors import UserError


class TokenAuthentication(authentication.BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[Any, Any] | None:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() not in ("token", "bearer"):
            return None
        if identity := self.identify(secret.strip()):
            return identity
        raise exceptions.AuthenticationFailed("This token is unknown, expired or revoked, or is not for this route.")

    def identify(self, secret: str) -> tuple[Any, Any] | None:
        user: User | None = token_user(secret, Token.Purpose.API)
        return (user, None) if user else None

    def authenticate_header(self, request: Request) -> str:
        return "Token"


def validated(serializer: type[Serializer], request: Request) -> dict[str, Any]:
    checked = serializer(data=request.data)
    checked.is_valid(raise_exception=True)
    return checked.validated_data


def paginated(request: Request, rows: QuerySet, describe: Callable[[Any], object]) -> Response:
    return paginated_together(request, rows, lambda page: [describe(row) for row in page])


def paginated_together(request: Request, rows: QuerySet, describe: Callable[[list], list]) -> Response:
    pages = PageNumberPagination()
    return pages.get_paginated_response(describe(pages.paginate_queryset(rows, request) or []))


def exception_handler(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, UserError):
        return Response({"detail": str(error)}, status=getattr(error, "status", 400))
    return views.exception_handler(error, context)
