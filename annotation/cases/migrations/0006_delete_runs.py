"""The app `runs` has copied these rows."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [
        ("cases", "0005_neural_settings"),
        ("jobs", "0002_messages"),
        ("reports", "0003_attention_run"),
        ("studies", "0005_move_scores"),
    ]

    operations = [
        migrations.DeleteModel("RunCounts"),
        migrations.DeleteModel("Output"),
        migrations.DeleteModel("Run"),
        migrations.RemoveField("corpus", "revision"),
    ]
