"""Imported studies whose design is not the paper's."""

import re
from itertools import product
from urllib.parse import parse_qsl, urlsplit

import pytest
from bs4 import BeautifulSoup
from django.urls import reverse

from cvplatform.reports.contents import build_document
from cvplatform.reports.study import StudyReport
from tests.ratings import HEADER, import_study, make_csv, make_input

pytestmark = pytest.mark.django_db

SCORES_HEADER = "item,system,metric,value"
CASE_SYSTEM_PAIRS = list(product(range(12), range(3)))


def build_summary(study):
    return build_document(StudyReport(study), ["summary"]).sections[0].blocks


def follow_first_table_link(client, study, section):
    page = BeautifulSoup(client.get(reverse("reports:study", args=[study.pk]) + section).content, "lxml")
    return BeautifulSoup(client.get(page.select_one(".numbers a")["href"]).content, "lxml")


def test_finding_reports_systems_without_shared_cases_as_untested():
    finding = build_summary(
        import_study(*(f"{case}{s},s{s},R1,c,{1 + s + case % 2}" for case, s in CASE_SYSTEM_PAIRS))
    )[0].text
    assert "s2 shares too few cases with s1 and s0 for a paired test." in finding
    assert "chance" not in finding


def test_finding_reports_disjoint_raters():
    finding = build_summary(
        import_study(*(f"{case},s{s},R{min(s, 1)},c,{1 + s + case % 2}" for case, s in CASE_SYSTEM_PAIRS))
    )[0].text
    assert "No rater of s2 also rated s0, so that difference may be one between raters." in finding


def test_narrow_scale_gets_more_decimal_places():
    assert "a gets 0.0125" in build_summary(import_study("1,a,R1,c,0.005", "2,a,R1,c,0.02"))[0].text


def test_constant_metric_does_not_hide_other_regressions():
    scores = make_csv(*(f"s{s},1,{s}" for s in range(3)), header="system,constant,varied")
    study = import_study(*(f"{case},s{s},R1,c,{1 + s}" for case, s in CASE_SYSTEM_PAIRS), scores=make_input(scores))
    assert "varied and “c” correlate at r = 1.00" in build_summary(study)[-2].text


def test_reference_is_excluded_from_external_metric_correlations():
    scores = make_input(make_csv(*(f",s{s},m,{s}" for s in range(3)), header=SCORES_HEADER))
    study = import_study(
        *(f"1,s{s},R1,c,3,{int(s == 2)}" for s in range(3)), header=HEADER + ",is_reference", scores=scores
    )
    assert [point["system"] for point in StudyReport(study).list_system_points("c")] == ["s0", "s1"]


def test_agreement_links_to_cases_sorted_by_disagreement(staff_client):
    values = {"close": (3, 4, 3), "far": (1, 1, 5), "same": (2, 2, 2), "alone": (1,)}
    study = import_study(*(f"{case},a,R{n},c,{value}" for case in values for n, value in enumerate(values[case])))
    page = follow_first_table_link(staff_client, study, "agreement/")
    assert [key.text for key in page.select(".example h2 small")] == ["far", "close", "same"]
    pair = BeautifulSoup(staff_client.get(StudyReport(study).get_cases_url(raters="R0|R1")).content, "lxml")
    assert [key.text for key in pair.select(".example h2 small")] == ["close", "far", "same"]


def test_planning_and_leave_one_out_links_apply_their_filters(staff_client):
    scores = make_input(
        make_csv(*(f"{case},s{s},m,{s * s + case}" for case in range(6) for s in range(4)), header=SCORES_HEADER)
    )
    ratings = (f"{c},s{s},R{r},c,{s + c * r * s % 3}" for c, s, r in product(range(6), range(4), range(3)))
    study = import_study(*ratings, scores=scores)

    def get_first_example(section, link):
        page = BeautifulSoup(staff_client.get(StudyReport(study).url + section).content, "lxml")
        url = page.select_one(f".numbers a[href*={link}]")["href"]
        return dict(parse_qsl(urlsplit(url).query)), BeautifulSoup(staff_client.get(url).content, "lxml").article

    query, example = get_first_example("planning/", "versus")
    assert [label.text.split()[0] for label in example.select(".highlighted")] == [query["system"], query["versus"]]
    query, example = get_first_example("ratings/", "without_rater")
    assert set(re.findall(r"R\d", example.text)) == {"R0", "R1", "R2"} - {query["without_rater"]}
    query, example = get_first_example("metrics/", "without_system")
    assert set(re.findall(r"s\d", example.text)) == {"s0", "s1", "s2", "s3"} - {query["without_system"]}


def test_correlation_links_to_cases_sorted_by_residual(staff_client):
    scores = make_input(make_csv(*(f"{case},a,m,{-case}" for case in range(8)), header=SCORES_HEADER))
    study = import_study(*(f"{case},a,R1,c,{9 if case == 3 else case}" for case in range(9)), scores=scores)
    page = follow_first_table_link(staff_client, study, "metrics/")
    assert len(page.select(".example")) == 8
    assert page.select_one(".highlighted small").get_text(" ").split() == ["9.00", "·", "R1:", "9", "m", "-3"]
