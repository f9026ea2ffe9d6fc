"""Researchers' accounts. Annotators need none: their link is their key to one study."""

from datetime import timedelta
from typing import Any
from urllib.parse import urlencode

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _

from apps.core import audit
from apps.core.home import site_address
from apps.core.models import Token
from secondread.errors import UserError

ADMINISTRATOR = "admin"
LINK_HOURS = 24


def ensure_account(name: str = ADMINISTRATOR) -> User:
    """A new account has no password. The one named `admin` starts as an administrator."""
    return User.objects.filter(username=User.normalize_username(name)).first() or _create(name)


@transaction.atomic
def add(name: str) -> User:
    if User.objects.filter(username__iexact=User.normalize_username(name)).exists():
        raise UserError(_("There is already an account named {name}.").format(name=name))
    _log(user := _create(name), "added")
    return user


def everyone() -> QuerySet[User]:
    api_tokens = Count("tokens", filter=Q(tokens__purpose=Token.Purpose.API))
    return User.objects.annotate(api_tokens=api_tokens).order_by("-is_active", "username")


def describe(user: Any) -> dict[str, Any]:
    """`user` comes from `everyone`."""
    return {
        "account": user.username,
        "active": user.is_active,
        "administrator": user.is_superuser,
        "has_password": user.has_usable_password(),
        "tokens": user.api_tokens,
        "last_sign_in": user.last_login,
    }


def sign_in_link(user: User, *, then: str = "") -> str:
    _check_active(user)
    Token.objects.filter(expires_at__lt=timezone.now()).delete()
    expires_at = timezone.now() + timedelta(hours=LINK_HOURS)
    secret = Token.issue(user=user, purpose=Token.Purpose.SIGN_IN, expires_at=expires_at)
    query = f"?{urlencode({'next': then}, safe='/')}" if then else ""
    return site_address() + reverse("enter", args=[secret]) + query


def password_link(user: User) -> str:
    """A sign-in link that leads to the form for a new password."""
    _log(user, "sign-in link issued")
    return sign_in_link(user, then=reverse("account"))


def api_token(user: User, *, name: str) -> str:
    _check_active(user)
    return Token.issue(user=user, purpose=Token.Purpose.API, name=name[:100])


def token_user(secret: str, purpose: str) -> User | None:
    token = Token.find(secret, purpose=purpose, user__is_active=True)
    return token.user if token and not token.expired else None


def end_links(user: User) -> None:
    user.tokens.filter(purpose=Token.Purpose.SIGN_IN).delete()


@transaction.atomic
def reset(user: User) -> str:
    """Ends their password, sessions and earlier links. Returns a link with which to choose a new password."""
    _sign_out_everywhere(user)
    _log(user, "password reset")
    return password_link(user)


@transaction.atomic
def revoke_tokens(user: User) -> None:
    user.tokens.filter(purpose=Token.Purpose.API).delete()
    _log(user, "tokens revoked")


@transaction.atomic
def deactivate(user: User) -> None:
    """Their work stays. Their password, sessions and tokens do not come back with the account."""
    _check_not_last(user)
    _set(user, is_active=False)
    _sign_out_everywhere(user)
    user.tokens.all().delete()
    _log(user, "deactivated")


@transaction.atomic
def reactivate(user: User) -> str:
    _set(user, is_active=True)
    _log(user, "reactivated")
    return password_link(user)


@transaction.atomic
def promote(user: User) -> None:
    _set(user, is_superuser=True)
    _log(user, "made an administrator")


@transaction.atomic
def demote(user: User) -> None:
    _check_not_last(user)
    _set(user, is_superuser=False)
    _log(user, "no longer an administrator")


CHANGES = {
    "reset": reset,
    "revoke-tokens": revoke_tokens,
    "deactivate": deactivate,
    "reactivate": reactivate,
    "promote": promote,
    "demote": demote,
}
"""What the page and the command can do to an account. Some return a link."""


def _create(name: str) -> User:
    try:
        User._meta.get_field("username").clean(name := User.normalize_username(name), None)
    except ValidationError as error:
        problem = _('"{name}" cannot be an account\'s name. Use letters, digits and @ . + - _.')
        raise UserError(problem.format(name=name)) from error
    defaults = {"password": make_password(None), "is_superuser": name == ADMINISTRATOR}
    return User.objects.get_or_create(username=name, defaults=defaults)[0]


def _sign_out_everywhere(user: User) -> None:
    """A session holds a hash of the password, and each unusable password is different."""
    _set(user, password=make_password(None))
    end_links(user)


def _set(user: User, **fields: Any) -> None:
    vars(user).update(fields)
    user.save(update_fields=list(fields))


def _check_active(user: User) -> None:
    if not user.is_active:
        raise UserError(_("The account {name} is deactivated. Reactivate it first.").format(name=user.username))


def _check_not_last(user: User) -> None:
    if list(User.objects.select_for_update().filter(is_superuser=True, is_active=True).order_by("id")) == [user]:
        raise UserError(_("{name} is the only administrator. Make another one first.").format(name=user.username))


def _log(user: User, change: str) -> None:
    audit.record(audit.Action.CHANGED, f"account {user.username}: {change}")
