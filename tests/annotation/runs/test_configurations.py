"""Runs, studies and scores refer to a configuration by key, so a display name is only a label."""

import json

import pytest
from django.core.management import call_command
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from annotation.cases.exporting import export_cases
from annotation.runs.configurations import rename_configuration
from annotation.runs.exporting import find_run
from annotation.runs.external_scores import import_corpus_scores
from annotation.runs.importing import import_outputs
from annotation.runs.lifecycle import delete_run, start_decoding, start_run
from annotation.runs.models import Configuration, ExternalScore, Run
from annotation.studies.designing import REFERENCE
from annotation.studies.external_scores import import_study_scores, iter_study_scores
from cvplatform.reports import large_studies
from modelzoo.errors import InputError
from tests.corpora import as_input, import_rows, make_corpus, make_ready_case
from tests.studies import RaterClient, make_study


@pytest.fixture
def corpus(transactional_db):
    return make_corpus(60)


@pytest.fixture
def runs(corpus, execute_queued_jobs):
    runs = [start_run(corpus, "rand_charge", changes={"seed": seed}, name="oldname") for seed in (1, 2)]
    runs.append(start_run(corpus, "bm25"))
    execute_queued_jobs()
    return [Run.objects.get(pk=run.pk) for run in runs]


@pytest.fixture
def get_scores(staff_client, corpus):
    """A function that returns the corpus report's values of one metric, by system."""

    def get_scores(metric):
        scores = staff_client.get(f"/api/v1/corpora/{corpus.pk}/report/").json()["scores"]
        return {score["system"]: score["value"] for score in scores if score["metric"] == metric}

    return get_scores


def get_run_names():
    return [run.name for run in Run.objects.order_by("pk")]


def make_score_file(system, value, metric="BERTScore"):
    return as_input([{"system": system, "metric": metric, "value": value}])


def import_texts(corpus, name, text=None):
    """Import `text` for every test case, or else the references."""
    cases = map(json.loads, export_cases(corpus, split="test"))
    return import_outputs(
        as_input({"id": case["id"], "text": text or case["rationale"]} for case in cases), corpus, name
    )


@pytest.mark.parametrize("threshold", [large_studies.LARGE_STUDY_RATINGS, 1], ids=["small study", "large study"])
def test_a_rename_changes_only_the_name_in_reports(
    corpus, runs, staff_client, execute_queued_jobs, monkeypatch, threshold
):
    def download_reports():
        staff_client.get(f"/reports/studies/{study.pk}/")
        execute_queued_jobs()
        paths = (f"studies/{study.pk}", f"corpora/{corpus.pk}")
        return [staff_client.get(f"/reports/{path}/download/latex/").text for path in paths]

    monkeypatch.setattr(large_studies, "LARGE_STUDY_RATINGS", threshold)
    study = make_study(3, runs=runs)
    RaterClient(study).rate_all()
    import_corpus_scores(make_score_file("oldname", 1), corpus)
    import_study_scores(make_score_file(str(runs[1]), 2, "judge"), study)
    before = download_reports()
    staff_client.post(reverse("admin:runs_run_rename", args=[runs[0].pk]), {"name": "newname"})
    assert all("oldname" in report for report in before)
    assert download_reports() == [report.replace("oldname", "newname") for report in before]
    assert ("", f"newname #{runs[1].pk}", "judge", 2) in iter_study_scores(study)
    assert "oldname" not in staff_client.get(reverse("jobs:list")).text


def test_a_rename_updates_one_row(runs):
    make_study(3, runs=runs)
    with CaptureQueriesContext(connection) as queries:
        rename_configuration(runs[0].configuration, "newname")
    writes = [query["sql"] for query in queries if query["sql"].startswith(("UPDATE", "INSERT", "DELETE"))]
    assert [sql.split()[1] for sql in writes] == ['"runs_configuration"']


def test_a_form_that_is_sent_twice_renames_once(runs):
    for run in [Run.objects.get(pk=runs[0].pk) for _request in range(2)]:
        rename_configuration(run.configuration, "newname")
    assert get_run_names() == ["newname", "newname", "bm25"]


def test_a_run_on_predicted_charges_follows_a_rename(corpus, runs):
    predicted = start_decoding(runs[0], corpus, predicted_charges=True)
    rename_configuration(predicted.configuration, "newname")
    assert get_run_names() == ["newname", "newname", "bm25", "newname on predicted charges"]


def test_another_system_whose_name_has_the_same_suffix_is_not_renamed(corpus, runs):
    start_run(corpus, "bm25_charge", name="oldname on predicted charges")
    rename_configuration(runs[0].configuration, "newname")
    assert get_run_names() == ["newname", "newname", "bm25", "oldname on predicted charges"]


@pytest.mark.parametrize("first_predicts", [False, True])
def test_only_runs_with_the_same_settings_share_a_name(corpus, first_predicts):
    """As when a preset changes between versions."""
    start_run(corpus, "label_s2s", changes={"epochs": 30}, name="label_s2s", predicted_charges=first_predicts)
    names = [start_run(corpus, "label_s2s", predicted_charges=predicts).name for predicts in (True, False)]
    assert names == ["label_s2s [2] on predicted charges", "label_s2s [2]"]


def test_a_name_that_would_merge_two_systems_is_rejected(runs):
    make_study(3, runs=runs, reference=True)
    for name in ("bm25", REFERENCE):
        with pytest.raises(InputError, match="already"):
            rename_configuration(runs[0].configuration, name)
    assert get_run_names() == ["oldname", "oldname", "bm25"]


def test_renaming_to_the_current_name_does_nothing(corpus, runs):
    start_run(corpus, "bm25_charge", name="oldname on predicted charges")
    rename_configuration(runs[0].configuration, "oldname")
    assert get_run_names()[:2] == ["oldname", "oldname"]


def test_an_imported_run_cannot_be_renamed_to_a_built_in_system(corpus):
    with pytest.raises(InputError, match="own systems"):
        rename_configuration(import_texts(corpus, "prod").configuration, "bm25")


@pytest.mark.parametrize("url", ["/", "/jobs/"])
def test_the_query_count_of_a_job_list_is_constant(corpus, staff_client, url):
    def count_queries():
        with CaptureQueriesContext(connection) as queries:
            assert "bm25 · invented" in staff_client.get(url).text
        return len(queries)

    start_run(corpus, "bm25")
    expected = count_queries()
    for system in ("bm25_charge", "rand_all", "rand_charge"):
        start_run(corpus, system)
    assert count_queries() == expected


def test_a_later_seed_joins_a_renamed_configuration(corpus, runs):
    rename_configuration(runs[2].configuration, "retrieval")
    assert start_run(corpus, "bm25", changes={"seed": 2}).configuration == runs[2].configuration
    assert get_run_names()[2:] == ["retrieval", "retrieval"]


def test_a_seed_with_its_own_name_joins_the_others_when_renamed(corpus, runs, execute_queued_jobs, staff_client):
    later = start_run(corpus, "rand_charge", changes={"seed": 3}, name="separate")
    execute_queued_jobs()
    rename_configuration(later.configuration, "oldname")
    records = staff_client.get(f"/api/v1/corpora/{corpus.pk}/report/").json()["runs"]
    assert [record["seed"] for record in records if record["system"] == "oldname"] == [3, 2, 1]


def test_an_imported_run_is_renamed_on_its_page(corpus, staff_client, get_scores):
    run = import_texts(corpus, "prod")
    import_corpus_scores(make_score_file("prod", 0.99), corpus)
    url = reverse("admin:runs_run_rename", args=[run.pk])
    assert url in staff_client.get(run.get_absolute_url()).text
    staff_client.post(url, {"name": "release 1"})
    assert get_scores("BERTScore") == {"release 1": 0.99}
    assert import_texts(corpus, "prod", "无").configuration != run.configuration


def test_new_outputs_under_an_existing_name_do_not_inherit_its_external_scores(corpus, get_scores):
    first = import_texts(corpus, "prod")
    import_corpus_scores(make_score_file("prod", 0.99), corpus)
    assert (get_scores("bleu"), get_scores("BERTScore")) == ({"prod": pytest.approx(100)}, {"prod": 0.99})
    import_texts(corpus, "prod", "无")
    assert (get_scores("bleu"), get_scores("BERTScore")) == ({"prod": 0}, {})
    import_corpus_scores(make_score_file("prod", 0.1), corpus)
    assert get_scores("BERTScore") == {"prod": 0.1}
    assert list(iter_study_scores(make_study(3, runs=[first]))) == [("", "prod", "BERTScore", 0.99)]


def test_external_scores_persist_across_seeds_but_not_after_training_on_other_cases(
    corpus, runs, execute_queued_jobs, get_scores
):
    import_corpus_scores(make_score_file("bm25", 0.5), corpus)
    start_run(corpus, "bm25", changes={"seed": 2})
    execute_queued_jobs()
    assert get_scores("BERTScore") == {"bm25": 0.5}
    import_rows([make_ready_case(1)], corpus.name, "train")
    start_run(corpus, "bm25")
    execute_queued_jobs()
    assert get_scores("BERTScore") == {}


def test_deleting_the_last_run_deletes_its_configuration_and_scores(corpus):
    run = import_texts(corpus, "prod")
    import_corpus_scores(make_score_file("prod", 0.99), corpus)
    delete_run(run)
    assert (Configuration.objects.count(), ExternalScore.objects.count(), corpus.in_use) == (0, 0, False)


def test_a_run_is_found_by_its_exact_name_then_its_label_then_its_system(corpus, execute_queued_jobs, capsys):
    exact, variant = start_run(corpus, "bm25_charge"), start_run(corpus, "bm25_charge", changes={"k1": 0})
    named = start_run(corpus, "rand_all", name="floor")
    execute_queued_jobs()
    first, second = import_texts(corpus, "prod", "甲"), import_texts(corpus, "prod", "乙")
    names = ["bm25_charge", "bm25_charge (k1=0.0)", "rand_all", "prod", f"prod #{first.pk}"]
    assert [find_run(corpus, name) for name in names] == [exact, variant, named, second, first]
    call_command("export_outputs", "--corpus", corpus.name, "--system", str(first))
    assert {json.loads(line)["text"] for line in capsys.readouterr().out.splitlines()} == {"甲"}
    with pytest.raises(InputError, match="no finished run"):
        find_run(corpus, f"prod #{exact.pk}")


def test_scores_that_a_merge_brings_reach_a_cached_study_report(corpus, runs, execute_queued_jobs, staff_client):
    def get_study_metrics():
        return {score["metric"] for score in staff_client.get(f"/api/v1/studies/{study.pk}/report/").json()["scores"]}

    separate, study = start_run(corpus, "bm25", changes={"seed": 2}, name="separate"), make_study(3, runs=runs[2:])
    execute_queued_jobs()
    RaterClient(study).rate_all()
    import_corpus_scores(make_score_file("separate", 0.5), corpus)
    assert "BERTScore" not in get_study_metrics()
    rename_configuration(separate.configuration, "bm25")
    assert "BERTScore" in get_study_metrics()
