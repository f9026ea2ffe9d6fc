from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse

from apps.annotation.models import Study
from apps.corpus.models import Corpus, Document, Summary, System
from secondread.prompts import Task


class Prompt(models.Model):
    """One version of a task's prompts. An edit adds a version, so a run keeps the one it used."""

    task = models.CharField(max_length=20)
    version = models.PositiveIntegerField()
    body = models.JSONField()
    built_in = models.BooleanField(default=False)
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-version"]
        constraints = [models.UniqueConstraint(fields=["task", "version"], name="one_prompt_per_version")]

    def __str__(self) -> str:
        return f"{self.task}, version {self.version}"

    def get_absolute_url(self) -> str:
        return f"{reverse('prompt', args=[self.task])}?version={self.version}"

    def as_task(self) -> Task:
        return Task(**self.body)


class Worker(models.Model):
    """A process that does runs. Deleting its row frees the run that it held."""

    host = models.CharField(max_length=255)
    pid = models.IntegerField()
    queues = models.JSONField(help_text="Empty for a command that does only its own run.")
    seen_at = models.DateTimeField()


class Run(models.Model):
    """This row is the truth. A Celery message carries only its id, and may be lost or come twice."""

    class Method(models.TextChoices):
        QUARTZ = "quartz", "Write summaries, then pick the best"
        SELECT = "select", "Pick among the summaries already there"
        JUDGE = "judge", "Have a model rate the summaries"

    class State(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    ACTIVE = (State.QUEUED, State.RUNNING)

    corpus = models.ForeignKey(Corpus, models.CASCADE, related_name="runs")
    method = models.CharField(max_length=20, choices=Method)
    preset = models.CharField(max_length=50)
    settings = models.JSONField()
    prompt = models.ForeignKey(Prompt, models.PROTECT, null=True, related_name="runs")
    study = models.ForeignKey(
        Study, models.CASCADE, null=True, related_name="runs", help_text="The one that it judges."
    )
    candidates = models.ManyToManyField(System, related_name="+", help_text="The systems that `select` picks among.")
    fingerprint = models.CharField(max_length=64, help_text="Equal for runs that would do the same work.")
    queue = models.CharField(max_length=10)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    worker = models.ForeignKey(Worker, models.SET_NULL, null=True, related_name="runs")
    system = models.ForeignKey(System, models.PROTECT, null=True, related_name="runs", help_text="Holds its picks.")
    progress = models.JSONField(default=dict, help_text="stage, model, done, total, seconds_left")
    usage = models.JSONField(default=dict)
    versions = models.JSONField(default=dict, help_text="Of its libraries and models.")
    seconds = models.FloatField(default=0, help_text="Spent working, over all attempts.")
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    sent_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"Run {self.id}"

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.id])

    @property
    def active(self) -> bool:
        return self.state in self.ACTIVE


class Selection(models.Model):
    """One dialogue in one run, with all that any pick was decided from."""

    class State(models.TextChoices):
        WAITING = "waiting"
        PICKED = "picked"
        JUDGED = "judged"
        FAILED = "failed"

    run = models.ForeignKey(Run, models.CASCADE, related_name="selections", db_index=False)
    document = models.ForeignKey(Document, models.CASCADE, related_name="selections")
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    winner = models.ForeignKey(Summary, models.CASCADE, null=True, related_name="+")
    problems = models.JSONField(default=list)

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["run", "document"], name="one_selection_per_run")]
        indexes = [models.Index(fields=["run", "state"], name="selections_by_state")]

    def get_absolute_url(self) -> str:
        return reverse("selection", args=[self.id])


class QAPair(models.Model):
    selection = models.ForeignKey(Selection, models.CASCADE, related_name="pairs")
    question = models.TextField()
    answer = models.TextField()
    asker = models.TextField()

    class Meta:
        ordering = ["id"]


class Entry(models.Model):
    """How one summary fared. Lists in its JSON follow the order of the selection's pairs."""

    selection = models.ForeignKey(Selection, models.CASCADE, related_name="entries")
    summary = models.ForeignKey(Summary, models.CASCADE, related_name="+")
    answers = models.JSONField(help_text='By responder. Null is "not in the summary".')
    responders = models.JSONField(help_text="Level 1: each responder's `Standing`.")
    standing = models.JSONField(null=True, help_text="Level 2: this summary's `Standing`, if it was ranked.")

    class Meta:
        ordering = ["id"]
