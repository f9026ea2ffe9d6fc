"""The administrators' page of accounts."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import messages
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.core import accounts, audit, once
from apps.core.web import errors_as_messages, researcher


def for_administrators(view: Callable[..., HttpResponseBase]) -> Callable[..., HttpResponseBase]:
    @wraps(view)
    def guarded(request: HttpRequest, **arguments: Any) -> HttpResponseBase:
        if not researcher(request).is_superuser:
            raise PermissionDenied(_("Only an administrator can open this page."))
        return view(request, **arguments)

    return guarded


@audit.unlogged
@for_administrators
def account_list(request: HttpRequest) -> HttpResponse:
    if request.method == "POST":
        with errors_as_messages(request):
            user = accounts.add(request.POST.get("name", "").strip())
            return _show(request, user, accounts.password_link(user))
    return render(request, "core/accounts.html", {"accounts": accounts.everyone(), "issued": once.take(request)})


@audit.unlogged
@for_administrators
@require_POST
def change_account(request: HttpRequest, user_id: int, change: str) -> HttpResponse:
    """Nobody changes their own here, so nobody shuts themselves out by a slip."""
    user = get_object_or_404(User.objects.exclude(id=researcher(request).id), id=user_id)
    if change not in accounts.CHANGES:
        raise Http404
    with errors_as_messages(request):
        if link := accounts.CHANGES[change](user):
            return _show(request, user, link)
        messages.success(request, _("The account {name} is updated.").format(name=user.username))
    return redirect("accounts")


def _show(request: HttpRequest, user: User, link: str) -> HttpResponse:
    return once.show_at(request, reverse("accounts"), {"name": user.username, "link": link})
