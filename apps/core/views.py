"""Signing in, and a researcher's own account."""

from typing import Any

from django.contrib import messages
from django.contrib.auth import login, update_session_auth_hash
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import AuthenticationForm, PasswordChangeForm, SetPasswordForm
from django.contrib.auth.models import User
from django.contrib.auth.views import LoginView
from django.core.exceptions import ValidationError
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from apps.core import accounts, audit, guessing
from apps.core.home import site_address
from apps.core.models import Token
from apps.core.web import own_path, researcher


class SignInForm(AuthenticationForm):
    def clean(self) -> dict[str, Any]:
        if self.errors:  # A field is empty, so no password is tried.
            return self.cleaned_data
        name = self.cleaned_data["username"]
        try:
            with guessing.attempt(self.request, name):  # type: ignore[arg-type]
                return super().clean()
        except guessing.TooMany as error:
            raise ValidationError(str(error), code="too_many") from error
        except ValidationError:
            if User.objects.filter(username=name).exists():  # Any other name may be a password in the wrong field.
                audit.record(audit.Action.FAILED, who=name, via=audit.Via.ACCOUNT)
            raise


class SignIn(LoginView):
    template_name = "core/sign_in.html"
    form_class = SignInForm

    def form_valid(self, form: AuthenticationForm) -> HttpResponse:
        return _signed_in(super().form_valid(form), form.get_user().get_username(), "password")

    def form_invalid(self, form: AuthenticationForm) -> HttpResponse:
        status = guessing.TooMany.status if form.has_error("__all__", "too_many") else 200
        return self.render_to_response(self.get_context_data(form=form), status=status)


def _signed_in(response: HttpResponse, name: str, means: str) -> HttpResponse:
    audit.record(audit.Action.SIGNED_IN, means)
    return guessing.trust_browser(response, name)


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
    then = own_path(request.GET.get("next", ""))
    return _signed_in(redirect(then or "home"), user.username, "sign-in link")


def account(request: HttpRequest, new_token: str = "") -> HttpResponse:
    user = researcher(request)
    # A link from an administrator or the command line is how a forgotten password is replaced.
    needs_old = user.has_usable_password() and not request.session.get("by_link")
    posted = request.POST if request.method == "POST" and not new_token else None
    form = (PasswordChangeForm if needs_old else SetPasswordForm)(user, posted)
    if form.is_valid():
        update_session_auth_hash(request, form.save())
        request.session.pop("by_link", None)
        accounts.end_links(user)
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
