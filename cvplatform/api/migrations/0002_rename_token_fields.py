from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("api", "0001_initial")]

    operations = [
        migrations.RenameField("token", "beginning", "prefix"),
        migrations.RenameField("token", "minute_began", "window_start"),
    ]
