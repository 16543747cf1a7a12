"""Rejected work, aggregate raters and systems, missing-value codes and timestamps in ratings files."""

from statistics import fmean

import pytest

from annotation.studies.importing.service import import_ratings
from annotation.studies.models import Rating
from modelzoo.errors import InputError
from tests.ratings import make_csv, make_input

pytestmark = pytest.mark.django_db

HEADER = "item,system,rater,criterion,value"
VALUES = [(1, 2, 4), (3, 5, 5), (2, 2, 3), (4, 3, 4), (5, 1, 2), (2, 4, 4)]


def import_rows(rows, header=HEADER, **options):
    study, summary = import_ratings(make_input(make_csv(*rows, header=header), "r.csv"), "s", **options)
    return study, " ".join(summary)


def make_rows(field, name, function):
    """Return rows for three raters or systems, and for a fourth whose values are `function` of theirs."""
    template = "{},a,{},c,{:.3g}" if field == "rater" else "{},{},R1,c,{:.3g}"
    return [
        template.format(index, label, value)
        for index, values in enumerate(VALUES)
        for label, value in zip(["x", "y", "z", name], [*values, function(values)], strict=True)
    ]


@pytest.mark.parametrize(
    ("column", "accepted", "rejected"),
    [
        ("审核状态", "审核通过", "审核不通过"),
        ("Status", "Accept", "Reject"),
        ("approved", "TRUE", "FALSE"),
        ("rejected", "0", "1"),
        ("是否有效", "是", "否"),
        ("status,审核结果", "done,合格", "done,不合格"),
    ],
)
@pytest.mark.parametrize(("header", "prefix"), [(HEADER, "c,"), ("item,system,rater,c", "")])
def test_rejected_work_is_skipped_and_counted(header, prefix, column, accepted, rejected):
    _, summary = import_rows([f"1,a,R1,{prefix}4,{accepted}", f"1,a,R2,{prefix}1,{rejected}"], f"{header},{column}")
    assert Rating.objects.get().value == 4
    assert "rejected or cancelled work: 1." in summary


def test_valid_is_a_criterion_in_a_wide_table():
    study, _ = import_rows(["1,a,R1,4,1", "1,a,R2,3,0"], "item,system,rater,c,valid")
    assert study.criteria.count() == 2


def test_unknown_status_stops_the_import_until_the_column_is_ignored():
    with pytest.raises(InputError, match=r"line 2: 'on hold' in the column Status.*--map status="):
        import_rows(["1,a,R1,c,4,on hold"], HEADER + ",Status")
    import_rows(["1,a,R1,c,4,on hold"], HEADER + ",Status", overrides={"status": ""})


@pytest.mark.parametrize(
    ("field", "name", "function"),
    [
        *(("rater", name, fmean) for name in ("三人平均", "Mean of raters", "AVG_ALL", "综合", "overall", "consensus")),
        ("rater", "majority", min),
        ("rater", "max", max),
        ("system", "平均", fmean),
        ("system", "mean_abc", fmean),
    ],
)
def test_aggregate_is_skipped_and_counted(field, name, function):
    study, summary = import_rows(make_rows(field, name, function))
    assert (Rating.objects.count(), study.criteria.get().scale) == (18, "ordinal")
    assert f"{field}s: 3" in summary
    assert f"aggregates of other rows: 6 ({name})" in summary


@pytest.mark.parametrize(("field", "name"), [("rater", "Max"), ("system", "mean_pool"), ("system", "majority")])
def test_name_with_an_aggregate_word_is_kept_if_its_values_are_independent(field, name):
    import_rows(make_rows(field, name, lambda values: 6 - values[0]))
    assert Rating.objects.count() == 24


def test_only_rater_with_fractional_values_stops_the_import_until_a_scale_is_given():
    rows = make_rows("rater", "panel", fmean)
    with pytest.raises(InputError, match=r"line 5: only the rater 'panel' has fractional values.*--scale"):
        import_rows(rows)
    import_rows(rows, scale="1-5")


@pytest.mark.parametrize(
    "values", [[0, *[3, 4, 5] * 20], [0, 0, *[2, 3, 4, 5] * 8], [-1, *[4, 5] * 8], [0, *range(70, 95)]]
)
def test_rare_low_value_below_a_gap_stops_the_import(values):
    with pytest.raises(InputError, match=rf"--missing={values[0]}\..*--scale"):
        import_rows([f"{index},a,R1,c,{value}" for index, value in enumerate(values)])


def test_timestamp_in_a_wide_table_is_ignored_and_listed():
    _, summary = import_rows(["1,a,R1,4,1712000000", "2,a,R1,3,1712000090"], "item,system,rater,c,timestamp")
    assert "Columns ignored: 'timestamp'." in summary
