from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('studies', '0002_revision'),
    ]

    operations = [
        migrations.AddIndex(
            model_name='assignment',
            index=models.Index(fields=['study', 'item'], name='export_order'),
        ),
    ]
