import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("cases", "0005_neural_settings"),
        ("jobs", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Configuration",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "corpus",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="configurations", to="cases.corpus"
                    ),
                ),
                ("name", models.CharField(max_length=255)),
                ("system", models.CharField(max_length=100)),
                ("imported", models.BooleanField(default=False)),
                ("settings", models.JSONField(default=dict)),
                ("single_only", models.BooleanField(default=True)),
                (
                    "train_corpus",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="trained_configurations",
                        to="cases.corpus",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("corpus", "name"), name="configuration_is_unique_in_its_corpus")
                ],
            },
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "configuration",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="runs", to="runs.configuration"
                    ),
                ),
                (
                    "corpus",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="runs",
                        to="cases.corpus",
                        verbose_name="corpus",
                    ),
                ),
                ("seed", models.PositiveBigIntegerField(null=True)),
                ("preset", models.CharField(blank=True, max_length=20, verbose_name="preset")),
                ("predicted_charges", models.BooleanField(default=False)),
                (
                    "trained",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.PROTECT, related_name="uses", to="runs.run"
                    ),
                ),
                (
                    "job",
                    models.OneToOneField(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="run", to="jobs.job"
                    ),
                ),
                ("fingerprint", models.CharField(blank=True, max_length=64)),
                ("versions", models.JSONField(default=dict)),
                ("device", models.CharField(blank=True, max_length=100)),
                ("model", models.FileField(blank=True, upload_to="models")),
                ("scores", models.JSONField(default=list)),
                ("created", models.DateTimeField(auto_now_add=True, verbose_name="created")),
                ("finished", models.DateTimeField(null=True)),
            ],
            options={
                "verbose_name": "run",
                "verbose_name_plural": "runs",
            },
        ),
        migrations.CreateModel(
            name="Output",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="outputs", to="runs.run"
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="outputs", to="cases.case"
                    ),
                ),
                ("text", models.TextField(blank=True)),
                ("masked", models.TextField(blank=True)),
                ("predicted_charge", models.CharField(blank=True, max_length=100)),
            ],
            options={
                "constraints": [models.UniqueConstraint(fields=("run", "case"), name="one_output_per_run_and_case")],
            },
        ),
        migrations.CreateModel(
            name="RunCounts",
            fields=[
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="counts",
                        serialize=False,
                        to="runs.run",
                    ),
                ),
                ("data", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="ExternalScore",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("metric", models.CharField(max_length=200)),
                ("item", models.CharField(blank=True, max_length=255)),
                ("value", models.FloatField()),
                ("updated", models.DateTimeField(auto_now=True)),
                (
                    "configuration",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="external_scores",
                        to="runs.configuration",
                    ),
                ),
                ("predicted_charges", models.BooleanField()),
                ("fingerprint", models.CharField(max_length=64)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("configuration", "predicted_charges", "fingerprint", "metric", "item"),
                        name="one_score_for_an_output_of_a_configuration",
                    )
                ],
            },
        ),
    ]
