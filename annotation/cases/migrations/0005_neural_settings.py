from typing import Any

from django.db import migrations

ADDED_AND_OFF = {"first_vectors": "random", "guided_attention": 0.0, "long_memory": False, "length_reward": 0.0}


def complete_settings(apps: Any, schema_editor: Any) -> None:
    """Otherwise a neural run that is queued or retried would take the new settings' defaults."""
    runs = apps.get_model("cases", "Run")._base_manager
    for pk, settings in list(runs.filter(settings__has_key="length_penalty").values_list("pk", "settings")):
        runs.filter(pk=pk).update(settings=ADDED_AND_OFF | settings)


class Migration(migrations.Migration):
    dependencies = [("cases", "0004_case_roll")]

    operations = [migrations.RunPython(complete_settings, migrations.RunPython.noop)]
