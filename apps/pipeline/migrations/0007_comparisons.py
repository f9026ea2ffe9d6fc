from itertools import groupby
from typing import Any

import django.db.models.deletion
from django.db import migrations, models


def note_responders(apps: Any, schema_editor: Any) -> None:
    selections, entries = (apps.get_model("pipeline", name).objects for name in ("Selection", "Entry"))
    rows = entries.order_by("selection", "id").values_list("selection", "responders").iterator()
    won = [(selection, each["name"]) for selection, standings in rows for each in standings if each["won"]]
    for selection, own in groupby(won, key=lambda row: row[0]):
        selections.filter(id=selection).update(responders=[name for _, name in own])


class Migration(migrations.Migration):
    dependencies = [
        ("corpus", "0003_reviews"),
        ("pipeline", "0006_run_stages"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="whole",
            field=models.OneToOneField(
                help_text="The run whose sub-pools it tries.",
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="subpools",
                to="pipeline.run",
            ),
        ),
        migrations.AddField(
            model_name="selection",
            name="responders",
            field=models.JSONField(default=list, help_text="The one that stood for each ranked summary."),
        ),
        migrations.AddField(
            model_name="selection",
            name="subpool_picks",
            field=models.JSONField(default=list, help_text="A summary's id, or 0, for each sub-pool of its run."),
        ),
        migrations.AlterField(
            model_name="run",
            name="method",
            field=models.CharField(
                choices=[
                    ("quartz", "Write summaries, then pick the best"),
                    ("select", "Pick among the summaries already there"),
                    ("summarise", "Write summaries, and pick none"),
                    ("finetune", "Fine-tune a model on the picks"),
                    ("judge", "Have a model rate the summaries"),
                    ("recompute", "Pick again after experts’ edits"),
                    ("hints", "Find a review study’s hints"),
                    ("score", "Score summaries against the references"),
                    ("subpools", "Pick again with smaller pools"),
                ],
                max_length=20,
            ),
        ),
        migrations.CreateModel(
            name="Measure",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("kind", models.CharField(choices=[("overlap", "Overlap"), ("bertscore", "Bertscore")], max_length=10)),
                (
                    "references",
                    models.JSONField(help_text="Their ids. Once the dialogue has others, the figures no longer hold."),
                ),
                ("figures", models.JSONField(help_text="By summary id. 0 stands for an empty summary.")),
                ("method", models.TextField(blank=True, help_text="BERTScore's, which names its model.")),
                (
                    "document",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="measures",
                        to="corpus.document",
                    ),
                ),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("document", "kind"), name="one_measure_per_kind")],
            },
        ),
        migrations.RunPython(note_responders, migrations.RunPython.noop),
    ]
