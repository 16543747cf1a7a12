from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("studies", "0007_scale_inferred")]

    operations = [
        migrations.RenameField("candidate", "spoiled", "is_hidden_check"),
        migrations.RemoveIndex("item", "vacant_items"),
        migrations.RenameField("item", "vacancies", "open_slot_count"),
        migrations.AddIndex(
            "item", models.Index(fields=["study", "id"], condition=models.Q(open_slot_count__gt=0), name="vacant_items")
        ),
    ]
