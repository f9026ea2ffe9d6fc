from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("corpus", "0006_arrivals"),
        ("pipeline", "0012_shards"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="selection",
            index=models.Index(fields=["run", "id", "state"], name="selections_in_order"),
        ),
    ]
