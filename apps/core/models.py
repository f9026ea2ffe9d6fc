"""Secrets that stand for a person, failed sign-ins, and the audit log."""

import hashlib
import secrets
from datetime import datetime
from typing import Any, Self

from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone
from django.utils.translation import pgettext_lazy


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
        cls._default_manager.create(digest=hashed(secret), expires_at=expires_at, **fields)
        return secret

    @classmethod
    def find(cls, secret: str, **fields: Any) -> Self | None:
        return cls._default_manager.filter(digest=hashed(secret), **fields).first()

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


class Attempt(models.Model):
    """A try at a password that has not succeeded."""

    key = models.CharField(max_length=64, db_index=True, help_text="A keyed hash, as people type passwords for names.")
    at = models.DateTimeField(default=timezone.now, db_index=True)


class Event(models.Model):
    """A line of the audit log. It holds names and no foreign key, so it outlives what it speaks of."""

    class Action(models.TextChoices):
        VIEWED = "viewed", pgettext_lazy("audit log", "Viewed")
        EXPORTED = "exported", pgettext_lazy("audit log", "Exported")
        SIGNED = "signed", pgettext_lazy("audit log", "Signed")
        CHANGED = "changed", pgettext_lazy("audit log", "Changed")
        DELETED = "deleted", pgettext_lazy("audit log", "Deleted")
        UNBLINDED = "unblinded", pgettext_lazy("audit log", "Lifted the blind")
        REFUSED = "refused", pgettext_lazy("audit log", "Was refused")
        SIGNED_IN = "signed-in", pgettext_lazy("audit log", "Signed in")
        FAILED = "failed-sign-in", pgettext_lazy("audit log", "Failed to sign in")

    class Via(models.TextChoices):
        ACCOUNT = "account", pgettext_lazy("audit log", "account")
        TOKEN = "token", pgettext_lazy("audit log", "API token")
        LINK = "link", pgettext_lazy("audit log", "personal link")
        COMMAND = "command", pgettext_lazy("audit log", "command line")

    at = models.DateTimeField(default=timezone.now, db_index=True)
    who = models.TextField()
    via = models.CharField(max_length=10, choices=Via)
    action = models.CharField(max_length=20, choices=Action)
    corpus = models.TextField(blank=True)
    study = models.TextField(blank=True)
    document = models.BigIntegerField(null=True, help_text="Our number for it. Its imported id may name a patient.")
    what = models.TextField(blank=True, help_text="A path without its query, a command, or a few fixed words.")


def hashed(secret: str) -> str:
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
