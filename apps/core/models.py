"""Secrets that stand for a person: sign-in links and API tokens."""

import hashlib
import secrets
from datetime import datetime
from typing import Any, Self

from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone


class Secret(models.Model):
    """Only a hash is stored, so a secret is shown once, when it is issued."""

    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
    expires_at = models.DateTimeField(null=True)

    class Meta:
        abstract = True

    @classmethod
    def issue(cls, *, expires_at: datetime | None = None, **fields: Any) -> str:
        secret = secrets.token_hex(20)
        cls._default_manager.create(digest=_digest(secret), expires_at=expires_at, **fields)
        return secret

    @classmethod
    def find(cls, secret: str, **fields: Any) -> Self | None:
        return cls._default_manager.filter(digest=_digest(secret), **fields).first()

    @property
    def expired(self) -> bool:
        return self.expires_at is not None and self.expires_at <= timezone.now()


class Token(Secret):
    """A researcher's."""

    class Purpose(models.TextChoices):
        SIGN_IN = "sign-in"
        API = "api"

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    purpose = models.CharField(max_length=10, choices=Purpose)
    name = models.CharField(max_length=100, blank=True)


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
