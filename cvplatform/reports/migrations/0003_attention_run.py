from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("reports", "0002_snapshot_arrays"), ("runs", "0002_move_runs")]

    operations = [
        migrations.AlterField("attention", "run", models.ForeignKey("runs.run", models.CASCADE, related_name="+")),
    ]
