from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("annotation", "0003_fill_definitions")]
    operations = [
        migrations.RemoveField(model_name="study", name=name)
        for name in ("instructions", "protocol", "raters_per_item", "systems")
    ]
