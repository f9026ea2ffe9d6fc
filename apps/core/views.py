"""Signing in, and a researcher's own account."""

from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import PasswordChangeForm, SetPasswordForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.core import accounts
from apps.core.home import site_address
from apps.core.models import Token
from apps.core.web import researcher


@login_not_required
def enter(request: HttpRequest, secret: str) -> HttpResponse:
    """Signing in takes a POST, so that a mail scanner or a link preview does not do it."""
    user = accounts.token_user(secret, Token.Purpose.SIGN_IN)
    if user is None:
        return render(request, "core/enter.html", status=410)
    if request.method != "POST":
        return render(request, "core/enter.html", {"account": user})
    login(request, user)
    request.session["by_link"] = True
    then = request.GET.get("next", "")
    return redirect(then if then.startswith("/") and url_has_allowed_host_and_scheme(then, None) else "home")


def account(request: HttpRequest, new_token: str = "") -> HttpResponse:
    user = researcher(request)
    # A link from the server's own command line is how a forgotten password is replaced.
    needs_old = user.has_usable_password() and not request.session.get("by_link")
    posted = request.POST if request.method == "POST" and not new_token else None
    form = (PasswordChangeForm if needs_old else SetPasswordForm)(user, posted)
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        request.session.pop("by_link", None)
        messages.success(request, _("Your password is saved."))
        return redirect("account")
    context = {
        "form": form,
        "tokens": user.tokens.filter(purpose=Token.Purpose.API),
        "new_token": new_token,
        "address": site_address(request),
    }
    return render(request, "core/account.html", context)


@require_POST
def create_token(request: HttpRequest) -> HttpResponse:
    return account(request, accounts.api_token(researcher(request), name=request.POST.get("name", "").strip()))


@require_POST
def revoke_token(request: HttpRequest, token_id: int) -> HttpResponse:
    researcher(request).tokens.filter(id=token_id).delete()
    messages.success(request, _("The token is revoked."))
    return redirect("account")
