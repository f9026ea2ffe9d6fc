from functools import partial
from typing import Any

from django.db import models, transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver

from apps.pipeline import adapters


class Experiment(models.Model):
    """What a faithful or meeting run learns from, and what it made."""

    run = models.OneToOneField("pipeline.Run", models.CASCADE, related_name="experiment")
    roles = models.JSONField(help_text="Document ids by role: train and dev. The run's selections are the rest.")
    drawn = models.JSONField(default=list, help_text="The roles that the corpus had no split for.")
    copies = models.PositiveIntegerField(default=0, help_text="Dialogues left out, as they repeat a held-out one.")
    types = models.JSONField(default=list, help_text="The call types, in the order of every distribution.")
    trainings = models.JSONField(
        default=dict,
        help_text="By way or stage: its model, fingerprint, examples, left_out, losses, validation and seconds.",
    )
    systems = models.JSONField(default=dict, help_text="The ids of its systems: by way and then rule, or by variant.")
    notes = models.JSONField(default=list, help_text="Where it had to depart from its settings, in the run's language.")


@receiver(post_delete, sender=Experiment)
def _delete_adapters(instance: Experiment, **signal: Any) -> None:
    """Runs that share one are of the same corpus, and go with it."""
    for record in instance.trainings.values():
        transaction.on_commit(partial(adapters.remove, record["model"]))


class Drafting(models.Model):
    """One dialogue's `Outcome`."""

    selection = models.OneToOneField("pipeline.Selection", models.CASCADE, related_name="drafting")
    picks = models.JSONField(help_text="The part of it that the tables read.")
    outcome = models.JSONField()
