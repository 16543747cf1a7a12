"""Tests of the column mapping of cases in the API and in the command."""

import io

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from annotation.cases.models import Case
from modelzoo.errors import InputError
from tests.corpora import make_ready_case

pytestmark = pytest.mark.django_db(transaction=True)

ROW = make_ready_case(1)
TABLE = f"经过,罪名,gold\n{ROW['fact']},盗窃,{ROW['rationale']}\n"


def post_table(api, map):
    return api.post("/api/v1/corpora/", {"name": "a", "file": SimpleUploadedFile("a.csv", TABLE.encode()), "map": map})


@pytest.mark.parametrize("map", [["fact=经过", "rationale=gold"], '{"fact": "经过", "rationale": "gold"}'])
def test_api_accepts_a_map(api, execute_queued_jobs, map):
    assert post_table(api, map).status_code == 202
    execute_queued_jobs()
    assert Case.objects.get().raw_rationale == ROW["rationale"]


def test_api_rejects_an_invalid_map(api):
    for map, message in {"fakt=经过": "The fields are id, text", "fact": "FIELD=COLUMN", "{": "valid JSON"}.items():
        response = post_table(api, map)
        assert (response.status_code, message in response.text) == (400, True)


def test_command_prints_the_mapping_and_fails_if_it_adds_no_case(tmp_path):
    (path := tmp_path / "a.csv").write_text(TABLE, "utf-8")
    arguments = ["import_cases", path, "--corpus", "a", "--map", "fact=经过", "--map", "rationale="]
    call_command(*arguments, stdout=(stdout := io.StringIO()))
    assert stdout.getvalue().startswith("Columns read: fact=经过, charge=罪名. Columns ignored: 'gold'.\n")
    assert "Cases without a rationale: 1" in stdout.getvalue()
    with pytest.raises(InputError, match="No case was added to a: it already has"):
        call_command(*arguments, stdout=stdout)
    assert "1  duplicate" in stdout.getvalue()
