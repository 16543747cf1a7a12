import json
import sqlite3
import threading
import zipfile
from pathlib import Path

import pytest
from django.core.files.storage import default_storage
from django.db import connection

from annotation.cases.models import ImportNote
from annotation.jobs.models import Job
from annotation.runs.lifecycle import start_run
from annotation.studies.designing import create_study, open_study
from annotation.studies.models import Rating
from annotation.studies.simulation import simulate_rater
from cvplatform.backups.restoring import restore_files
from cvplatform.backups.writing import write_backup
from cvplatform.demo.raters import make_rating_function
from cvplatform.reports.formats import FORMATS
from cvplatform.reports.study import StudyReport
from modelzoo.errors import InputError
from modelzoo.i18n import Message, serialize_message
from modelzoo.monitor import Monitor
from tests.corpora import make_corpus
from tests.processes import ROOT, get_database_url

PRINT_MESSAGES = """
import json
from annotation.cases.models import ImportNote
from annotation.jobs.models import Job
from modelzoo.i18n import serialize_message
job, note = Job.objects.get(), ImportNote.objects.get(key="coded")
print(json.dumps(list(map(serialize_message, [job.error, job.log_messages[0][1], note.detail, note.where]))))
"""


@pytest.fixture
def study(execute_queued_jobs):
    corpus = make_corpus(150)
    runs = [start_run(corpus, system) for system in ("rand_all", "rand_charge", "bm25_charge")]
    execute_queued_jobs()
    study = create_study("study", runs, simulated=True, size=8)
    open_study(study)
    for rater in range(2):
        simulate_rater(study, f"simulated {rater}", make_rating_function(rater))
    return study


def read_members(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist() if name != "manifest.json"}


def test_backup_and_restore_round_trip(study, courtview, fresh_courtview, tmp_path):
    first, second = tmp_path / "first.zip", tmp_path / "second.zip"
    courtview.run("backup", first)
    fresh_courtview.run("restore", first)
    fresh_courtview.run("backup", second)
    assert first.stat().st_mode & 0o077 == 0
    assert read_members(first) == read_members(second)

    report = ("report", "--study", "study", "--format", "json")
    assert json.loads(fresh_courtview.run(*report).stdout) == json.loads(courtview.run(*report).stdout)
    trained = study.systems.get(run__configuration__system="bm25_charge").run
    fresh_courtview.run("run_system", "bm25_charge", "--corpus", "invented", "--model-of", trained.pk)
    assert "already holds data" in fresh_courtview.run("restore", first, check=False).stderr


def test_restored_messages_keep_their_codes(transactional_db, fresh_courtview, tmp_path):
    where = Message("test.where", "line {line}").format(line=7)
    message = Message("test.invalid", "{where}: invalid {value}.").format(where=where, value="判决")
    batch = make_corpus(2).imports.get()
    ImportNote.objects.create(batch=batch, reason="unreadable", key="coded", where=where, detail=message)
    Job.objects.create(kind="run", state="failed", error=message, log_entries=[["12:00", serialize_message(message)]])
    write_backup(tmp_path / "backup.zip")
    fresh_courtview.run("restore", tmp_path / "backup.zip")
    restored = json.loads(fresh_courtview.run("shell", "--no-imports", "-c", PRINT_MESSAGES).stdout)
    assert [entry["code"] for entry in restored] == ["test.invalid"] * 3 + ["test.where"]
    assert restored == [serialize_message(expected) for expected in (message, message, message, where)]


@pytest.mark.skipif(connection.vendor != "postgresql", reason="needs `make test-servers`")
def test_a_site_moves_from_sqlite_to_postgresql(transactional_db, fresh_courtview, tmp_path):
    report = ("report", "--study", "simulated", "--format", "json")
    fresh_courtview.run("restore", ROOT / "tests" / "stored" / "0.1.0.zip")
    before = fresh_courtview.run(*report).stdout
    fresh_courtview.run("backup", tmp_path / "moving.zip")
    with connection.cursor() as cursor:
        cursor.execute(f"CREATE DATABASE {connection.settings_dict['NAME']}_moved")
    fresh_courtview.environment["DATABASE_URL"] = f"{get_database_url()}_moved"
    fresh_courtview.run("restore", tmp_path / "moving.zip")
    assert fresh_courtview.run(*report).stdout == before
    fresh_courtview.run("run_system", "bm25", "--corpus", "invented")  # the id sequences were reset


def test_backup_is_a_snapshot_and_does_not_block_raters(study, fresh_courtview, tmp_path):
    def add_ratings():
        simulate_rater(study, "concurrent", make_rating_function(9))
        connection.close()

    class ConcurrentRatingMonitor(Monitor):
        def progress(self, stage, done, total):
            if (stage, done) == ("tables", 1):
                rater = threading.Thread(target=add_ratings)
                rater.start()
                rater.join()

    before, report = Rating.objects.count(), FORMATS["json"].write(StudyReport(study))
    tables = write_backup(tmp_path / "backup.zip", ConcurrentRatingMonitor())["tables"]
    assert Rating.objects.count() > before
    assert (tables["studies.rating"]["rows"], tables["studies.rater"]["rows"]) == (before, 2)
    fresh_courtview.run("restore", tmp_path / "backup.zip")
    assert fresh_courtview.run("report", "--study", "study", "--format", "json").stdout == report


def test_damaged_backup_restores_nothing_and_allows_a_retry(study, fresh_courtview, tmp_path):
    good, bad = tmp_path / "good.zip", tmp_path / "bad.zip"
    write_backup(good)
    with zipfile.ZipFile(good) as archive:
        middle = archive.getinfo("tables/studies.rating.jsonl").header_offset + 200
    data = bytearray(good.read_bytes())
    data[middle : middle + 20] = bytes(20)
    bad.write_bytes(data)

    assert "damaged" in fresh_courtview.run("restore", bad, check=False).stderr
    fresh_courtview.run("restore", good)
    with sqlite3.connect(tmp_path / "home" / "courtview.sqlite3") as database:
        assert database.execute("SELECT count(*) FROM studies_rating").fetchone() == (Rating.objects.count(),)


@pytest.mark.parametrize("missing", ["rows", "table", "file"])
def test_backup_with_missing_content_is_rejected(study, fresh_courtview, tmp_path, missing):
    write_backup(good := tmp_path / "good.zip")
    members, ratings = read_members(good), "tables/studies.rating.jsonl"
    if missing == "rows":
        members[ratings] = members[ratings].partition(b"\n")[2]
    else:
        del members[ratings if missing == "table" else next(name for name in members if name.startswith("files/"))]
    with zipfile.ZipFile(tmp_path / "incomplete.zip", "w") as archive:
        for name, data in (members | {"manifest.json": zipfile.Path(good, "manifest.json").read_bytes()}).items():
            archive.writestr(name, data)
    assert "No data was restored" in fresh_courtview.run("restore", tmp_path / "incomplete.zip", check=False).stderr


def test_backup_inside_the_file_storage_is_rejected():
    (store := Path(default_storage.location)).mkdir(exist_ok=True)
    with pytest.raises(InputError, match="somewhere else"):
        write_backup(store / "nightly.zip")


def test_backup_from_a_later_version_is_rejected(fresh_courtview, tmp_path):
    manifest = {"format": "courtview-backup/1", "version": "9.0", "migrations": [["cases", "0999_future"]]}
    with zipfile.ZipFile(tmp_path / "later.zip", "w") as archive:
        archive.writestr("manifest.json", json.dumps(manifest))
    assert "later CourtView (9.0)" in fresh_courtview.run("restore", tmp_path / "later.zip", check=False).stderr


def test_backup_overwrites_only_another_backup(tmp_path):
    (tmp_path / "notes.txt").write_text("original")
    with pytest.raises(InputError, match="not a backup"):
        write_backup(tmp_path / "notes.txt")


def test_partially_restored_file_is_deleted(tmp_path):
    path, name = tmp_path / "bad.zip", "models/damaged.safetensors"
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr(f"files/{name}", b"weights" * 50_000)
    path.write_bytes(path.read_bytes().replace(b"weights", b"damaged", 1))
    with zipfile.ZipFile(path) as archive, pytest.raises(zipfile.BadZipFile):
        restore_files(archive, Monitor())
    assert not default_storage.exists(name)
