from datetime import datetime
from typing import Any, NoReturn

from django.db import models

from secondread.review.terms import Decision
from secondread.text import digest


def stamp(moment: datetime) -> str:
    return moment.isoformat(timespec="seconds")


class Prepared(models.Model):
    """The hints that the worker found for one report of a study."""

    slot = models.OneToOneField("annotation.Slot", models.CASCADE, related_name="prepared")
    parts = models.JSONField(help_text="The sections and sentences that its hints refer to.")
    hints = models.JSONField()


class Worksheet(models.Model):
    """A review in the making. From its first save, its sentences and hints stay as its reviewer saw them."""

    assignment = models.OneToOneField("annotation.Assignment", models.CASCADE, related_name="worksheet")
    parts = models.JSONField()
    hints = models.JSONField(null=True, help_text="Null where the study has them off.")
    work = models.JSONField(default=dict)
    comment = models.TextField(blank=True)
    revision = models.PositiveIntegerField(default=0, help_text="Goes up at each save. At 0, nothing was done yet.")
    tab = models.CharField(max_length=40, blank=True, help_text="The browser tab that saved last.")
    history = models.JSONField(default=list, help_text="What was done since it was opened, or last signed.")
    seconds = models.FloatField(default=0, help_text="Spent on it, long pauses aside.")
    seen_at = models.DateTimeField()


class Unchanging(models.QuerySet):
    def update(self, **fields: Any) -> NoReturn:
        raise TypeError("A signed review never changes.")

    def delete(self) -> NoReturn:
        raise TypeError("A signed review is never deleted.")


class Review(models.Model):
    """A signed report. An amendment is a further version, and the latest one counts."""

    assignment = models.ForeignKey("annotation.Assignment", models.PROTECT, related_name="reviews", db_index=False)
    version = models.PositiveIntegerField()
    decision = models.CharField(max_length=10, choices=[(each.value, each.value) for each in Decision])
    signer = models.CharField(max_length=200)
    signed_at = models.DateTimeField()
    seconds = models.FloatField()
    digest = models.CharField(max_length=64, help_text="Of what was signed, and of the version before.")
    tally = models.JSONField(help_text="A `Tally`.")
    text = models.TextField()
    sections = models.JSONField(help_text="Each one's key, its `draft` and its final `text`.")
    work = models.JSONField()
    comment = models.TextField(blank=True)
    history = models.JSONField(help_text="What was done since the version before.")

    objects = Unchanging.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["assignment", "version"], name="one_review_per_version")]

    def save(self, *arguments: Any, **options: Any) -> None:
        if not self._state.adding:
            raise TypeError("A signed review never changes.")
        super().save(*arguments, **options)

    def delete(self, *arguments: Any, **options: Any) -> NoReturn:
        raise TypeError("A signed review is never deleted.")

    def fingerprint(self, previous: str) -> str:
        signed = (self.decision, self.signer, stamp(self.signed_at), self.text, self.sections)
        return digest(previous, *signed, self.work, self.comment, self.history)
