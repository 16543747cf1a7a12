from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('cases', '0003_revision'),
    ]

    operations = [
        migrations.AddIndex(
            model_name='case',
            index=models.Index(fields=['corpus', 'id', 'key', 'split', 'single', 'excluded', 'batch', 'sketch'], name='case_roll'),
        ),
    ]
