from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor


def mark_inferred_scales(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """A rubric and an export both supply titles, so an imported criterion without any most likely had no scale."""
    criteria = apps.get_model("studies", "Criterion").objects.using(schema_editor.connection.alias)
    criteria.filter(study__imported=True, titles={}).update(scale_inferred=True)


class Migration(migrations.Migration):
    dependencies = [("studies", "0006_rename_quota_fields")]

    operations = [
        migrations.AddField("criterion", "scale_inferred", models.BooleanField(default=False)),
        migrations.RunPython(mark_inferred_scales, migrations.RunPython.noop),
    ]
