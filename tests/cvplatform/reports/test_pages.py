import subprocess
import sys

import pytest
from bs4 import BeautifulSoup
from django.contrib.auth.models import User
from django.urls import reverse

from annotation.jobs.models import Job
from annotation.studies import designing, raters
from cvplatform.reports import contents, large_studies
from cvplatform.reports.examples import mark_differences
from cvplatform.reports.models import Attention
from cvplatform.reports.study import StudyReport
from tests.corpora import make_corpus

TINY_SETTINGS = {"embedding_size": 8, "hidden_size": 16, "epochs": 3, "learning_rate": 0.05}


def get_page(client, url):
    response = client.get(url)
    assert response.status_code == 200, url
    return BeautifulSoup(response.content, "lxml")


@pytest.mark.parametrize("subject", ["study", "corpus"])
def test_every_section_renders_and_links_to_its_cases(request, staff_client, subject):
    url = reverse(f"reports:{subject}", args=[request.getfixturevalue(subject).pk])
    assert get_page(staff_client, reverse("reports:index")).find("a", href=url)
    tabs = [link["href"] for link in get_page(staff_client, url).select(".tabs a")]
    assert len(tabs) == 1 + len(contents.STUDY_SECTIONS if subject == "study" else contents.CORPUS_SECTIONS)
    for tab in tabs:
        page = get_page(staff_client, tab)
        assert ("simulated" if subject == "study" else "invented") in page.select_one(".notice").text
        for link in filter(None, (table.select_one("a[href*='/cases/?']") for table in page.select(".numbers"))):
            assert get_page(staff_client, link["href"]).select(".example")


def test_count_links_to_cases_with_that_rating_worst_first(staff_client, study):
    url = reverse("reports:study_cases", args=[study.pk]) + "?criterion=fluency&system=rand_all&value=4"
    labels = [example.select("dt")[1].text.split() for example in get_page(staff_client, url).select(".example")]
    assert all(words[0] == "rand_all" and {"4", "4,"} & set(words[2:]) for words in labels)
    assert [words[1] for words in labels] == sorted(words[1] for words in labels) != []


def test_seed_spread_links_to_cases_sorted_by_score_range(staff_client, corpus, run_system):
    for seed in (1, 2):
        run_system(corpus, "rand_all", seed=seed)
    page = get_page(staff_client, reverse("reports:corpus", args=[corpus.pk]))
    examples = get_page(staff_client, page.select_one("a[href*=seeds]")["href"]).select(".example")
    rows = [[label.text.split() for label in example.select("dt")[1:]] for example in examples]
    assert [words[:2] for words in rows[0]] == [["Seed", "2"], ["Seed", "1"]]
    gaps = [abs(float(one[2]) - float(other[2])) for one, other in rows]
    assert gaps == pytest.approx(sorted(gaps, reverse=True), abs=0.2)
    assert gaps[0] > gaps[-1]


def test_differences_from_the_reference_are_marked():
    assert mark_differences("窃取<name>财物，数额巨大", "窃取财物，数额巨大") == [
        ("窃取", False),
        ("<name>", True),
        ("财物，数额巨大", False),
    ]


def test_reports_require_staff_and_invalid_urls_return_404(client, staff_client, corpus):
    url = reverse("reports:corpus", args=[corpus.pk])
    client.force_login(User.objects.create_user("outsider"), "django.contrib.auth.backends.ModelBackend")
    assert {client.get(url + path).status_code for path in ("", "cases/", "download/json/")} == {302}
    invalid_paths = [
        "other/",
        "download/doc/",
        "?against=other",
        "?systems=other",
        "cases/?metric=other",
        "cases/?versus=other",
    ]
    assert {staff_client.get(url + path).status_code for path in invalid_paths} == {404}
    download = staff_client.get(url + "download/latex/")
    assert download["Content-Disposition"] == 'attachment; filename="invented-report.tex"'


def test_empty_states_name_the_next_step(staff_client, request):
    assert get_page(staff_client, reverse("reports:index")).select(".empty .primary")
    unrated = designing.create_study("unrated", list(request.getfixturevalue("corpus").runs.all()))
    for url in (
        reverse("reports:study", args=[unrated.pk]),
        reverse("reports:corpus", args=[make_corpus(10, "new", 2).pk]),
    ):
        assert all(get_page(staff_client, url + path).select(".empty .primary") for path in ("", "cases/"))
        assert staff_client.get(url + "download/zip/").status_code == 200


def test_job_computes_attention_map(execute_queued_jobs, staff_client, corpus, run_system):
    run = run_system(corpus, "label_s2s", **TINY_SETTINGS)
    Job.objects.all().delete()
    corpus.runs.exclude(pk=run.pk).delete()
    url = get_page(staff_client, reverse("reports:corpus_cases", args=[corpus.pk])).select_one("[formaction]")[
        "formaction"
    ]
    assert staff_client.post(url).url == staff_client.post(url).url
    assert [job.result_url for job in execute_queued_jobs()] == [url]
    attention = Attention.objects.get()
    assert "".join(attention.target) == run.outputs.get(case=attention.case).text != ""
    assert [sum(row) for row in attention.weights] == pytest.approx([1] * len(attention.target), abs=0.02)
    assert get_page(staff_client, url).select("picture")


def test_job_computes_large_study_and_stale_results_are_labeled(execute_queued_jobs, staff_client, study, monkeypatch):
    monkeypatch.setattr(large_studies, "LARGE_STUDY_RATINGS", 100)
    Job.objects.all().delete()
    url = reverse("reports:study", args=[study.pk])
    assert staff_client.get(url).url == staff_client.get(url).url == Job.objects.get().get_absolute_url() + "?follow"
    assert [job.result_url for job in execute_queued_jobs()] == [url]
    raters.exclude_rater(study.raters.first(), "inattentive")
    stale = staff_client.get(url + "download/json/").json()["about"][0]
    assert (stale["raters"], "as_of" in stale) == (3, True)
    assert "a worker is updating them" in get_page(staff_client, url + "agreement/").select_one(".notice").text
    assert len(execute_queued_jobs()) == 1
    assert staff_client.get(url + "download/json/").json() == StudyReport(study).get_records()


def test_dark_charts_load_under_content_security_policy(live_server, study, staff_page):
    page = staff_page(live_server.url, color_scheme="dark", viewport={"width": 390, "height": 800})
    page.goto(reverse("reports:study", args=[study.pk]))
    is_dark = page.eval_on_selector_all(
        "picture img", "all => all.map(i => i.naturalWidth > 0 && i.currentSrc != i.src)"
    )
    assert is_dark == [True] * 3
    assert page.evaluate("document.documentElement.scrollWidth") == 390


def test_views_do_not_import_torch_or_matplotlib():
    script = "import django, sys; django.setup(); import cvplatform.reports.views; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "matplotlib", "scipy.stats"} & set(loaded)
