import base64
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.cases.models import Case, Corpus
from annotation.runs.models import Run
from annotation.studies.exporting.files import export_ratings
from annotation.studies.exporting.records import RatingRecords
from annotation.studies.models import Study
from cvplatform.api.endpoints.ratings import RatingSerializer
from cvplatform.demo.judgments import generate_judgments
from cvplatform.reports import large_studies
from cvplatform.reports.corpus import CorpusReport
from cvplatform.reports.study import StudyReport
from modelzoo.systems.registry import SYSTEMS
from tests.corpora import make_corpus
from tests.ratings import RATERS, import_study, make_csv, make_rated_study


def make_upload(content, name="file.csv"):
    return SimpleUploadedFile(name, content.encode())


def make_jsonl_upload(rows):
    return make_upload("".join(json.dumps(row) + "\n" for row in rows), "rows.jsonl")


def post_run(api, **body):
    return api.post("/api/v1/runs/", body, content_type="application/json")


def test_cases_are_paginated_filtered_and_anonymized(api, list_all):
    corpus, _ = make_corpus(30), make_corpus(5, "other", seed=2)
    Case.objects.filter(pk=corpus.cases.first().pk).update(excluded=True)
    usable = corpus.cases.filter_usable().order_by("pk")
    cases = list_all("cases", corpus=corpus.pk, page_size=7)
    assert [(case["key"], case["fact"]) for case in cases] == list(usable.values_list("key", "fact"))
    assert not any(case.defendant in json.dumps(cases, ensure_ascii=False) for case in usable)
    assert len(list_all("cases", excluded="true")) == 1
    assert len(list_all("cases", corpus=corpus.pk, split="train")) == usable.filter(split="train").count()
    (corpus_record,) = list_all("corpora", name="invented")
    assert (sum(corpus_record["cases"].values()), corpus_record["synthetic"]) == (len(cases), True)
    raw = api.get(f"/api/v1/cases/{usable[0].pk}/?raw=true").json()
    assert (raw["fact"], raw["defendant"]) == (usable[0].raw_fact, usable[0].defendant)
    assert api.get(f"/api/v1/cases/{corpus.cases.get(excluded=True).pk}/").json()["excluded"]


def test_systems_describe_their_settings(api):
    assert [system["name"] for system in api.get("/api/v1/systems/").json()] == list(SYSTEMS)
    system = api.get("/api/v1/systems/label_s2s/").json()
    assert system["settings"]["properties"]["hidden_size"]["type"] == "integer"
    assert system["presets"]["paper"]["embedding_size"] == 512


def test_api_covers_the_workflow_from_judgments_to_a_report(execute_queued_jobs, api, list_all):
    response = api.post("/api/v1/corpora/", {"name": "by REST", "file": make_jsonl_upload(generate_judgments(60, 1))})
    assert (response.status_code, response.json()["state"]) == (202, "queued")
    execute_queued_jobs()
    assert api.get(response["Location"]).json()["state"] == "done"
    corpus = list_all("corpora")[0]["id"]

    started = post_run(api, corpus=corpus, system="bm25", settings={"seed": 7})
    assert (started.status_code, started.json()["job"]["state"], list_all("outputs")) == (201, "queued", [])
    cases = list_all("cases", split="test")
    texts = make_jsonl_upload({"id": case["key"], "text": case["rationale"]} for case in cases)
    assert api.post("/api/v1/outputs/", {"corpus": corpus, "system": "copy", "file": texts}).status_code == 202
    execute_queued_jobs()
    api.post(f"/api/v1/corpora/{corpus}/metrics/", {"file": make_upload("system,metric,value\ncopy,mine,0.5")})
    execute_queued_jobs()

    run = api.get(started["Location"]).json()
    assert (run["job"]["state"], run["settings"]["seed"]) == ("done", 7)
    assert [output["key"] for output in list_all("outputs", system="copy")] == [case["key"] for case in cases]
    assert len(list_all("outputs", run=run["id"], key=cases[0]["key"])) == 1
    (copy,) = list_all("runs", imported="true", finished="true")
    assert (copy["job"], copy["scores"][0]["value"]) == (None, pytest.approx(100))
    report = api.get(f"/api/v1/corpora/{corpus}/report/").json()
    assert [(warning["system"], warning["code"]) for warning in report.pop("warnings")] == [
        ("copy", "outputs.references")
    ]
    assert report == CorpusReport(Corpus.objects.get()).get_records()
    decoded = api.post(f"{started['Location']}decode/", {"corpus": corpus}, content_type="application/json")
    assert (decoded.status_code, decoded.json()["trained"]) == (201, run["id"])
    assert "mine" in {score["metric"] for score in report["scores"]}


def test_a_run_is_cancelled_once(api, list_all):
    run = post_run(api, corpus=make_corpus(30).pk, system="bm25").json()
    assert api.post(f"/api/v1/runs/{run['id']}/cancel/").json()["job"]["state"] == "cancelled"
    assert api.post(f"{run['job']['url']}cancel/").status_code == 409
    assert [job["run"] for job in list_all("jobs", state="cancelled")] == [run["id"]]


@pytest.mark.parametrize(
    ("change", "detail"),
    [
        ({"system": "gpt"}, 'system: "gpt" is not a valid choice.'),
        ({"settings": {"beam": 3}}, "bm25 has no setting 'beam'"),
        ({"settings": {"seed": "x"}}, "seed: must be a whole number"),
        ({"setting": {}}, "There is no field 'setting' here"),
        ({"corpus": 10**6}, "corpus: Invalid pk"),
        ({"corpus": 10**30}, "corpus: Invalid pk"),
    ],
)
def test_invalid_run_is_rejected_with_its_cause(api, change, detail):
    response = post_run(api, **{"corpus": make_corpus(30).pk, "system": "bm25"} | change)
    assert (response.status_code, response.json()["code"]) == (400, "invalid")
    assert detail in response.json()["detail"]
    assert not Run.objects.exists()


@pytest.mark.parametrize(
    ("url", "status", "detail"),
    [
        ("cases/?corpus_id=1", 400, "There is no parameter 'corpus_id' here"),
        ("cases/?split=validation", 400, "split: Select a valid choice"),
        ("cases/?split=dev&split=test", 400, "more than once"),
        ("cases/?single=maybe", 400, "single: Choose true or false"),
        ("cases/?corpus=one", 400, "corpus: Enter a whole number"),
        ("cases/?charge=%00", 400, "Null characters"),
        (f"cases/?cursor={base64.b64encode(b'p=x').decode()}", 404, "Invalid cursor"),
        (f"cases/{10**30}/", 404, "No Case"),
        ("studies/1/ratings/?format=pdf", 400, "choose from json, csv, jsonl, xlsx"),
        ("studies/0/ratings/?format=csv", 404, "No Study"),
        ("systems/gpt/", 404, "choose from rand_all"),
        ("studies", 404, "ends with a slash"),
    ],
)
def test_an_error_is_json_and_names_its_cause(api, url, status, detail):
    response = api.get(f"/api/v1/{url}")
    assert response.status_code == status
    assert detail in response.json()["detail"]


def test_paginated_ratings_match_the_exported_file(api, list_all):
    study = make_rated_study()
    path = f"studies/{study.pk}/ratings"
    exported = [json.loads(line) for line in api.get(f"/api/v1/{path}/?format=jsonl").getvalue().splitlines()]
    assert len(exported) == 8 * 5 * 3 * 3
    assert list(exported[0]) == list(RatingSerializer().fields)
    assert sorted(list_all(path, page_size=7), key=str) == sorted(exported, key=str)
    expected = [rating for rating in exported if (rating["system"], rating["rater"]) == ("bm25_charge", "R2")]
    assert sorted(list_all(path, system="bm25_charge", rater="R2"), key=str) == sorted(expected, key=str)
    named = list_all(path, names="true", texts="false", rater=RATERS[0], criterion="fluency", item=exported[0]["item"])
    assert (len(named), named[0]["rater"], "fact" in named[0]) == (5, RATERS[0], False)


def test_ratings_stream_as_files_for_a_token_or_a_session(api, staff_client):
    study = import_study("1,a,R1,流畅,4", name="试评/一")
    url = f"/api/v1/studies/{study.pk}/ratings/"
    for response in (api.get(url, headers={"Accept": "text/csv"}), staff_client.get(f"{url}?format=csv")):
        assert (response.streaming, response["Content-Type"]) == (True, "text/csv; charset=utf-8")
        assert response["Content-Disposition"] == "attachment; filename*=utf-8''%E8%AF%95%E8%AF%84%E4%B8%80-ratings.csv"
        assert response.getvalue() == b"".join(export_ratings(RatingRecords(study)))
    assert api.get(f"{url}?format=xlsx", headers={"Accept": "application/json"}).getvalue().startswith(b"PK")


def test_a_study_is_imported_scored_and_reported(execute_queued_jobs, api, list_all):
    ratings = make_csv(
        *(
            f"{n},{system},R{r},c,{(n + r + len(system)) % 5}"
            for n in range(4)
            for system in ("a", "bb")
            for r in (1, 2)
        )
    )
    body = {"name": "by REST", "file": make_upload(ratings), "metrics": make_upload("system,metric,value\na,m,1")}
    job = api.post("/api/v1/studies/", body)["Location"]
    execute_queued_jobs()
    assert "Imported 16 ratings" in api.get(job).json()["log"]
    (study,) = list_all("studies", name="by REST", imported="true")
    assert [system["name"] for system in study["systems"]] == ["a", "bb"]
    url = f"/api/v1/studies/{study['id']}"
    assert api.post(f"{url}/metrics/", {"file": make_upload("system,metric,value\nbb,m,2")}).json()["state"] == "queued"
    execute_queued_jobs()
    assert api.get(f"{url}/metrics/").getvalue().decode("utf-8-sig").split() == [
        "item,system,metric,value",
        ',"a","m",1',
        ',"bb","m",2',
    ]
    assert api.get(f"{url}/report/").json() == StudyReport(Study.objects.get()).get_records()
    assert "\\begin{tabular}" in api.get(f"{url}/report/?format=latex").text
    assert "already" in api.post("/api/v1/studies/", {"name": "by REST", "file": make_upload(ratings)}).json()["detail"]


def test_large_study_report_is_computed_by_a_job(execute_queued_jobs, api, monkeypatch):
    monkeypatch.setattr(large_studies, "LARGE_STUDY_RATINGS", 2)
    url = f"/api/v1/studies/{import_study('1,a,R1,c,4', '2,a,R1,c,2').pk}/report/"
    response = api.get(f"{url}?format=latex")
    assert (response.status_code, response.json()["kind"]) == (202, "report")
    execute_queued_jobs()
    assert api.get(url).json()["means"][0]["mean"] == 3


def test_query_count_is_independent_of_page_size(api):
    study = make_rated_study()
    for path in ("cases", "runs", "outputs", "jobs", f"studies/{study.pk}/ratings"):
        counts = []
        for size in (1, 1, 1000):
            with CaptureQueriesContext(connection) as queries:
                api.get(f"/api/v1/{path}/?page_size={size}")
            counts.append(len(queries))
        assert counts[1] == counts[2], path
