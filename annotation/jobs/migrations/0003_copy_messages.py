"""Existing logs and errors have no codes, and stay plain text."""

from django.db import migrations


def copy_messages(apps, editor):
    jobs = apps.get_model("jobs", "Job").objects
    for pk in list(jobs.values_list("pk", flat=True)):
        log, error = jobs.values_list("log", "error_text").get(pk=pk)
        jobs.filter(pk=pk).update(log_entries=[["", log.removesuffix("\n")]] if log else [], error=error)


class Migration(migrations.Migration):
    dependencies = [("jobs", "0002_messages")]

    operations = [migrations.RunPython(copy_messages, migrations.RunPython.noop)]
