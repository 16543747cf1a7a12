from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("studies", "0005_move_scores")]

    operations = [
        migrations.RenameField("assignment", "placed", "in_quota"),
        migrations.RenameField("item", "turns", "reservation_count"),
    ]
