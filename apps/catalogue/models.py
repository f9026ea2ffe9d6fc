from datetime import timedelta
from urllib.parse import urlsplit

from django.db import models
from django.db.models.functions import Lower
from django.dispatch import Signal
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy, pgettext_lazy

from secondread.engines.endpoint import Endpoint
from secondread.quartz.settings import PARTS

NAME_LENGTH = 100

queue_sought = Signal()
"""The app that has the workers imports this one. It answers with the best queue for a local model."""


class AddedModel(models.Model):
    """Its name and kind never change, so no edit turns a local model into a remote one."""

    class Kind(models.TextChoices):
        HUB = "hub", gettext_lazy("Hugging Face")
        FOLDER = "folder", gettext_lazy("Folder")
        ENDPOINT = "endpoint", gettext_lazy("Endpoint")

    class Engine(models.TextChoices):
        AUTO = "auto", gettext_lazy("To suit the machine")
        TRANSFORMERS = "transformers", "transformers"
        VLLM = "vllm", "vLLM"

    name = models.CharField(max_length=NAME_LENGTH)
    kind = models.CharField(max_length=10, choices=Kind)
    source = models.TextField(help_text="A hub name, an absolute path or a URL.")
    engine = models.CharField(max_length=20, choices=Engine, default=Engine.AUTO)
    served_model = models.CharField(max_length=200, blank=True)
    sealed_key = models.TextField(blank=True, help_text="See keys.py.")
    concurrency = models.PositiveIntegerField(default=Endpoint.concurrency)
    timeout = models.PositiveIntegerField(default=Endpoint.timeout, help_text="In seconds.")

    class Meta:
        ordering = [Lower("name")]
        constraints = [models.UniqueConstraint(Lower("name"), name="one_model_per_name")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("model", args=[self.name])

    @property
    def is_endpoint(self) -> bool:
        return self.kind == self.Kind.ENDPOINT

    @property
    def host(self) -> str:
        return urlsplit(self.source).netloc if self.is_endpoint else ""

    @property
    def is_remote(self) -> bool:
        return self.is_endpoint and self.endpoint().is_remote

    def endpoint(self, key: str = "") -> Endpoint:
        return Endpoint(self.name, self.source, self.served_model, key, self.concurrency, self.timeout)


class ModelPool(models.Model):
    name = models.CharField(max_length=NAME_LENGTH)
    parts = models.JSONField(help_text="The names of its writers, askers, responders and judges.")

    class Meta:
        ordering = [Lower("name")]
        constraints = [models.UniqueConstraint(Lower("name"), name="one_pool_per_name")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("pool", args=[self.id])

    @property
    def members(self) -> list[str]:
        return list(dict.fromkeys(model for part in PARTS for model in self.parts[part]))


class Trial(models.Model):
    """A model's last test. Asking again replaces the row, so an earlier test that ends later stores nothing."""

    class State(models.TextChoices):
        QUEUED = "queued", pgettext_lazy("model test", "Waiting")
        RUNNING = "running", pgettext_lazy("model test", "Testing")
        PASSED = "passed", pgettext_lazy("model test", "Works")
        FAILED = "failed", pgettext_lazy("model test", "Failed")

    SILENCE = timedelta(seconds=45)

    model = models.CharField(max_length=255, unique=True, help_text="Its name. It need not be an added one.")
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED)
    queue = models.CharField(max_length=10)
    language = models.CharField(max_length=10, help_text="Of its error.")
    result = models.JSONField(null=True)
    error = models.TextField(blank=True)
    seen_at = models.DateTimeField(default=timezone.now, help_text="Its last sign of life, or its end.")

    @property
    def active(self) -> bool:
        return self.state in (self.State.QUEUED, self.State.RUNNING)
