"""Copy runs from the app `cases`, and scores from `exchange`. Runs that shared a name now share a configuration."""

import hashlib
import json
from itertools import batched, chain, count

from django.db import migrations

SUFFIX = " on predicted charges"
COPIED_FIELDS = "id corpus_id preset predicted_charges trained_id fingerprint versions device model scores finished".split()


def copy_runs(apps, editor):
    Configuration, Run = apps.get_model("runs", "Configuration"), apps.get_model("runs", "Run")
    Output = apps.get_model("cases", "Output")
    job_ids = dict(apps.get_model("jobs", "Job").objects.values_list("run_id", "pk"))
    configurations = {}
    old_runs = apps.get_model("cases", "Run").objects.select_related("trained")
    # If runs with different settings share a name, the one that reports showed under it keeps it.
    for old in sorted(old_runs, key=lambda run: (not run.finished, run.predicted_charges, -run.pk)):
        name = old.name.replace(SUFFIX, "", 1) if old.predicted_charges else old.name
        identity = {
            "corpus_id": old.corpus_id,
            "system": old.system,
            "imported": old.imported,
            "settings": {key: value for key, value in old.settings.items() if key != "seed"},
            "train_corpus_id": (old.trained or old).corpus_id,
        }
        key = json.dumps([name, identity, old.imported or old.single_only], sort_keys=True)
        if key not in configurations:
            taken = set(Configuration.objects.filter(corpus_id=old.corpus_id).values_list("name", flat=True))
            candidates = chain([name], (f"{name} [{number}]" for number in count(2)))
            name = next(candidate for candidate in candidates if candidate not in taken)
            configurations[key] = Configuration.objects.create(name=name, single_only=old.single_only, **identity)
        fields = {field: getattr(old, field) for field in COPIED_FIELDS} | {"model": old.model.name}
        if old.imported:
            outputs = sorted(Output.objects.filter(run_id=old.pk).values_list("case_id", "text"))
            fields["fingerprint"] = hashlib.sha256(json.dumps(outputs).encode()).hexdigest()
        seed = None if old.imported else old.settings.get("seed")
        Run.objects.create(configuration=configurations[key], seed=seed, job_id=job_ids.get(old.pk), **fields)
        Run.objects.filter(pk=old.pk).update(created=old.created)


def copy_outputs(apps, editor):
    for table, columns in {
        "output": "id, run_id, case_id, text, masked, predicted_charge",
        "runcounts": "run_id, data",
    }.items():
        editor.execute(f"INSERT INTO runs_{table} ({columns}) SELECT {columns} FROM cases_{table}")


def copy_sequences(apps, editor):
    """Continue the old id sequences, so that the id of a deleted run is not used again."""
    for new, old in (("runs_run", "cases_run"), ("runs_output", "cases_output")):
        if editor.connection.vendor == "sqlite":
            editor.execute(f"DELETE FROM sqlite_sequence WHERE name = '{new}'")
            editor.execute(f"INSERT INTO sqlite_sequence SELECT '{new}', seq FROM sqlite_sequence WHERE name = '{old}'")
        else:
            next_id = f"nextval(pg_get_serial_sequence('{old}', 'id'))"
            editor.execute(f"SELECT setval(pg_get_serial_sequence('{new}', 'id'), {next_id}, false)")


def copy_scores(apps, editor):
    """A score applied to every run of its name, so each distinct set of outputs gets a copy."""
    Score, OldScore = apps.get_model("runs", "ExternalScore"), apps.get_model("exchange", "OutsideScore")
    names = dict(apps.get_model("cases", "Run").objects.values_list("pk", "name"))
    fields = ("configuration_id", "predicted_charges", "fingerprint")
    started = apps.get_model("runs", "Run").objects.exclude(fingerprint="")
    runs = {row[2:]: row[:2] for row in started.values_list("pk", "corpus_id", *fields)}
    for key, (run_id, corpus_id) in runs.items():
        rows = OldScore.objects.filter(corpus_id=corpus_id, system=names[run_id]).values("metric", "item", "value")
        for batch in batched(rows.iterator(), 1000):
            Score.objects.bulk_create(Score(**dict(zip(fields, key)), **row) for row in batch)


def update_jobs(apps, editor):
    jobs = apps.get_model("jobs", "Job").objects
    for pk, url in list(jobs.filter(result_url__startswith="/admin/cases/").values_list("pk", "result_url")):
        jobs.filter(pk=pk).update(result_url=url.replace("/cases/", "/runs/", 1))


class Migration(migrations.Migration):
    dependencies = [("runs", "0001_initial"), ("exchange", "0001_initial")]

    operations = [
        migrations.RunPython(step, migrations.RunPython.noop)
        for step in (copy_runs, copy_outputs, copy_sequences, copy_scores, update_jobs)
    ]
