from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q
from django.urls import reverse

from apps.core.models import Secret
from apps.corpus.models import Corpus, Document, Summary, System

TIE = "tie"


class Study(models.Model):
    """Its protocol, questions and items are fixed when it is created."""

    class Protocol(models.TextChoices):
        PAIRWISE = "pairwise", "Pairwise"
        LIKERT = "likert", "Likert"

    name = models.CharField(max_length=200, unique=True, help_text="Never shown to annotators: it may name systems.")
    corpus = models.ForeignKey(Corpus, models.PROTECT, related_name="studies")
    protocol = models.CharField(max_length=10, choices=Protocol)
    systems = models.ManyToManyField(System, related_name="studies")
    raters_per_item = models.PositiveSmallIntegerField()
    instructions = models.TextField(blank=True)
    item_count = models.PositiveIntegerField()
    created_at = models.DateTimeField(auto_now_add=True)
    closed_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("study", args=[self.id])

    @property
    def seats(self) -> int:
        return self.item_count * self.raters_per_item


class Question(models.Model):
    class Kind(models.TextChoices):
        PREFERENCE = "preference"
        SCALE = "scale"

    study = models.ForeignKey(Study, models.CASCADE, related_name="questions")
    name = models.SlugField(db_index=False)
    kind = models.CharField(max_length=10, choices=Kind)
    prompt = models.TextField()
    options = models.JSONField(help_text="Each value that a rater can give, with its label, in order.")

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="one_question_per_name")]

    @property
    def values(self) -> tuple[str, ...]:
        return tuple(value for value, _ in self.options)


class Item(models.Model):
    """A dialogue with the summaries to judge. Items are stored in a random order."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="items")
    document = models.ForeignKey(Document, models.PROTECT, related_name="+")
    key = models.TextField(help_text="Its name in exports.")
    free_seats = models.PositiveSmallIntegerField()

    class Meta:
        indexes = [models.Index(fields=["study", "id"], condition=Q(free_seats__gt=0), name="items_with_a_free_seat")]


class Slot(models.Model):
    item = models.ForeignKey(Item, models.CASCADE, related_name="slots")
    summary = models.ForeignKey(Summary, models.PROTECT, related_name="+")


class Rater(models.Model):
    """Someone's part in one study. Deactivated, never deleted."""

    class Role(models.TextChoices):
        ANNOTATOR = "annotator", "Annotator"
        ANALYST = "analyst", "Analyst"
        OWNER = "owner", "Owner"

    study = models.ForeignKey(Study, models.CASCADE, related_name="raters")
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    name = models.CharField(max_length=200)
    role = models.CharField(max_length=10, choices=Role, default=Role.ANNOTATOR)
    simulated = models.BooleanField(default=False)
    active = models.BooleanField(default=True)
    rated = models.PositiveIntegerField(default=0)
    skipped = models.PositiveIntegerField(default=0)
    next_from = models.BigIntegerField(default=0, help_text="The item id from which to look for their next item.")

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["study", "name"], name="one_rater_per_name"),
            models.UniqueConstraint(fields=["study", "user"], name="one_rater_per_account"),
        ]

    def __str__(self) -> str:
        return self.name


class Invitation(Secret):
    """A personal link. Revoking it deletes the row, which also ends the sessions that it opened."""

    rater = models.OneToOneField(Rater, models.CASCADE, related_name="invitation")


class Assignment(models.Model):
    class State(models.TextChoices):
        OPEN = "open"
        RATED = "rated"
        SKIPPED = "skipped"

    rater = models.ForeignKey(Rater, models.CASCADE, related_name="assignments")
    item = models.ForeignKey(Item, models.CASCADE, related_name="assignments", db_index=False)
    seat = models.PositiveSmallIntegerField(null=True, help_text="Below the study's raters per item; none if skipped.")
    order = models.JSONField(help_text="Slot ids, as this rater sees them.")
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    version = models.PositiveIntegerField(default=0, help_text="Goes up at each save, so that a stale tab is noticed.")
    comment = models.TextField(blank=True)
    shown_at = models.DateTimeField(help_text="When its lease last began.")
    saved_at = models.DateTimeField(null=True)
    seconds = models.FloatField(null=True, help_text="From showing it to its first save.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["item", "rater"], name="one_assignment_per_rater"),
            models.UniqueConstraint(fields=["item", "seat"], name="one_assignment_per_seat"),
            models.UniqueConstraint(fields=["rater"], condition=Q(state="open"), name="one_open_assignment"),
        ]


class Answer(models.Model):
    """The current judgment: a preferred slot, a tie, a scale point, or neither for "cannot judge". Never a side."""

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="answers", db_index=False)
    question = models.ForeignKey(Question, models.CASCADE, related_name="answers")
    slot = models.ForeignKey(Slot, models.CASCADE, null=True, related_name="+")
    value = models.CharField(max_length=50, blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["assignment", "question"], name="one_answer_per_question")]


class Revision(models.Model):
    """What an assignment held before its rater changed it."""

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="revisions")
    answers = models.JSONField(help_text="The question, slot and value of each.")
    comment = models.TextField(blank=True)
    saved_at = models.DateTimeField()
