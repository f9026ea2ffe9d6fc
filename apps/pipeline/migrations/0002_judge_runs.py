import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0002_study_design"),
        ("pipeline", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="study",
            field=models.ForeignKey(
                help_text="The one that it judges.",
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="runs",
                to="annotation.study",
            ),
        ),
        migrations.AlterField(
            model_name="run",
            name="method",
            field=models.CharField(
                choices=[
                    ("quartz", "Write summaries, then pick the best"),
                    ("select", "Pick among the summaries already there"),
                    ("judge", "Have a model rate the summaries"),
                ],
                max_length=20,
            ),
        ),
        migrations.AlterField(
            model_name="run",
            name="prompt",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="runs", to="pipeline.prompt"
            ),
        ),
        migrations.AlterField(
            model_name="selection",
            name="state",
            field=models.CharField(
                choices=[("waiting", "Waiting"), ("picked", "Picked"), ("judged", "Judged"), ("failed", "Failed")],
                default="waiting",
                max_length=10,
            ),
        ),
    ]
