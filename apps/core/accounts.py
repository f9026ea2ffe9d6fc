"""Researchers' accounts. Annotators have none: their link is their key to one study."""

from datetime import timedelta
from urllib.parse import urlencode

from django.contrib.auth.hashers import make_password
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.urls import reverse
from django.utils import timezone

from apps.core.home import site_address
from apps.core.models import Token
from secondread.errors import UserError

ADMINISTRATOR = "admin"
LINK_HOURS = 24


def ensure_account(name: str = ADMINISTRATOR) -> User:
    """A new account has no password. The one named `admin` sees every study."""
    try:
        User._meta.get_field("username").clean(name, None)
    except ValidationError as error:
        raise UserError(f'"{name}" cannot be an account\'s name. Use letters, digits and @ . + - _.') from error
    defaults = {"password": make_password(None), "is_superuser": name == ADMINISTRATOR}
    return User.objects.get_or_create(username=name, defaults=defaults)[0]


def sign_in_link(user: User, *, then: str = "") -> str:
    Token.objects.filter(expires_at__lt=timezone.now()).delete()
    expires_at = timezone.now() + timedelta(hours=LINK_HOURS)
    secret = Token.issue(user=user, purpose=Token.Purpose.SIGN_IN, expires_at=expires_at)
    query = f"?{urlencode({'next': then}, safe='/')}" if then else ""
    return site_address() + reverse("enter", args=[secret]) + query


def api_token(user: User, *, name: str) -> str:
    return Token.issue(user=user, purpose=Token.Purpose.API, name=name[:100])


def token_user(secret: str, purpose: str) -> User | None:
    token = Token.find(secret, purpose=purpose, user__is_active=True)
    return token.user if token and not token.expired else None
