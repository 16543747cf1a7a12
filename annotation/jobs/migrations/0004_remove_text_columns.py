from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("jobs", "0003_copy_messages")]

    operations = [migrations.RemoveField("job", "log"), migrations.RemoveField("job", "error_text")]
