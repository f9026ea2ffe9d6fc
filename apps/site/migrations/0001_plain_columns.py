from typing import Any

from django.db import migrations

NARROW = """
    SELECT table_name, column_name FROM information_schema.columns
    WHERE table_schema = current_schema()
      AND (data_type IN ('jsonb', 'smallint', 'integer') OR character_maximum_length IS NOT NULL)
"""


def widen(apps: Any, schema_editor: Any) -> None:
    """A PostgreSQL database that Django's own backend made gets the column types of `apps.core.postgresql`."""
    connection, quote = schema_editor.connection, schema_editor.quote_name
    if connection.vendor != "postgresql":
        return
    with connection.cursor() as cursor:
        cursor.execute(NARROW)
        narrow = set(cursor.fetchall())
    for model in apps.get_models():
        for field in model._meta.local_concrete_fields:
            if (model._meta.db_table, field.column) in narrow:
                table, column = quote(model._meta.db_table), quote(field.column)
                schema_editor.execute(f"ALTER TABLE {table} ALTER COLUMN {column} TYPE {field.db_type(connection)}")


class Migration(migrations.Migration):
    dependencies = [
        ("annotation", "0008_rater_revealed"),
        ("auth", "0012_alter_user_first_name_max_length"),
        ("catalogue", "0001_initial"),
        ("consort", "0001_initial"),
        ("core", "0001_initial"),
        ("corpus", "0005_picked_by_a_run"),
        ("pipeline", "0011_shortened_dialogues"),
    ]

    operations = [migrations.RunPython(widen, migrations.RunPython.noop)]
