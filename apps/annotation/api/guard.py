"""Who is calling, and whether they may."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.http import HttpResponseBase
from rest_framework import exceptions
from rest_framework.decorators import api_view, authentication_classes, permission_classes
from rest_framework.request import Request

from apps.annotation.access import Right, admit, allowed, name_in_log
from apps.annotation.models import Invitation
from apps.core.authentication import TokenAuthentication

Route = Callable[..., HttpResponseBase]


class LinkOrTokenAuthentication(TokenAuthentication):
    def identify(self, secret: str) -> tuple[Any, Any] | None:
        invitation = Invitation.find(secret)
        return (AnonymousUser(), invitation) if invitation and not invitation.expired else super().identify(secret)


def study_route(right: Right, *methods: str, summaries: bool = False) -> Callable[[Route], Route]:
    """Guards a route, which gets the caller's `Rater` in place of the study's id."""

    def decorate(route: Route) -> Route:
        @api_view(methods)
        @authentication_classes([LinkOrTokenAuthentication])
        @permission_classes([])
        @wraps(route)
        def guarded(request: Request, study_id: int, **kwargs: Any) -> HttpResponseBase:
            if rater := allowed(study_id, right, invitation=request.auth, user=request.user):  # type: ignore[arg-type]
                admit(rater, right, request.user, summaries=summaries)
                return route(request, rater, **kwargs)
            if isinstance(request.auth, Invitation):
                name_in_log(request.auth.rater)
            raise exceptions.PermissionDenied if request.successful_authenticator else exceptions.NotAuthenticated

        guarded.cls.right = right  # type: ignore[attr-defined]  # The API reference names its roles.
        return guarded

    return decorate
