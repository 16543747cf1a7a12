"""The report cache. The race tests commit their changes from another connection while a report is being computed."""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest
from django.core.cache import cache
from django.db import DatabaseError, connection, transaction
from django.urls import reverse

from annotation.cases.corrections import set_excluded
from annotation.cases.statistics import CorpusStatistics
from annotation.jobs.models import Job
from annotation.runs.configurations import rename_configuration
from annotation.runs.external_scores import import_corpus_scores
from annotation.runs.models import RunCounts
from annotation.studies import designing, raters, results
from annotation.studies.external_scores import import_study_scores
from annotation.studies.models import Study, StudyScore
from annotation.transactions import read_snapshot
from cvplatform.reports import cache as report_cache
from cvplatform.reports import large_studies, study_metrics
from cvplatform.reports.base import ReportOptions
from cvplatform.reports.corpus import CorpusReport
from cvplatform.reports.formats import FORMATS
from cvplatform.reports.models import CacheEntry
from cvplatform.reports.service import render_report, serve_report, store_complete_report
from cvplatform.reports.study import StudyReport
from modelzoo.metrics import METRICS
from modelzoo.monitor import Monitor
from tests.corpora import make_corpus
from tests.ratings import import_study, make_csv, make_input

render_json = FORMATS["json"].write
committed = pytest.mark.django_db(transaction=True)  # a snapshot has no effect inside a test's transaction


def run_in_other_connection(action):
    def run_and_close():
        try:
            return action()
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as executor:
        return executor.submit(run_and_close).result()


class ChangingMonitor(Monitor):
    """Commits `change` after the fingerprint is read, just before the result number `step` is computed."""

    def __init__(self, change, step=0):
        self.change, self.steps_left = change, step

    def progress(self, stage, done, total):
        if stage == "analysing":
            if self.steps_left == 0:
                run_in_other_connection(self.change)
            self.steps_left -= 1


def import_score(owner, system, value):
    source = make_input(make_csv(f"{system},judge,{value}", header="system,metric,value"))
    (import_study_scores if isinstance(owner, Study) else import_corpus_scores)(source, owner)


def rename_system(corpus, old_name, new_name):
    rename_configuration(corpus.configurations.get(name=old_name), new_name)


def count_versions(**filters):
    return CacheEntry.objects.filter(**filters).values("fingerprint").distinct().count()


@pytest.fixture
def small_study(db):
    rows = (f"{n},{s},R{r},c,{n * r * len(s) % 5}" for n in range(6) for s in ("a", "bb") for r in (1, 2))
    return import_study(*rows)


@pytest.fixture
def large_threshold(monkeypatch):
    """Makes every study with a rating large."""
    monkeypatch.setattr(large_studies, "LARGE_STUDY_RATINGS", 1)


@pytest.fixture(params=["rater excluded", "case set aside", "score replaced", "score added"])
def change_and_undo(request, small_study):
    rater, item = small_study.raters.first(), small_study.items.first()
    set_score = partial(import_score, small_study, "a")
    if request.param == "score replaced":
        set_score(1)
    return {
        "rater excluded": (partial(raters.exclude_rater, rater, "mistake"), partial(raters.include_rater, rater)),
        "case set aside": (partial(designing.set_item_aside, item), partial(designing.set_item_aside, item, False)),
        "score replaced": (partial(set_score, 2), partial(set_score, 1)),
        "score added": (partial(set_score, 2), StudyScore.objects.all().delete),
    }[request.param]


@committed
def test_request_caches_nothing_of_a_concurrent_change(small_study, change_and_undo):
    change, undo = change_and_undo
    expected = render_json(StudyReport(small_study))
    assert render_report(small_study, render_json, monitor=ChangingMonitor(change)) == expected
    assert render_json(StudyReport(small_study)) != expected
    undo()
    assert serve_report(small_study, render_json) == expected


@committed
def test_job_caches_nothing_of_a_change_undone_before_it_ends(
    small_study, change_and_undo, large_threshold, monkeypatch
):
    change, undo = change_and_undo
    expected, get_records = render_json(StudyReport(small_study)), StudyReport.get_records

    def get_records_and_undo(report):
        get_records(report)
        run_in_other_connection(undo)

    with monkeypatch.context() as patch:
        patch.setattr(StudyReport, "get_records", get_records_and_undo)
        store_complete_report(small_study, ChangingMonitor(change))
    assert render_report(small_study, render_json) == expected
    store_complete_report(small_study)
    assert serve_report(small_study, render_json) == expected
    assert not Job.objects.filter(kind="report").exists()


@committed
@pytest.mark.parametrize("kind", ["score replaced", "configuration renamed"])
def test_corpus_report_caches_nothing_of_a_concurrent_change(corpus, kind):
    import_score(corpus, "rand_all", 1)
    set_score, rename = partial(import_score, corpus, "rand_all"), partial(rename_system, corpus)
    change, undo = {
        "score replaced": (partial(set_score, 2), partial(set_score, 1)),
        "configuration renamed": (partial(rename, "rand_all", "concise"), partial(rename, "concise", "rand_all")),
    }[kind]
    expected = render_json(CorpusReport(corpus))
    assert '"judge"' in expected
    assert render_report(corpus, render_json, monitor=ChangingMonitor(change)) == expected
    assert serve_report(corpus, render_json) == render_json(CorpusReport(corpus)) != expected
    undo()
    assert serve_report(corpus, render_json) == expected


@pytest.mark.parametrize("step", [0, 8, 25])
def test_job_with_a_concurrent_rename_never_shows_the_old_name(
    execute_queued_jobs, study, staff_client, large_threshold, step
):
    url = StudyReport(study).url
    monitor = ChangingMonitor(partial(rename_system, study.corpus, "rand_all", "concise"), step)
    store_complete_report(study, monitor)
    assert monitor.steps_left < 0
    assert staff_client.get(url).url == Job.objects.get(kind="report").get_absolute_url() + "?follow"
    execute_queued_jobs()
    page = staff_client.get(url).text
    assert ("concise" in page, "rand_all" in page) == (True, False)


def test_corpus_statistics_cache_nothing_of_a_change_after_their_creation(db):
    corpus = make_corpus(5)
    case, expected = corpus.cases.first(), CorpusStatistics(corpus).get_vocabulary_sizes()
    cache.clear()
    statistics = CorpusStatistics(corpus)
    set_excluded(case, True)
    assert statistics.get_vocabulary_sizes() != expected
    set_excluded(case, False)
    assert CorpusStatistics(corpus).get_vocabulary_sizes() == expected


@committed
def test_corpus_statistics_cache_nothing_of_a_concurrent_change(monkeypatch):
    corpus = make_corpus(5)
    case, expected = corpus.cases.first(), CorpusStatistics(corpus).get_vocabulary_sizes()
    cache.clear()
    count_vocabulary = CorpusStatistics._count_vocabulary

    def exclude_and_count(statistics):
        run_in_other_connection(partial(set_excluded, case, True))
        return count_vocabulary(statistics)

    with monkeypatch.context() as patch:
        patch.setattr(CorpusStatistics, "_count_vocabulary", exclude_and_count)
        CorpusStatistics(corpus).get_vocabulary_sizes()
    set_excluded(case, False)
    assert CorpusStatistics(corpus).get_vocabulary_sizes() == expected


@pytest.mark.parametrize("is_large", [False, True])
def test_cached_report_equals_computed_one_and_reads_no_ratings(study, monkeypatch, is_large):
    def render_all(report):
        return [FORMATS[format].write(report) for format in ("json", "text")]

    import_score(study.corpus, "rand_all", 1)
    expected = [render_all(StudyReport(study)), render_all(CorpusReport(study.corpus))]
    render_report(study.corpus, render_all)
    if is_large:
        monkeypatch.setattr(large_studies, "LARGE_STUDY_RATINGS", 1)
        store_complete_report(study)
    else:
        serve_report(study, render_all)
    monkeypatch.delattr(results, "rows")
    monkeypatch.delattr(CorpusReport, "shared_cases")
    assert [serve_report(owner, render_all) for owner in (study, study.corpus)] == expected


def test_large_study_lists_cases_without_reading_ratings(staff_client, study, monkeypatch):
    def list_examples():
        url = reverse("reports:study_cases", args=[study.pk])
        return [staff_client.get(url + query).context["examples"] for query in ("", "?tracked=bleu", "?raters=all")]

    expected = list_examples()
    CacheEntry.objects.all().delete()
    store_complete_report(study)
    monkeypatch.setattr(large_studies, "LARGE_STUDY_RATINGS", 1)
    monkeypatch.delattr(results, "rows")
    assert list_examples() == expected
    raters.exclude_rater(study.raters.first(), "inattentive")
    assert list_examples() == expected


def test_study_with_few_ratings_of_many_texts_is_large(study, monkeypatch):
    mean_count = len({(row.candidate, row.criterion) for row in results.rows(study)})
    assert not large_studies.is_large_study(study)
    monkeypatch.setattr(large_studies, "LARGE_STUDY_MEANS", mean_count)
    assert large_studies.is_large_study(study)


def test_results_from_before_a_new_metric_are_not_shown(small_study, large_threshold, monkeypatch):
    store_complete_report(small_study)
    assert isinstance(serve_report(small_study, render_json), str)
    monkeypatch.setitem(METRICS, "new", METRICS["bleu"])
    assert serve_report(small_study, render_json).kind == "report"


def test_command_on_changed_large_study_keeps_last_complete_results(small_study, large_threshold):
    store_complete_report(small_study)
    raters.exclude_rater(small_study.raters.first(), "inattentive")
    assert render_report(small_study, StudyReport.get_metadata)["raters"] == 1
    assert serve_report(small_study, StudyReport.get_metadata)["raters"] == 2


def test_changed_ratings_reuse_metric_counts_and_automatic_scores(study, monkeypatch):
    serve_report(study, render_json)
    raters.exclude_rater(study.raters.first(), "inattentive")
    expected = render_json(StudyReport(study))
    monkeypatch.delattr(study_metrics, "count_systems")
    monkeypatch.delattr(CorpusReport, "counts")
    assert serve_report(study, render_json) == expected


def test_study_keeps_one_version_which_is_deleted_with_it(small_study):
    for value in range(3):
        import_score(small_study, "a", value)
        serve_report(small_study, render_json)
    assert count_versions(namespace="study") == 1
    designing.delete_study(small_study)
    assert not CacheEntry.objects.exists()


def test_corpus_keeps_its_newest_versions(corpus, monkeypatch):
    monkeypatch.setattr(report_cache, "MAX_CORPUS_VERSIONS", 2)
    selections = [ReportOptions(systems=(run.name,)) for run in corpus.runs.all()]
    for options in selections:
        serve_report(corpus, CorpusReport.get_metadata, options)
    fingerprints = [CorpusReport(corpus, options).fingerprint for options in selections]
    assert [count_versions(fingerprint=fingerprint) for fingerprint in fingerprints] == [0, 1, 1]


@committed
def test_missing_run_counts_are_stored_outside_the_snapshot(corpus):
    expected = render_json(CorpusReport(corpus))
    RunCounts.objects.all().delete()
    assert serve_report(corpus, render_json) == expected
    assert RunCounts.objects.count() == 3


@committed
def test_study_deleted_during_a_request_gets_no_entries(small_study):
    monitor = ChangingMonitor(lambda: designing.delete_study(Study.objects.get()))
    assert render_report(small_study, render_json, monitor=monitor)
    assert not CacheEntry.objects.exists()


@committed
def test_request_does_not_wait_for_a_writer(small_study):
    with transaction.atomic():
        Study.objects.select_for_update().get()
        assert run_in_other_connection(partial(serve_report, small_study, render_json))
    assert not CacheEntry.objects.exists()


@committed
def test_snapshot_rejects_writes_only_until_it_ends(small_study):
    with pytest.raises(DatabaseError, match=r"read-?only"), read_snapshot():
        Study.objects.update(name="changed")
    assert Study.objects.update(name="changed") == 1
