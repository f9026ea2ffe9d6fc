from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from django.conf import settings
from django.db import models, transaction
from django.db.models.signals import post_delete
from django.dispatch import Signal, receiver
from django.urls import reverse
from django.utils.translation import gettext_lazy

from secondread.formats.dialogues import NAME_LENGTH
from secondread.prompts import note_section
from secondread.records import Dialogue, transcript

_Row = TypeVar("_Row", bound=models.Model)

deletion_due = Signal()
"""Sent with the `writer` whose marks hide what is to be deleted. Only the site knows all that refers to a corpus."""


class Arrival(models.Model):
    """An import or a new study that is being stored, or a corpus that is being deleted. `arrivals.py` says how."""

    class State(models.TextChoices):
        WRITING = "writing"
        SHOWN = "shown"
        DROPPED = "dropped"
        LEAVING = "leaving"

    key = models.CharField(max_length=32, help_text="Of the name of what it fills.")
    state = models.CharField(max_length=10, choices=State, default=State.WRITING)


class Pending(models.Model):
    """Marks a table's rows that have this `OWNER` and an id above `after`."""

    arrival = models.ForeignKey(Arrival, models.CASCADE, related_name="marks")
    table = models.CharField(max_length=40)
    owner = models.BigIntegerField()
    after = models.BigIntegerField()

    class Meta:
        indexes = [models.Index(fields=["table", "owner", "after"], name="pending_rows")]


class HasArrived(models.Func):
    """Whether a row, given by its model's owner and id, is past any `Pending` mark. A join needs it spelt out."""

    output_field = models.BooleanField()

    def __init__(self, model: Any, path: str = "") -> None:
        super().__init__(models.Value(model._meta.label_lower), path + model.OWNER, path + "id")

    def as_sql(self, compiler: Any, connection: Any, *args: Any, **kwargs: Any) -> Any:
        (table, label), (owner, _), (row, _) = map(compiler.compile, self.get_source_expressions())
        mark = f'mark."table" = {table} AND mark.owner = {owner} AND mark."after" < {row}'
        return f"NOT EXISTS (SELECT 1 FROM corpus_pending mark WHERE {mark})", label

    def as_sqlite(self, compiler: Any, connection: Any, **kwargs: Any) -> Any:
        """The first test is made once for a whole query, and spares a look at each row."""
        statement, label = self.as_sql(compiler, connection)
        return f"(NOT EXISTS (SELECT 1 FROM corpus_pending) OR {statement})", label


class InView(models.Manager[_Row]):
    """Leaves out the rows that are still arriving, or are being deleted."""

    def get_queryset(self) -> models.QuerySet[_Row]:
        return super().get_queryset().filter(HasArrived(self.model))


class Corpus(models.Model):
    class Kind(models.TextChoices):
        DIALOGUES = "dialogues", gettext_lazy("Dialogues")
        ABSTRACTS = "abstracts", gettext_lazy("Trial abstracts")
        EXPLANATIONS = "explanations", gettext_lazy("A checker’s explanations")

    name = models.CharField(max_length=NAME_LENGTH, unique=True)
    kind = models.CharField(max_length=12, choices=Kind, default=Kind.DIALOGUES, db_default=Kind.DIALOGUES)
    made_up = models.BooleanField(default=False, help_text="Sample data: pages say that models wrote it.")
    created_at = models.DateTimeField(auto_now_add=True)

    OWNER = "id"
    objects = InView()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("corpus", args=[self.id])

    @property
    def holds_abstracts(self) -> bool:
        return self.kind == self.Kind.ABSTRACTS


class System(models.Model):
    """A source of summaries. Another model, prompt or decoding is another system."""

    class Kind(models.TextChoices):
        IMPORTED = "imported", gettext_lazy("Imported")
        MODEL = "model", gettext_lazy("Written by a model")
        SELECTION = "selection", gettext_lazy("Picked by a run")
        REVIEWED = "reviewed", gettext_lazy("Approved by experts")

    corpus = models.ForeignKey(Corpus, models.CASCADE, related_name="systems")
    name = models.CharField(max_length=NAME_LENGTH)
    kind = models.CharField(max_length=10, choices=Kind, default=Kind.IMPORTED)
    model = models.TextField(blank=True)
    fingerprint = models.CharField(max_length=64, blank=True, help_text="Of everything that shaped its summaries.")

    OWNER = "id"
    objects = InView()

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["corpus", "name"], name="one_system_per_name")]

    def __str__(self) -> str:
        return self.name


class Document(models.Model):
    """A dialogue or an abstract. Its text never changes once stored, but a missing abstract may be filled in."""

    corpus = models.ForeignKey(Corpus, models.CASCADE, related_name="documents")
    split = models.CharField(max_length=NAME_LENGTH, blank=True)
    external_id = models.CharField(max_length=NAME_LENGTH)
    language = models.CharField(max_length=3)
    label = models.TextField(blank=True)
    selected = models.ForeignKey(System, models.SET_NULL, null=True, related_name="+")
    search_text = models.TextField()
    turns = models.JSONField()
    extra = models.JSONField(default=dict, help_text="The file's other columns, kept for the export.")

    OWNER = "corpus_id"
    objects = InView()

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["corpus", "split", "external_id"], name="one_document_per_id")]
        indexes = [models.Index(fields=["corpus", "language"], name="documents_by_language")]

    def get_absolute_url(self) -> str:
        return reverse("dialogue", args=[self.id])

    @property
    def key(self) -> str:
        return document_key(self.split, self.external_id)

    @property
    def text(self) -> str:
        return transcript(self.turns)

    @property
    def note_section(self) -> str:
        return note_section(self.label)

    def record(self, summaries: dict[str, str], selected: str = "") -> Dialogue:
        return Dialogue(
            self.external_id, self.turns, self.split, self.language, self.label, summaries, selected, self.extra
        )


class Amendment(models.Model):
    """New values for a document's columns, which wait until their import is whole."""

    arrival = models.ForeignKey(Arrival, models.CASCADE, related_name="amendments")
    document = models.ForeignKey(Document, models.CASCADE, related_name="+")
    values = models.JSONField()


class Recording(models.Model):
    """A dialogue's audio, which is a file in the data folder."""

    document = models.OneToOneField(Document, models.CASCADE, related_name="recording")
    file_name = models.CharField(max_length=40, help_text="Random, so that it says nothing of the caller.")
    sha256 = models.CharField(max_length=64)

    @property
    def path(self) -> Path:
        return settings.DATA_HOME / "recordings" / self.file_name


@receiver(post_delete, sender=Recording)
def _delete_file(instance: Recording, **kwargs: Any) -> None:
    transaction.on_commit(partial(instance.path.unlink, missing_ok=True))


class Summary(models.Model):
    """Never edited."""

    document = models.ForeignKey(Document, models.CASCADE, related_name="summaries", db_index=False)
    system = models.ForeignKey(System, models.CASCADE, related_name="summaries")
    parent = models.ForeignKey(
        "self",
        models.CASCADE,
        null=True,
        related_name="copies",
        help_text="What a selection copied, or experts checked.",
    )
    text = models.TextField()

    OWNER = "system_id"
    objects = InView()

    class Meta:
        ordering = ["system_id"]
        constraints = [models.UniqueConstraint(fields=["document", "system"], name="one_summary_per_system")]


def document_key(split: str, external_id: str) -> str:
    """Names a dialogue within its corpus. Ids may restart in each split."""
    return f"{split}/{external_id}" if split else external_id
