from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q
from django.dispatch import Signal
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from apps.annotation.checklist import models as checklist_models  # noqa: F401  # They belong to this app.
from apps.annotation.review import models as review_models  # noqa: F401
from apps.core.models import Secret
from apps.corpus.models import Corpus, Document, InView, Summary
from secondread.agreement.ratings import Kind

study_opened = Signal()
"""Sent with `study` when it gets its items, and when it is reopened."""


class Protocol(models.TextChoices):
    PAIRWISE = "pairwise", gettext_lazy("Pairwise")
    LIKERT = "likert", gettext_lazy("Likert")
    RANKING = "ranking", gettext_lazy("Ranking")
    BEST = "best", gettext_lazy("Best of k")
    REVIEW = "review", gettext_lazy("Expert review")
    CHECKLIST = "checklist", gettext_lazy("Checklist audit")


RATING_PROTOCOLS = [protocol for protocol in Protocol if protocol not in (Protocol.REVIEW, Protocol.CHECKLIST)]
"""Those that a file of ratings can hold."""


class Study(models.Model):
    """Its questions and items follow from its definition, which can change only until the first rating."""

    name = models.CharField(max_length=200, unique=True, help_text="Never shown to annotators: it may name systems.")
    corpus = models.ForeignKey(Corpus, models.PROTECT, null=True, related_name="studies")
    definition = models.JSONField(default=dict, help_text="A `Definition`, with every default filled in.")
    revision = models.PositiveIntegerField(default=0, help_text="Goes up when the definition changes.")
    imported_from = models.TextField(blank=True, help_text="The files, if its ratings were given elsewhere.")
    random_sample = models.BooleanField(default=True, help_text="Whether its items were drawn at random.")
    last_summary = models.BigIntegerField(default=0, help_text="Its sample was drawn from summaries up to this id.")
    eligible = models.PositiveIntegerField(default=0, help_text="The dialogues that its sample was drawn from.")
    item_count = models.PositiveIntegerField(default=0)
    seats = models.PositiveBigIntegerField(default=0, help_text="The ratings that it asks of people.")
    completion_code = models.CharField(max_length=100, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    closed_at = models.DateTimeField(null=True)

    OWNER = "id"
    objects = InView()

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("study", args=[self.id])

    @property
    def is_review(self) -> bool:
        """A review is a study's only phase."""
        return self.definition["phases"][0]["protocol"] == Protocol.REVIEW

    @property
    def is_audit(self) -> bool:
        """So is a checklist."""
        return self.definition["phases"][0]["protocol"] == Protocol.CHECKLIST

    @property
    def protocols(self) -> str:
        return _(", then ").join(str(Protocol(phase["protocol"]).label) for phase in self.definition["phases"])


class Question(models.Model):
    study = models.ForeignKey(Study, models.CASCADE, related_name="questions")
    phase = models.PositiveSmallIntegerField(default=0)
    name = models.CharField(max_length=200)
    kind = models.CharField(max_length=10, choices=[(kind.value, kind.value) for kind in Kind])
    prompt = models.TextField()
    options = models.JSONField(help_text="Each value that a rater can give, with its label, in order.")
    declared = models.BooleanField(default=True, help_text="If not, its options are just the values of an import.")
    level = models.CharField(max_length=10, default="ordinal", help_text="Of Krippendorff's alpha.")

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="one_question_per_name")]

    @property
    def title(self) -> str:
        """For raters: without the number that tells it from an earlier phase's question."""
        return self.name.removesuffix(f"-{self.phase + 1}") if self.phase else self.name

    @property
    def values(self) -> tuple[str, ...]:
        return tuple(value for value, _ in self.options)


class Item(models.Model):
    """A dialogue with the summaries to judge. Items are stored in a random order."""

    class Use(models.TextChoices):
        RATED = "rated"
        PRACTICE = "practice"
        CHECK = "check"
        UNSAMPLED = "unsampled", "Outside the sample, for model judges"

    study = models.ForeignKey(Study, models.CASCADE, related_name="items")
    phase = models.PositiveSmallIntegerField(default=0)
    use = models.CharField(max_length=10, choices=Use, default=Use.RATED)
    document = models.ForeignKey(Document, models.PROTECT, null=True, related_name="+")
    key = models.TextField(help_text="Its name in exports.")
    dialogue = models.TextField(default="", help_text="Equal for items that share a dialogue's text.")
    known = models.JSONField(null=True, help_text="For practice and checks: the texts, and the right answers.")
    free_seats = models.PositiveSmallIntegerField()
    doubt = models.FloatField(null=True, help_text="In an assisted audit, how many errors its checker expects.")

    OWNER = "study_id"

    class Meta:
        indexes = [
            models.Index(fields=["study", "phase", "id"], condition=Q(free_seats__gt=0), name="items_with_a_free_seat")
        ]


class Slot(models.Model):
    item = models.ForeignKey(Item, models.CASCADE, related_name="slots")
    system = models.CharField(max_length=200, blank=True)
    summary = models.ForeignKey(Summary, models.PROTECT, null=True, related_name="+")


class Rater(models.Model):
    """A person's or a model's part in one study. Deactivated, never deleted."""

    class Role(models.TextChoices):
        ANNOTATOR = "annotator", gettext_lazy("Annotator")
        ADJUDICATOR = "adjudicator", gettext_lazy("Adjudicator")
        ANALYST = "analyst", gettext_lazy("Analyst")
        OWNER = "owner", gettext_lazy("Owner")
        MODEL = "model", gettext_lazy("Model judge")

    study = models.ForeignKey(Study, models.CASCADE, related_name="raters")
    user = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    name = models.CharField(max_length=200)
    role = models.CharField(max_length=12, choices=Role, default=Role.ANNOTATOR)
    participant = models.CharField(max_length=200, blank=True, help_text="Their id on a crowd platform, case-folded.")
    model = models.TextField(blank=True, help_text="A judge's model, revision and prompt version.")
    simulated = models.BooleanField(default=False)
    active = models.BooleanField(default=True)
    excluded = models.BooleanField(default=False)
    revealed = models.BooleanField(default=False, help_text="They asked to see an audit's answers before reviewing.")
    consented_at = models.DateTimeField(null=True)
    started_at = models.DateTimeField(null=True, help_text="Of their first save. Pseudonyms follow this order.")
    sealed_to = models.BigIntegerField(default=0, help_text="Assignments up to this id can no longer be revisited.")
    rated = models.PositiveIntegerField(default=0, help_text="Practice and checks aside.")
    skipped = models.PositiveIntegerField(default=0)
    checked = models.PositiveIntegerField(default=0, help_text="Checks answered, which look like ratings to them.")
    phase = models.PositiveSmallIntegerField(default=0)
    phase_rated = models.PositiveIntegerField(default=0)
    phase_known = models.PositiveIntegerField(default=0, help_text="Practice items, then checks, done in this phase.")
    next_from = models.BigIntegerField(default=0, help_text="The item id from which to look for their next item.")

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["study", "name"], name="one_rater_per_name"),
            models.UniqueConstraint(fields=["study", "user"], name="one_rater_per_account"),
            models.UniqueConstraint(
                fields=["study", "participant"], condition=~Q(participant=""), name="one_rater_per_participant"
            ),
        ]

    def __str__(self) -> str:
        return self.name

    @property
    def counts(self) -> bool:
        """Whether their ratings are among the study's human ratings."""
        return not self.excluded and self.role != self.Role.MODEL


class Invitation(Secret):
    """A personal link. Revoking it deletes the row, which also ends the sessions that it opened."""

    rater = models.OneToOneField(Rater, models.CASCADE, related_name="invitation")


class LinkHolder(models.Model):
    """An account that was signed in where a personal link was opened. It is kept blind in every browser."""

    rater = models.ForeignKey(Rater, models.CASCADE, related_name="+")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["rater", "user"], name="one_holder_per_account")]


class OpenLink(Secret):
    """One link for everyone that a crowd platform sends."""

    study = models.OneToOneField(Study, models.CASCADE, related_name="open_link")
    most_participants = models.PositiveIntegerField()


class Exclusion(models.Model):
    rater = models.ForeignKey(Rater, models.CASCADE, related_name="exclusions")
    reason = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)
    undone_at = models.DateTimeField(null=True)


class Assignment(models.Model):
    class State(models.TextChoices):
        OPEN = "open"
        RATED = "rated"
        SKIPPED = "skipped"

    rater = models.ForeignKey(Rater, models.CASCADE, related_name="assignments")
    item = models.ForeignKey(Item, models.CASCADE, related_name="assignments", db_index=False)
    phase = models.PositiveSmallIntegerField(default=0, help_text="Its item's, which saves the rating loop a query.")
    seat = models.PositiveSmallIntegerField(null=True, help_text="Below the phase's raters per item, if it holds one.")
    order = models.JSONField(help_text="Slot ids, as this rater sees them. Empty if an imported file did not say.")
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
    """The current judgment, never a side.

    It is a preferred slot, a tie, a scale point, or neither slot nor value for "cannot judge". A ranking has a row for
    each slot, with its place, and so has a best of k, with 1 or 0.
    """

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="answers", db_index=False)
    question = models.ForeignKey(Question, models.CASCADE, related_name="answers")
    slot = models.ForeignKey(Slot, models.CASCADE, null=True, related_name="+")
    value = models.CharField(max_length=200, blank=True)
    weighted = models.FloatField(null=True, help_text="A judge's, as in `Rating`. For a preference, of the first slot.")
    flipped = models.FloatField(null=True)
    # A judge that read only an extract keeps here how much was left out.
    grounds = models.JSONField(null=True, help_text="A checker's evidence, explanation and invented quotes.")

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["assignment", "question", "slot"], name="one_answer_per_slot"),
            models.UniqueConstraint(
                fields=["assignment", "question"], condition=Q(slot=None), name="one_answer_per_question"
            ),
        ]


class Revision(models.Model):
    """What an assignment held before its rater changed it."""

    assignment = models.ForeignKey(Assignment, models.CASCADE, related_name="revisions")
    answers = models.JSONField(help_text="The question, slot and value of each.")
    comment = models.TextField(blank=True)
    saved_at = models.DateTimeField()


class Adjudication(models.Model):
    """One settling of a disputed item. The latest version stands, and none counts in agreement."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="adjudications", db_index=False)
    version = models.PositiveIntegerField()
    adjudicator = models.ForeignKey(Rater, models.CASCADE, related_name="adjudications")
    answers = models.JSONField(help_text="The question, slot and value of each.")
    basis = models.TextField(default="", help_text="In an audit, the reviewers' marks that it settled.")
    comment = models.TextField(blank=True)
    saved_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "version"], name="one_adjudication_per_version")]
