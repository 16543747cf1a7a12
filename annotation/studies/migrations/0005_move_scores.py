"""Copy a study's scores from the app `exchange`, and drop the copies of runs' names."""

from itertools import batched

from django.db import migrations


def move_scores(apps, editor):
    Score, OldScore = apps.get_model("studies", "StudyScore"), apps.get_model("exchange", "OutsideScore")
    names = dict(apps.get_model("cases", "Run").objects.values_list("pk", "name"))
    for system in list(apps.get_model("studies", "StudySystem").objects.all()):
        rows = OldScore.objects.filter(study_id=system.study_id, system=system.label).values("metric", "item", "value")
        for batch in batched(rows.iterator(), 1000):
            Score.objects.bulk_create(Score(system_id=system.pk, **row) for row in batch)
        if system.run_id:
            system.shows_run_id, system.label = system.label != names[system.run_id], ""
            system.save(update_fields=["shows_run_id", "label"])


class Migration(migrations.Migration):
    dependencies = [("studies", "0004_systems_by_key")]

    operations = [migrations.RunPython(move_scores, migrations.RunPython.noop)]
