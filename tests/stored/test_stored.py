"""What users stored with each release opens completely in this version. Never regenerate the files beside this one.

Each `VERSION.zip` is a backup that the version wrote, of invented judgments and simulated ratings. Restoring it builds
that version's database and then migrates it. `VERSION.reports.json.xz` holds the reports that 0.2.0 gave for it.
"""

import json
import lzma
import re
from collections import Counter
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener
from zipfile import ZipFile

import numpy as np
import pytest
from django.core.management import call_command
from django.db import connection
from safetensors.numpy import save_file

from modelzoo.case import PreparedCase
from modelzoo.errors import InputError
from modelzoo.systems import load
from modelzoo.systems.model_file import MODEL_FORMAT, REVISION
from tests.processes import get_database_url

BACKUP = Path(__file__).with_name("0.1.0.zip")
LATER_SETTINGS = {"first_vectors": "random", "guided_attention": 0, "long_memory": False, "length_reward": 0}


def test_the_first_versions_site_restores_completely(fresh_courtview):
    def output(*arguments):
        return fresh_courtview.run(*arguments).stdout

    output("restore", BACKUP)
    assert output("export_cases", "--corpus", "invented").count("\n") == 67
    assert output("export_ratings", "--study", "simulated", "--format", "jsonl").count("\n") == 90
    means = json.loads(output("report", "--study", "simulated", "--format", "json"))["means"]
    accuracy = {mean["system"]: round(mean["mean"], 6) for mean in means if mean["criterion"] == "accuracy"}
    assert accuracy == {"rand_charge": 4.3, "bm25_charge": 4.4, "label_s2s": 3.3}

    for run, system in enumerate(["rand_charge", "bm25_charge", "label_s2s"], 1):
        stored = output("export_outputs", "--corpus", "invented", "--system", system)
        output("run_system", system, "--corpus", "invented", "--model-of", run)
        assert output("export_outputs", "--corpus", "invented", "--system", system) == stored
    assert "label_s2s" in output("report", "--corpus", "invented")

    stored_settings = "import json; print(json.dumps(Run.objects.get(pk=3).settings))"
    assert json.loads(output("shell", "--verbosity", 0, "--command", stored_settings)).items() >= LATER_SETTINGS.items()


def normalize(value, approximate=False):
    """Drop the version from signatures, and allow for rounding differences between builds of NumPy."""
    if isinstance(value, dict):
        return {key: normalize(item, approximate) for key, item in value.items()}
    if isinstance(value, list):
        return [normalize(item, approximate) for item in value]
    if isinstance(value, str):
        return re.sub(r"courtview:[\d.]+", "courtview", value)
    return pytest.approx(value, rel=1e-6, abs=1e-9) if isinstance(value, float) and approximate else value


@pytest.mark.parametrize("version", ["0.1.0", "0.2.0"])
def test_a_stored_site_gives_the_same_reports(fresh_courtview, version):
    assert_same_reports(fresh_courtview, version)


@pytest.mark.skipif(connection.vendor != "postgresql", reason="needs `make test-servers`")
def test_a_stored_site_migrates_on_postgresql(transactional_db, fresh_courtview):
    with connection.cursor() as cursor:
        cursor.execute(f"CREATE DATABASE {connection.settings_dict['NAME']}_stored")
    fresh_courtview.environment["DATABASE_URL"] = f"{get_database_url()}_stored"
    assert_same_reports(fresh_courtview, "0.2.0")
    assert "Run 17 (检索 baseline)" in fresh_courtview.run("run_system", "bm25_charge", "--corpus", "invented").stdout


def assert_same_reports(fresh_courtview, version):
    fresh_courtview.run("restore", BACKUP.with_name(f"{version}.zip"))
    reports = json.loads(lzma.decompress(BACKUP.with_name(f"{version}.reports.json.xz").read_bytes()))
    assert len(reports) >= 2
    for title, expected in reports.items():
        kind, name = title.split()
        actual = json.loads(fresh_courtview.run("report", f"--{kind}", name, "--format", "json").stdout)
        for section, records in expected.items():
            assert normalize(actual[section]) == normalize(records, approximate=True), (title, section)


CHECK_ROWS = """
import json
from django.contrib.auth import authenticate
from django.test import RequestFactory
user = authenticate(RequestFactory().post("/"), username="researcher", password="stored-member-password")
counts = {model.__name__: model.objects.count() for model in (User, Token, Mark, Run, Job, Attention, Comparison)}
print(json.dumps(counts | {"signed in": user.username}))
"""


def test_the_second_versions_accounts_jobs_and_scores_restore_completely(fresh_courtview):
    fresh_courtview.run("restore", BACKUP.with_name("0.2.0.zip"))
    rows = json.loads(fresh_courtview.run("shell", "--verbosity", 0, "--command", CHECK_ROWS).stdout)
    assert rows.pop("signed in") == "researcher"
    assert rows == {"User": 3, "Token": 3, "Mark": 66, "Run": 16, "Job": 25, "Attention": 1, "Comparison": 1}
    site = fresh_courtview.serve("--no-workers")

    def request_api(path, token="1"):
        request = Request(f"{site.url}/api/v1/{path}", headers={"Authorization": f"Bearer cv_{token * 48}"})
        return build_opener(ProxyHandler({})).open(request).read().decode()

    jobs = {job["id"]: job for job in json.loads(request_api("jobs/"))["results"]}
    assert jobs[3]["error"].startswith("wrong.csv: needs the columns text or fact + charge")
    assert jobs[4]["log"] == "14:15:35  82 train, 4 dev and 8 test cases.\n"
    assert [jobs[pk]["state"] for pk in (3, 4, 16, 25)] == ["failed", "done", "cancelled", "queued"]
    assert "82 train" not in request_api("jobs/4/", token="2")  # restricted
    with pytest.raises(HTTPError, match="401") as revoked:
        request_api("jobs/", token="3")
    revoked.value.close()
    scores = [json.loads(line) for line in request_api("studies/1/metrics/?format=jsonl").splitlines()]
    assert Counter(score["metric"] for score in scores) == {"judge": 48, "BERTScore": 42, "CIDEr": 7}


@pytest.mark.parametrize("run", [1, 3, 5, 6, 7, 8])
def test_each_model_family_of_the_second_version_writes_its_stored_outputs(tmp_path, run):
    def read_table(label):
        fields = json.loads(backup.read("manifest.json"))["tables"][label]["fields"]
        lines = backup.read(f"tables/{label}.jsonl").splitlines()
        return {row[0]: dict(zip(fields, row, strict=True)) for row in map(json.loads, lines)}

    with ZipFile(BACKUP.with_name("0.2.0.zip")) as backup:
        system = load(backup.extract("files/" + read_table("cases.run")[run]["model"], tmp_path))
        outputs = [output for output in read_table("cases.output").values() if output["run_id"] == run]
        rows = [read_table("cases.case")[output["case_id"]] for output in outputs]
    cases = [PreparedCase(row["key"], row["charge"], row["fact_words"].split(), fact=row["fact"]) for row in rows]
    assert len(cases) == 8
    assert system.generate(cases) == [output["text"] for output in outputs]


def test_nothing_is_readable_by_others_in_an_existing_home(fresh_courtview, tmp_path):
    (home := tmp_path / "home").mkdir(0o755)
    fresh_courtview.run("restore", BACKUP)
    assert {path.stat().st_mode & 0o077 for path in home.rglob("*")} == {0}


def test_settings_newer_than_a_model_file_are_off_in_it(tmp_path):
    with ZipFile(BACKUP) as backup:
        system = load(backup.extract("files/models/label_s2s-3.safetensors", tmp_path))
    assert system.settings.model_dump().items() >= LATER_SETTINGS.items()


def test_the_migrations_match_the_models(db):
    call_command("makemigrations", "--check", "--dry-run")


def test_a_model_file_of_a_later_revision_is_refused(tmp_path):
    header = {"format": MODEL_FORMAT, "revision": str(REVISION + 1)}
    save_file({"weights": np.zeros(1)}, tmp_path / "model.safetensors", metadata=header)
    with pytest.raises(InputError, match="later version of CourtView"):
        load(tmp_path / "model.safetensors")
