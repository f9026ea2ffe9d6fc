import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0001_initial"),
        ("corpus", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Adjudication",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("version", models.PositiveIntegerField()),
                ("answers", models.JSONField(help_text="The question, slot and value of each.")),
                ("comment", models.TextField(blank=True)),
                ("saved_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Exclusion",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("reason", models.TextField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("undone_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="OpenLink",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.CharField(max_length=64, unique=True)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("expires_at", models.DateTimeField(null=True)),
                ("most_participants", models.PositiveIntegerField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.RemoveConstraint(
            model_name="answer",
            name="one_answer_per_question",
        ),
        migrations.RemoveIndex(
            model_name="item",
            name="items_with_a_free_seat",
        ),
        migrations.AddField(
            model_name="answer",
            name="flipped",
            field=models.FloatField(null=True),
        ),
        migrations.AddField(
            model_name="answer",
            name="weighted",
            field=models.FloatField(
                help_text="A judge's, as in `Rating`. For a preference, of the first slot.", null=True
            ),
        ),
        migrations.AddField(
            model_name="assignment",
            name="phase",
            field=models.PositiveSmallIntegerField(
                default=0, help_text="Its item's, which saves the rating loop a query."
            ),
        ),
        migrations.AddField(
            model_name="item",
            name="dialogue",
            field=models.TextField(default="", help_text="Equal for items that share a dialogue's text."),
        ),
        migrations.AddField(
            model_name="item",
            name="known",
            field=models.JSONField(help_text="For practice and checks: the texts, and the right answers.", null=True),
        ),
        migrations.AddField(
            model_name="item",
            name="phase",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="item",
            name="use",
            field=models.CharField(
                choices=[
                    ("rated", "Rated"),
                    ("practice", "Practice"),
                    ("check", "Check"),
                    ("unsampled", "Outside the sample, for model judges"),
                ],
                default="rated",
                max_length=10,
            ),
        ),
        migrations.AddField(
            model_name="question",
            name="declared",
            field=models.BooleanField(default=True, help_text="If not, its options are just the values of an import."),
        ),
        migrations.AddField(
            model_name="question",
            name="level",
            field=models.CharField(default="ordinal", help_text="Of Krippendorff's alpha.", max_length=10),
        ),
        migrations.AddField(
            model_name="question",
            name="phase",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="rater",
            name="checked",
            field=models.PositiveIntegerField(default=0, help_text="Checks answered, which look like ratings to them."),
        ),
        migrations.AddField(
            model_name="rater",
            name="consented_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="rater",
            name="excluded",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="rater",
            name="model",
            field=models.TextField(blank=True, help_text="A judge's model, revision and prompt version."),
        ),
        migrations.AddField(
            model_name="rater",
            name="participant",
            field=models.CharField(blank=True, help_text="Their id on a crowd platform, case-folded.", max_length=200),
        ),
        migrations.AddField(
            model_name="rater",
            name="phase",
            field=models.PositiveSmallIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="rater",
            name="phase_known",
            field=models.PositiveIntegerField(default=0, help_text="Practice items, then checks, done in this phase."),
        ),
        migrations.AddField(
            model_name="rater",
            name="phase_rated",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="rater",
            name="sealed_to",
            field=models.BigIntegerField(default=0, help_text="Assignments up to this id can no longer be revisited."),
        ),
        migrations.AddField(
            model_name="rater",
            name="started_at",
            field=models.DateTimeField(help_text="Of their first save. Pseudonyms follow this order.", null=True),
        ),
        migrations.AddField(
            model_name="slot",
            name="system",
            field=models.CharField(blank=True, max_length=200),
        ),
        migrations.AddField(
            model_name="study",
            name="completion_code",
            field=models.CharField(blank=True, max_length=100),
        ),
        migrations.AddField(
            model_name="study",
            name="definition",
            field=models.JSONField(default=dict, help_text="A `Definition`, with every default filled in."),
        ),
        migrations.AddField(
            model_name="study",
            name="eligible",
            field=models.PositiveIntegerField(default=0, help_text="The dialogues that its sample was drawn from."),
        ),
        migrations.AddField(
            model_name="study",
            name="imported_from",
            field=models.TextField(blank=True, help_text="The files, if its ratings were given elsewhere."),
        ),
        migrations.AddField(
            model_name="study",
            name="last_summary",
            field=models.BigIntegerField(default=0, help_text="Its sample was drawn from summaries up to this id."),
        ),
        migrations.AddField(
            model_name="study",
            name="random_sample",
            field=models.BooleanField(default=True, help_text="Whether its items were drawn at random."),
        ),
        migrations.AddField(
            model_name="study",
            name="revision",
            field=models.PositiveIntegerField(default=0, help_text="Goes up when the definition changes."),
        ),
        migrations.AddField(
            model_name="study",
            name="seats",
            field=models.PositiveBigIntegerField(default=0, help_text="The ratings that it asks of people."),
        ),
        migrations.AlterField(
            model_name="answer",
            name="value",
            field=models.CharField(blank=True, max_length=200),
        ),
        migrations.AlterField(
            model_name="assignment",
            name="order",
            field=models.JSONField(
                help_text="Slot ids, as this rater sees them. Empty if an imported file did not say."
            ),
        ),
        migrations.AlterField(
            model_name="assignment",
            name="seat",
            field=models.PositiveSmallIntegerField(
                help_text="Below the phase's raters per item, if it holds one.", null=True
            ),
        ),
        migrations.AlterField(
            model_name="item",
            name="document",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="corpus.document"
            ),
        ),
        migrations.AlterField(
            model_name="question",
            name="kind",
            field=models.CharField(
                choices=[
                    ("preference", "preference"),
                    ("scale", "scale"),
                    ("category", "category"),
                    ("rank", "rank"),
                    ("best", "best"),
                ],
                max_length=10,
            ),
        ),
        migrations.AlterField(
            model_name="question",
            name="name",
            field=models.CharField(max_length=200),
        ),
        migrations.AlterField(
            model_name="rater",
            name="rated",
            field=models.PositiveIntegerField(default=0, help_text="Practice and checks aside."),
        ),
        migrations.AlterField(
            model_name="rater",
            name="role",
            field=models.CharField(
                choices=[
                    ("annotator", "Annotator"),
                    ("adjudicator", "Adjudicator"),
                    ("analyst", "Analyst"),
                    ("owner", "Owner"),
                    ("model", "Model judge"),
                ],
                default="annotator",
                max_length=12,
            ),
        ),
        migrations.AlterField(
            model_name="slot",
            name="summary",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="+", to="corpus.summary"
            ),
        ),
        migrations.AlterField(
            model_name="study",
            name="corpus",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.PROTECT, related_name="studies", to="corpus.corpus"
            ),
        ),
        migrations.AlterField(
            model_name="study",
            name="item_count",
            field=models.PositiveIntegerField(default=0),
        ),
        migrations.AddIndex(
            model_name="item",
            index=models.Index(
                condition=models.Q(("free_seats__gt", 0)),
                fields=["study", "phase", "id"],
                name="items_with_a_free_seat",
            ),
        ),
        migrations.AddConstraint(
            model_name="answer",
            constraint=models.UniqueConstraint(fields=("assignment", "question", "slot"), name="one_answer_per_slot"),
        ),
        migrations.AddConstraint(
            model_name="answer",
            constraint=models.UniqueConstraint(
                condition=models.Q(("slot", None)), fields=("assignment", "question"), name="one_answer_per_question"
            ),
        ),
        migrations.AddConstraint(
            model_name="rater",
            constraint=models.UniqueConstraint(
                condition=models.Q(("participant", ""), _negated=True),
                fields=("study", "participant"),
                name="one_rater_per_participant",
            ),
        ),
        migrations.AddField(
            model_name="adjudication",
            name="adjudicator",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="adjudications", to="annotation.rater"
            ),
        ),
        migrations.AddField(
            model_name="adjudication",
            name="item",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="adjudications",
                to="annotation.item",
            ),
        ),
        migrations.AddField(
            model_name="exclusion",
            name="rater",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="exclusions", to="annotation.rater"
            ),
        ),
        migrations.AddField(
            model_name="openlink",
            name="study",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE, related_name="open_link", to="annotation.study"
            ),
        ),
        migrations.AddConstraint(
            model_name="adjudication",
            constraint=models.UniqueConstraint(fields=("item", "version"), name="one_adjudication_per_version"),
        ),
    ]
