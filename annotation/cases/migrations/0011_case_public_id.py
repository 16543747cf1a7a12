from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("cases", "0010_reword_note_reasons"),
    ]

    operations = [
        migrations.AddField(
            model_name="case",
            name="public_id",
            field=models.CharField(blank=True, db_default="", max_length=255),
        ),
    ]
