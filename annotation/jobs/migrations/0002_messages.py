"""Add the message columns and rename `deaths`. A run now refers to its job."""

from django.db import migrations, models

import annotation.translation


class Migration(migrations.Migration):
    dependencies = [("jobs", "0001_initial"), ("runs", "0002_move_runs")]

    operations = [
        migrations.RemoveField("job", "run"),
        migrations.RenameField("job", "deaths", "crash_count"),
        migrations.RenameField("job", "error", "error_text"),
        migrations.AddField("job", "error", annotation.translation.MessageField(blank=True, default=str)),
        migrations.AddField("job", "log_entries", models.JSONField(default=list)),
    ]
