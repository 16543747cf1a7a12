from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("studies", "0003_export_order"), ("runs", "0002_move_runs")]

    operations = [
        migrations.RemoveField("study", "revision"),
        migrations.RemoveConstraint("studysystem", "system_is_unique_in_its_study"),
        migrations.RenameField("studysystem", "name", "label"),
        migrations.AlterField("studysystem", "label", models.CharField(blank=True, max_length=300)),
        migrations.AddField("studysystem", "shows_run_id", models.BooleanField(default=False)),
        migrations.AlterField(
            "studysystem",
            "run",
            models.ForeignKey("runs.run", models.PROTECT, null=True, related_name="study_systems"),
        ),
        migrations.AlterModelOptions("studysystem", {"base_manager_name": "objects", "ordering": ["pk"]}),
        migrations.AddConstraint(
            "studysystem",
            models.UniqueConstraint(
                fields=("study", "label"), condition=models.Q(run=None), name="label_is_unique_in_its_study"
            ),
        ),
        migrations.CreateModel(
            "StudyScore",
            [
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("metric", models.CharField(max_length=200)),
                ("item", models.CharField(blank=True, max_length=255)),
                ("value", models.FloatField()),
                ("updated", models.DateTimeField(auto_now=True)),
                (
                    "system",
                    models.ForeignKey("studies.studysystem", models.CASCADE, db_index=False, related_name="scores"),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("system", "metric", "item"), name="one_score_for_an_output_in_a_study"
                    )
                ]
            },
        ),
    ]
