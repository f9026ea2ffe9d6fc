from fractions import Fraction
from functools import cached_property, partial
from typing import Any

from django.contrib.auth.models import User
from django.db import models, transaction
from django.db.models.signals import post_delete
from django.dispatch import receiver
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, pgettext, pgettext_lazy

from apps.annotation.models import Rater, Study
from apps.corpus.models import Corpus, Document, InView, Summary, System
from apps.pipeline import adapters
from apps.pipeline.experiments import models as experiment_models  # noqa: F401  # They belong to this app.
from apps.pipeline.shortening.models import Extractor, Shortening
from secondread.prompts import Task
from secondread.quartz.questions import Pair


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
        names = {
            "everyday": pgettext("task", "everyday"),
            "clinical": pgettext("task", "clinical"),
            "dispatch": pgettext("task", "dispatch"),
        }
        return _("{task}, version {version}").format(task=names[self.task], version=self.version)

    def get_absolute_url(self) -> str:
        return f"{reverse('prompt', args=[self.task])}?version={self.version}"

    def as_task(self) -> Task:
        return Task(**self.body)


class Worker(models.Model):
    """A process that does runs. Deleting its row frees the shard that it held."""

    host = models.CharField(max_length=255)
    pid = models.IntegerField()
    process_table = models.CharField(max_length=64, default="", help_text="Where that number means this process.")
    born = models.FloatField(default=0, help_text="Seconds after its machine started.")
    queues = models.JSONField(help_text="Empty for a command that does only its own run.")
    has_gpu = models.BooleanField(default=False, help_text="Whether it serves that queue with a large card.")
    loaded = models.JSONField(default=list, help_text="The names of the models in its memory.")
    refusals = models.JSONField(default=dict, help_text="By run, why it left that one to other workers.")
    seen_at = models.DateTimeField()

    class Meta:
        ordering = ["id"]


class Run(models.Model):
    """This row is the truth. A Celery message only wakes a worker, and may be lost or come twice."""

    class Method(models.TextChoices):
        QUARTZ = "quartz", gettext_lazy("Write summaries, then pick the best")
        SELECT = "select", gettext_lazy("Pick among the summaries already there")
        SUMMARISE = "summarise", gettext_lazy("Write summaries, and pick none")
        FINETUNE = "finetune", gettext_lazy("Fine-tune a model on the picks")
        JUDGE = "judge", gettext_lazy("Have a model rate the summaries")
        FAITHFUL = "faithful", gettext_lazy("Write summaries that keep the call type and invent no entity")
        MEETING = "meeting", gettext_lazy("Summarise long meetings")
        EXTRACTOR = "extractor", gettext_lazy("Train an extractor for long meetings")
        RECOMPUTE = "recompute", gettext_lazy("Pick again after experts’ edits")
        HINTS = "hints", gettext_lazy("Find a review study’s hints")
        SCORE = "score", gettext_lazy("Score summaries against the references")
        SUBPOOLS = "subpools", gettext_lazy("Pick again with smaller pools")
        CHECK = "check", gettext_lazy("Check an audit’s abstracts")
        LEARN = "learn", gettext_lazy("Learn from an audit’s labels")

    class State(models.TextChoices):
        QUEUED = "queued", pgettext_lazy("run", "Queued")
        RUNNING = "running", pgettext_lazy("run", "Running")
        DONE = "done", pgettext_lazy("run", "Done")
        FAILED = "failed", pgettext_lazy("run", "Failed")
        CANCELLED = "cancelled", pgettext_lazy("run", "Cancelled")

    ACTIVE = (State.QUEUED, State.RUNNING)
    STARTABLE = (
        Method.QUARTZ,
        Method.SELECT,
        Method.SUMMARISE,
        Method.FINETUNE,
        Method.JUDGE,
        Method.FAITHFUL,
        Method.MEETING,
        Method.EXTRACTOR,
    )
    """The methods that people ask for. The others start by themselves, or from a comparison or an audit."""
    EXPERIMENTS = (Method.FAITHFUL, Method.MEETING)

    corpus = models.ForeignKey(Corpus, models.CASCADE, related_name="runs")
    method = models.CharField(max_length=20, choices=Method)
    preset = models.CharField(max_length=50)
    settings = models.JSONField()
    extractor = models.CharField(
        max_length=10, choices=Extractor, default="", db_default="", help_text="For dialogues too long for a model."
    )
    prompt = models.ForeignKey(Prompt, models.PROTECT, null=True, related_name="runs")
    study = models.ForeignKey(
        Study,
        models.CASCADE,
        null=True,
        related_name="runs",
        help_text="The one that it judges, checks, learns from or finds hints for.",
    )
    base = models.ForeignKey(
        "self", models.CASCADE, null=True, related_name="recomputations", help_text="The run that it recomputes."
    )
    whole = models.OneToOneField(
        "self", models.CASCADE, null=True, related_name="subpools", help_text="The run whose sub-pools it tries."
    )
    language = models.CharField(max_length=10, default="en", help_text="Of its error and its dialogues' problems.")
    candidates = models.ManyToManyField(System, related_name="+", help_text="The systems that it reads or writes.")
    fingerprint = models.CharField(max_length=64, help_text="Equal for runs that would do the same work.")
    queue = models.CharField(max_length=10)
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    deaths = models.PositiveSmallIntegerField(
        default=0, db_default=0, help_text="How often it has lost its last worker since it last got further."
    )
    system = models.ForeignKey(System, models.PROTECT, null=True, related_name="runs", help_text="Holds its picks.")
    progress = models.JSONField(default=dict, help_text="stage, model, done, total, seconds_left, workers")
    usage = models.JSONField(default=dict)
    stages = models.JSONField(default=list, help_text="The usage and seconds of each stage and model.")
    versions = models.JSONField(default=dict, help_text="Of its libraries and models.")
    seconds = models.FloatField(default=0, help_text="Spent working, over all attempts.")
    losses = models.JSONField(default=list, help_text="Of each step of a fine-tuning.")
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    sent_at = models.DateTimeField(auto_now_add=True, help_text="When it last entered its queue.")

    OWNER = "id"
    objects = InView()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return _("Run {number}").format(number=self.id)

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.id])

    @property
    def active(self) -> bool:
        return self.state in self.ACTIVE

    @property
    def picks(self) -> bool:
        return self.method in (self.Method.QUARTZ, self.Method.SELECT, self.Method.RECOMPUTE)

    @cached_property
    def shortened(self) -> int:
        """How many of its dialogues."""
        found = Shortening.objects.filter(selection__run=self).order_by()
        return found.values("selection").distinct().count() if self.extractor else 0

    @property
    def adapter(self) -> str:
        """The name of the model that it tunes."""
        return adapters.name_for(self.settings["writers"][0], self.id) if self.method == self.Method.FINETUNE else ""


@receiver(post_delete, sender=Run)
def _delete_adapter(instance: Run, **signal: Any) -> None:
    """A tuned model can repeat what it learnt, so it goes when its corpus does."""
    if instance.adapter:
        transaction.on_commit(partial(adapters.remove, instance.adapter))


class Claim(models.Model):
    """A worker's hold on a run. Once the row is gone, that worker can store nothing more."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="claims", db_index=False)
    worker = models.ForeignKey(Worker, models.CASCADE, related_name="claims")
    alone = models.BooleanField(help_text="While it sets the run up, and throughout one that cannot be split.")
    shard = models.JSONField(default=list, help_text="The ids of the selections that it is doing, unless it is alone.")
    progress = models.JSONField(default=dict, help_text="Its own stage, while the run has other workers.")
    pace = models.FloatField(null=True, help_text="Its seconds per dialogue, likewise.")

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["run", "worker"], name="one_claim_per_worker")]


class CachedReply(models.Model):
    """A model's reply, where the database is a server: see `replies`."""

    corpus = models.ForeignKey(Corpus, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=100)
    body = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["corpus", "key"], name="one_reply_per_request")]


class Selection(models.Model):
    """One dialogue in one run, with all that any pick was decided from."""

    class State(models.TextChoices):
        WAITING = "waiting"
        PICKED = "picked"
        JUDGED = "judged"
        DONE = "done"
        FAILED = "failed"

    run = models.ForeignKey(Run, models.CASCADE, related_name="selections", db_index=False)
    document = models.ForeignKey(Document, models.CASCADE, related_name="selections")
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    winner = models.ForeignKey(Summary, models.CASCADE, null=True, related_name="+")
    problems = models.JSONField(default=list)
    replaces = models.ForeignKey(System, models.SET_NULL, null=True, related_name="+", help_text="The pick before.")
    written = models.JSONField(null=True, help_text="The askers' own pairs, where edits made its pairs differ.")
    found = models.JSONField(default=list, help_text="The askers' answers to standing questions.")
    stored_at = models.DateTimeField(null=True)
    responders = models.JSONField(default=list, help_text="The one that stood for each ranked summary.")
    subpool_picks = models.JSONField(default=list, help_text="A summary's id, or 0, for each sub-pool of its run.")

    OWNER = "run_id"

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["run", "document"], name="one_selection_per_run")]
        indexes = [
            models.Index(fields=["run", "state"], name="selections_by_state"),
            models.Index(fields=["run", "id", "state"], name="selections_in_order"),
        ]

    def get_absolute_url(self) -> str:
        return reverse("selection", args=[self.id])


class QAPair(models.Model):
    selection = models.ForeignKey(Selection, models.CASCADE, related_name="pairs")
    question = models.TextField()
    answer = models.TextField()
    asker = models.TextField()
    weight = models.DecimalField(max_digits=4, decimal_places=2, default=1)

    class Meta:
        ordering = ["id"]

    def as_pair(self) -> Pair:
        return Pair(self.question, self.answer, self.asker, Fraction(self.weight))


class Entry(models.Model):
    """How one summary fared. Lists in its JSON follow the order of the selection's pairs."""

    selection = models.ForeignKey(Selection, models.CASCADE, related_name="entries")
    summary = models.ForeignKey(Summary, models.CASCADE, related_name="+")
    answers = models.JSONField(help_text='By responder. Null is "not in the summary".')
    responders = models.JSONField(help_text="Level 1: each responder's `Standing`.")
    standing = models.JSONField(null=True, help_text="Level 2: this summary's `Standing`, if it was ranked.")

    class Meta:
        ordering = ["id"]

    @property
    def responder(self) -> dict:
        """The `Standing` of the model whose answers stood for a ranked summary."""
        return next(standing for standing in self.responders if standing["won"])


class Measure(models.Model):
    """How one dialogue's summaries fare against its references, as `secondread.metrics.kept` gives it."""

    class Kind(models.TextChoices):
        OVERLAP = "overlap"
        BERTSCORE = "bertscore"

    document = models.ForeignKey(Document, models.CASCADE, related_name="measures", db_index=False)
    kind = models.CharField(max_length=10, choices=Kind)
    references = models.JSONField(help_text="Their ids. Once the dialogue has others, the figures no longer hold.")
    figures = models.JSONField(help_text="By summary id. 0 stands for an empty summary.")
    method = models.TextField(blank=True, help_text="BERTScore's, which names its model.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["document", "kind"], name="one_measure_per_kind")]


class PairEdit(models.Model):
    """An expert's change to one pair, or the undoing of one. Never altered: the pairs follow from all of them."""

    corpus = models.ForeignKey(Corpus, models.CASCADE, related_name="pair_edits")
    document = models.ForeignKey(
        Document, models.CASCADE, null=True, related_name="pair_edits", help_text="Null for a standing question."
    )
    key = models.CharField(max_length=16)
    before = models.JSONField(null=True, help_text="The pair's question, answer, asker and weight. Null if it is new.")
    standing = models.BooleanField(default=False, help_text="Whether it changes a standing question for one dialogue.")
    question = models.TextField(blank=True, help_text="Empty if the wording stays.")
    answer = models.TextField(blank=True)
    weight = models.DecimalField(max_digits=4, decimal_places=2, null=True)
    dropped = models.BooleanField(null=True)
    undoes = models.OneToOneField("self", models.CASCADE, null=True, related_name="undoing")
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    rater = models.ForeignKey(Rater, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]
