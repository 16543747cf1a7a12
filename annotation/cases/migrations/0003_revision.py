from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('cases', '0002_rationale_spans'),
    ]

    operations = [
        migrations.AddField(
            model_name='corpus',
            name='revision',
            field=models.PositiveIntegerField(default=0, editable=False),
        ),
    ]
