from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("reports", "0003_attention_run")]

    operations = [
        migrations.DeleteModel("Snapshot"),  # only a cache, which a worker fills again
        migrations.CreateModel(
            "CacheEntry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("corpus", models.ForeignKey("cases.corpus", models.CASCADE, null=True, related_name="+", db_index=False)),
                ("study", models.ForeignKey("studies.study", models.CASCADE, null=True, related_name="+", db_index=False)),
                ("namespace", models.CharField(max_length=20)),
                ("fingerprint", models.CharField(max_length=32)),
                ("name", models.TextField()),
                ("data", models.BinaryField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=["corpus", "fingerprint", "name"], name="unique_corpus_cache_entry"),
                    models.UniqueConstraint(fields=["study", "fingerprint", "name"], name="unique_study_cache_entry"),
                ]
            },
        ),
    ]
