"""Outliers, scales that the user gives, and the statement that a scale was inferred."""

import io

import pytest
from django.core.management import call_command

from annotation.studies.exporting.files import export_ratings
from annotation.studies.exporting.records import RatingRecords
from annotation.studies.importing.service import import_ratings
from annotation.studies.models import Rating, Study
from modelzoo.errors import InputError
from tests.ratings import import_study, make_csv, make_input

pytestmark = pytest.mark.django_db

LIKERT = [1, 2, 3, 3, 4, 4, 4, 5, 5, 5] * 4
SLIDER = [0, 12, 35, 50, 58, 64, 71, 80, 88, 100] * 4


def make_rows(values):
    return [f"{index},a,R1,c,{value}" for index, value in enumerate(values)]


def get_scale(study):
    return study.criteria.values_list("scale", "low", "high", "scale_inferred").get()


@pytest.mark.parametrize(
    ("values", "outlier"),
    [
        *((LIKERT, outlier) for outlier in (44, 11, 9, 6, -1, -3, -99, 99, 999, 345)),
        *((SLIDER, outlier) for outlier in (-1, -99, 150, 880, 999)),
        ([3, 4], -99),
        ([3, 4, 5], 44),
        ([0, 1] * 10, 4),
        ([-2, -1, 0, 1, 2] * 4, -22),
        ([0.1, 0.25, 0.5, 0.9] * 4, 75),
    ],
)
def test_outlier_stops_the_import_with_its_line_and_the_fixes(values, outlier):
    with pytest.raises(InputError, match=rf"line 2: {outlier} \(in 1 of.*--missing={outlier}.*--scale"):
        import_study(*make_rows([outlier, *values]))


@pytest.mark.parametrize(
    "values",
    [
        [5] * 30 + [1],
        [1] * 30 + [5],
        [1, 3, 5] * 5,
        [0, 5, 10] * 5,
        [0, 50, 100] * 5,
        [-1, 1] * 10,
        [-2, -1, 1, 2] * 5,
        [*range(1, 8)] * 3,
        [*range(80, 100), 5],
        [*SLIDER, 99],
    ],
)
def test_skewed_or_sparse_values_are_not_outliers(values):
    assert import_study(*make_rows(values)).criteria.get().scale_inferred


def test_outlier_in_a_wide_table_is_not_taken_for_an_ambiguous_column():
    rows = [f"{index},a,R1,{value},{value if index else -99}" for index, value in enumerate(LIKERT)]
    with pytest.raises(InputError, match=r"line 2: -99 \(in 1 of 40 ratings of d\)"):
        import_study(*rows, header="item,system,rater,c,d")


@pytest.mark.parametrize(
    ("scale", "expected"),
    [("1-5", ("ordinal", 1, 5)), ("0-1,c=-3..4", ("ordinal", -3, 4)), ("0 to 100", ("interval", 0, 100))],
)
def test_given_scale_is_not_inferred(scale, expected):
    assert get_scale(import_study(*make_rows([2, 3, 4]), scale=scale)) == (*expected, False)


@pytest.mark.parametrize(
    ("scale", "message"),
    [("5-1", "is invalid"), ("five", "is invalid"), ("d=1-5", "the criteria are c"), ("1-3", "4 is not on the scale")],
)
def test_invalid_scale_is_rejected(scale, message):
    with pytest.raises(InputError, match=message):
        import_study(*make_rows([2, 3, 4]), scale=scale)


def test_command_accepts_scale_missing_and_map(tmp_path):
    (path := tmp_path / "r.csv").write_text(
        make_csv(*make_rows([2, "-99.0", 4]), header="doc,system,rater,criterion,value")
    )
    options = ["--study", "s", "--scale", "1-5", "--missing", "-99", "--map", "item=doc"]
    call_command("import_ratings", path, *options, stdout=(stdout := io.StringIO()))
    assert get_scale(Study.objects.get()) == ("ordinal", 1, 5, False)
    assert sorted(Rating.objects.values_list("value", flat=True)) == [2, 4]
    assert "inferred" not in stdout.getvalue()


@pytest.mark.parametrize("scale", ["", "1-5"])
def test_inferred_scale_is_stated_on_the_page_in_the_methods_and_after_reimport(staff_client, scale):
    study = import_study(*make_rows([1, 2, 3, 4]), scale=scale)
    for format in ("csv", "jsonl", "xlsx"):
        copy = import_ratings(make_input(export_ratings(RatingRecords(study), format), f"r.{format}"), format).study
        assert get_scale(copy) == get_scale(study)
    for url in (study.get_absolute_url(), f"/reports/studies/{study.pk}/methods/"):
        assert ("inferred from the values" in staff_client.get(url).text) == (not scale)
