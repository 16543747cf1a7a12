import re
import subprocess
import sys
from pathlib import Path

import pytest
from django.core.management import call_command
from drf_spectacular.management.commands.spectacular import Command

from tests.ratings import make_rated_study

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
# Use existing ids in most requests; otherwise nearly every response would be a 404.
CONFIGURATION = """
[dictionaries.ids]
values = {ids}
[parameters]
id = {{ dictionary = "ids", probability = 0.7 }}
"""


def test_the_schema_is_valid_and_complete(db, tmp_path):
    call_command(Command(), "--validate", "--fail-on-warn", "--file", tmp_path / "schema.yaml")
    assert "/api/v1/studies/{id}/ratings/" in (tmp_path / "schema.yaml").read_text()


@pytest.mark.slow
def test_schemathesis_finds_no_server_errors_or_schema_violations(courtview, secret, tmp_path):
    study = make_rated_study()
    run = study.systems.first().run
    ids = {study.pk, study.corpus_id, run.pk, run.job.pk, run.outputs.first().pk, run.outputs.first().case_id}
    (tmp_path / "schemathesis.toml").write_text(CONFIGURATION.format(ids=sorted(ids)))
    courtview.environment["COURTVIEW_API_REQUESTS_A_MINUTE"] = "1000000"
    site = courtview.serve("--no-workers", "--processes", 1).url
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{site}/api/v1/schema/", "--checks", CHECKS]
    options = ["--header", f"Authorization: Bearer {secret}", "--max-examples", "25", "--seed", "1", "--no-color"]
    result = subprocess.run([*command, *options, "--max-redirects", "0"], cwd=tmp_path, capture_output=True, text=True)
    print(result.stdout)
    assert result.returncode == 0, result.stderr
    assert re.search(r"Selected: (\d\d)/\1\s+Tested: \1", result.stdout)
