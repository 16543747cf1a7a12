from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("exchange", "0001_initial"), ("studies", "0005_move_scores")]

    operations = [migrations.DeleteModel("OutsideScore")]
