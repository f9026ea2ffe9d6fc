"""Writes each study's settings as a definition with one phase."""

from typing import Any

from django.db import migrations
from django.db.models import Case, F, Min, OuterRef, Subquery, TextField, Value, When
from django.db.models.functions import Concat


def fill(apps: Any, schema_editor: Any) -> None:
    Study, Item, Slot, Rater, Question, Assignment = (
        apps.get_model("annotation", name) for name in ("Study", "Item", "Slot", "Rater", "Question", "Assignment")
    )
    Document, Summary = (apps.get_model("corpus", name) for name in ("Document", "Summary"))
    Slot.objects.update(system=Subquery(Summary.objects.filter(id=OuterRef("summary")).values("system__name")))
    key = Case(
        When(split="", then="external_id"), default=Concat("split", Value("/"), "external_id"), output_field=TextField()
    )
    Item.objects.update(dialogue=Subquery(Document.objects.filter(id=OuterRef("document")).values(key=key)))
    first_save = Assignment.objects.filter(rater=OuterRef("id")).values("rater").annotate(at=Min("saved_at"))
    Rater.objects.update(phase_rated=F("rated"), started_at=Subquery(first_save.values("at")))
    Question.objects.filter(kind="preference").update(level="nominal")
    for study in Study.objects.all():
        questions = list(study.questions.order_by("id"))
        splits = set(study.items.values_list("document__split", flat=True).distinct())
        likert = study.protocol == "likert"
        phase = {
            "protocol": study.protocol,
            "systems": list(study.systems.order_by("id").values_list("name", flat=True)),
            "raters_per_item": study.raters_per_item,
            "questions": [
                {"name": q.name, "prompt": q.prompt, "scale": ["=".join(point) for point in q.options if likert]}
                for q in questions
            ],
            "tie": likert or len(questions[0].options) == 3,
            "pairs_per_dialogue": 0,
            "items_per_rater": 0,
            "instructions": "",
            "practice": [],
            "checks": [],
            "instructed_checks": 0,
        }
        study.definition = {
            "corpus": study.corpus.name,
            "split": splits.pop() if len(splits) == 1 else "",
            "sample": 0,
            "seed": 0,
            "instructions": study.instructions,
            "consent": "",
            "phases": [phase],
        }
        study.eligible = study.items.values("document").distinct().count()
        study.seats = study.item_count * study.raters_per_item
        study.save()


class Migration(migrations.Migration):
    dependencies = [("annotation", "0002_study_design")]
    operations = [migrations.RunPython(fill)]
