import gzip
from itertools import product

import pytest
from django.db import connection

from annotation import batched_writes
from annotation.studies import results, rubrics
from annotation.studies.importing import writer
from annotation.studies.importing.service import import_ratings
from annotation.studies.models import Candidate, Note, Rating, Study
from modelzoo.errors import InputError
from modelzoo.io import cells
from modelzoo.monitor import Monitor
from tests.ratings import HEADER, import_study, make_csv, make_input

pytestmark = pytest.mark.django_db

ROWS = ["案1,甲系统,R1,流畅,4", "案1,乙系统,R1,流畅,2.5", "案2,甲系统,R2,流畅,-1"]
EXPECTED = [
    ("案1", "甲系统", "R1", "流畅", 4),
    ("案1", "乙系统", "R1", "流畅", 2.5),
    ("案2", "甲系统", "R2", "流畅", -1),
]


def get_rating_rows(study):
    return [row[:5] for row in results.rows(study)]


def import_values(*values, separator=",", **options):
    rows = [separator.join([str(n), "a", "R1", "c", value]) for n, value in enumerate(values)]
    return import_study(*rows, header=HEADER.replace(",", separator), **options)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "gb18030"])
def test_a_file_gives_the_same_ratings_in_any_encoding_and_with_or_without_a_bom(encoding):
    study = import_ratings(make_input(make_csv(*ROWS).encode(encoding)), "elsewhere").study
    assert get_rating_rows(study) == EXPECTED
    assert (study.imported, study.state, study.simulated) == (True, "closed", False)


def test_title_row_column_aliases_and_compression_are_accepted():
    content = make_csv("案件,系统,评分员,评分项,分数", *ROWS, "", header="评分表")
    assert (
        get_rating_rows(import_ratings(make_input(gzip.compress(content.encode()), "r.csv.gz"), "packed").study)
        == EXPECTED
    )


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["3,5", "1,234"], [3.5, 1.234]),
        (["1,250.5", "1.234", "2,000,000"], [1250.5, 1.234, 2e6]),
        (["1.250,5", "1\xa0250,25", "0,125"], [1250.5, 1250.25, 0.125]),
        (["４", "−2", "+1", "1e1", ".5"], [4, -2, 1, 10, 0.5]),
        (["是", "否", "Yes", "FALSE"], [1, 0, 1, 0]),
        (["50%", "0.25"], [0.5, 0.25]),
        (["3", "", "NA", "n/a", "NaN", "0"], [3, 0]),
    ],
)
def test_number_and_boolean_formats_are_parsed(texts, expected):
    assert [row[4] for row in get_rating_rows(import_values(*texts, separator=";"))] == expected


@pytest.mark.parametrize(
    ("values", "scale"),
    [
        ("0 1", ("binary", 0, 1)),
        ("3 5", ("ordinal", 1, 5)),
        ("-2 0 2", ("ordinal", -2, 2)),
        ("0 10", ("ordinal", 0, 10)),
        ("20 90", ("interval", 0, 100)),
        ("0.2 0.9", ("interval", 0, 1)),
        ("-1.5 90", ("interval", -1.5, 90)),
        ("1 4.5", ("interval", 1, 4.5)),
    ],
)
def test_scales_are_inferred(values, scale):
    assert import_values(*values.split()).criteria.values_list("scale", "low", "high").get() == scale


def test_rubric_defines_scales_and_rejects_other_values():
    paper = rubrics.read_preset("paper")
    criterion = import_study("1,a,R1,fluency,1", rubric=paper).criteria.get()
    assert (criterion.scale, criterion.high, criterion.titles["zh"]) == ("ordinal", 5, "流畅度")
    with pytest.raises(InputError, match=r"line 3: 6 is not on the scale of fluency \(ordinal, 1 to 5\)"):
        import_study("1,a,R1,fluency,1", "2,a,R1,fluency,6", rubric=paper, name="b")
    with pytest.raises(InputError, match="no criterion 'style'; it has fluency, accuracy, adoptable"):
        import_study("1,a,R1,style,1", rubric=paper, name="c")


@pytest.mark.parametrize(
    ("rows", "header", "message"),
    [
        (["1,a,R1,c,4", "1,a,R1,c,4"], HEADER, "line 3: a repeated rating: R1 has already rated the c of a on item 1"),
        (["1,a,R1,c,good"], HEADER, "line 2: the value 'good' is not a number"),
        (["1,a,R1,c,inf"], HEADER, "is not a number"),
        (["1,a,R1,c,1e999"], HEADER, "is beyond"),
        (['1,a,R1,c,"1,234"'], HEADER, "could be 1.234 or 1234"),
        (['1,a,R1,c,"2,5"', "2,a,R1,c,1.234"], HEADER, "line 3: the value 1.234 could be 1.234 or 1234"),
        (["1,a,R1,c,4", "2,a,R1,c.,4"], HEADER, "is the criterion 'c.' the same as 'c'"),
        (["1,a,R1,c,4", ",a,R2,c,4"], HEADER, "line 3: the item is empty"),
        (["1,BM25,R1,c,4", "2,bm25,R1,c,4"], HEADER, "is the system 'bm25' the same as 'BM25'"),
        ([f"1,a,{'r' * 101},c,4"], HEADER, "longer than 100 characters"),
        (["1,a,R1,c,"], HEADER, "holds no ratings"),
        (["1,a,4"], "item,system,fluency", r"needs the columns item \+ system \+ rater \+ criterion \+ value"),
        (["1,a,R1,4", "2,a,R1,good", "3,a,R1,2"], "item,system,rater,c", "line 3: the value 'good' is not a number"),
        (["1,a,R1,good", "2,a,R1,4", "3,a,R1,2"], "item,system,rater,c", "line 2: the value 'good' is not a number"),
        (["1,a,R1,4,5"], "item,system,rater,c,c", "two columns are named 'c'"),
        (["1,a,R1,good"], "item,system,rater,c", "no column holds numbers"),
        (["1,a,R1,c,4,甲", "1,a,R2,c,4,乙"], HEADER + ",text", "line 3: the text of a on item 1 differs"),
        (["1,a,R1,c,4,likert"], HEADER + ",scale_type", "none of ordinal, binary, interval"),
        (["1,a,R1,c,4,binary"], HEADER + ",scale_type", "4 is not on the scale"),
        (["1,a,R1,c,4,7-3 invented"], HEADER + ",wrong_spans", "wrong_spans should look like"),
    ],
)
def test_invalid_file_is_rejected_and_nothing_is_stored(rows, header, message):
    with pytest.raises(InputError, match=message):
        import_study(*rows, header=header)
    assert not Study.objects.exists()


def test_invalid_scores_file_prevents_rating_import():
    with pytest.raises(InputError, match="not a number"):
        import_study(*ROWS, scores=make_input("system,metric,value\n甲系统,m,high\n"))
    assert not Study.objects.exists()


def test_import_commits_in_batches_stays_hidden_and_cleans_up_on_interrupt(transactional_db, monkeypatch):
    monkeypatch.setattr(writer, "RATING_BATCH_SIZE", 1)
    monkeypatch.setattr(batched_writes, "TRANSACTION_SECONDS", 0)
    observations = []

    class InterruptingMonitor(Monitor):
        def progress(self, stage, done, total):
            if stage == "storing":
                observations.append(
                    (connection.in_atomic_block, Rating.objects.count(), get_rating_rows(Study.objects.get()))
                )
            if len(observations) == 2:
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        import_study(*ROWS, monitor=InterruptingMonitor())
    assert observations == [(False, 2, []), (False, 3, [])]
    assert not Study.objects.exists()


def test_unfinished_import_is_replaced():
    Study.objects.filter(pk=import_study("1,a,R1,c,4").pk).update(state="draft")
    assert get_rating_rows(import_study(*ROWS)) == EXPECTED
    assert Rating.objects.count() == 3


def test_duplicate_study_name_is_rejected():
    import_study(*ROWS)
    with pytest.raises(InputError, match="There is a study “elsewhere” already"):
        import_study(*ROWS, name=" elsewhere ")


def test_too_many_rows_are_rejected(monkeypatch):
    monkeypatch.setattr(cells, "MAX_ROWS", 2)
    with pytest.raises(InputError, match="more than 2 rows"):
        import_study(*ROWS)


def test_summary_reports_skipped_rows():
    summary = import_ratings(make_input(make_csv(*ROWS, "案2,乙系统,R2,流畅,NA")), "elsewhere").summary
    assert summary == [
        "Imported 3 ratings (items: 2, systems: 2, raters: 2).",
        "Criteria: 流畅 (interval, -1 to 4).",
        "Scales inferred from the values, which may not reach the ends of the real scale: 流畅. "
        "Give a scale with --scale LOW-HIGH.",
        "Columns read: item=item, system=system, rater=rater, criterion=criterion, value=value.",
        "Rows left out for having no value: 1.",
    ]


def test_rater_names_are_unicode_normalized():
    assert import_study("1,a,Ren\u00e9,c,4", "2,a,Rene\u0301,c,4").raters.count() == 1


def test_real_names_get_pseudonyms_and_existing_pseudonyms_are_kept():
    study = import_study(*(f"1,a,{name},c,3" for name in ["欧阳青", "R1", "ann2", "2021010123", "oyq3"]))
    assert dict(study.raters.values_list("name", "pseudonym")) == {
        **{"R1": "R1", "ann2": "ann2"},
        **{"欧阳青": "R2", "2021010123": "R3", "oyq3": "R4"},
    }


def test_systems_share_a_text_only_if_it_was_rated_once_for_all():
    rows = ["1,a,R1,c,4,同", "1,b,R1,c,4,同", "1,c,R1,c,3,同", "1,d,R1,c,4,异", "1,e,R1,c,4,", "1,f,R1,c,4,"]
    study = import_study(*rows, header=HEADER + ",text")
    groups = [
        "".join(system.name for system in candidate.systems.all()) for candidate in Candidate.objects.order_by("pk")
    ]
    assert groups == ["ab", "c", "d", "e", "f"]
    assert [row[4] for row in get_rating_rows(study)] == [4, 4, 3, 4, 4, 4]


def test_a_system_that_always_writes_the_reference_is_the_reference():
    rows = ["1,court,R1,c,5,甲,甲", "2,court,R1,c,5,乙,乙", "1,a,R1,c,5,甲,甲", "2,a,R1,c,2,丙,乙"]
    study = import_study(*rows, header=HEADER + ",text,reference")
    assert dict(study.systems.values_list("name", "reference")) == {"court": True, "a": False}


def test_comments_on_different_criteria_are_all_kept():
    import_study("1,a,R1,c,4,not too long", "1,a,R1,d,4,too long", "1,a,R1,e,4,too long", header=HEADER + ",comment")
    assert Note.objects.get().comment == "not too long\ntoo long"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("r.csv", ",item,system,rater,流畅,ok,why\n0,1,a,R1,4,是,good\n1,1,a,R2,2.5,,3\n2,2,a,R1,NA,否,poor\n"),
        ("r.csv", "item;system;criterion;R1;R2\n1;a;流畅;4;2,5\n1;a;ok;1;\n2;a;ok;0;\n"),
        (
            "r.jsonl",
            '{"item": 1, "system": "a", "rater": "R1", "流畅": 4, "ok": true}\n'
            '{"item": 1, "system": "a", "rater": "R2", "流畅": 2.5, "ok": null}\n'
            '{"item": 2, "system": "a", "rater": "R1", "ok": false}\n',
        ),
    ],
)
def test_a_column_for_each_criterion_or_rater_gives_the_same_ratings(name, content):
    study, summary = import_ratings(make_input(content, name), "wide")
    assert sorted(get_rating_rows(study)) == [
        ("1", "a", "R1", "ok", 1),
        ("1", "a", "R1", "流畅", 4),
        ("1", "a", "R2", "流畅", 2.5),
        ("2", "a", "R1", "ok", 0),
    ]
    assert ("Columns ignored: 'why'." in summary) == ("why" in content)


def make_wide_file(header, cell):
    """Return a table for three raters and two systems, with two criteria and the extra numeric column `header`."""
    combinations = product(range(6), range(2), range(3))
    rows = [f"{i},s{s},R{r},{(i + s * r) % 5 + 1},{(i + s + r) % 2},{cell(i, s, r)}" for i, s, r in combinations]
    return make_input(make_csv(*rows, header=f"item,system,rater,fluency,adoptable,{header}"))


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        ("WorkTime_s", lambda item, system, rater: 3 + (item + system * rater) % 7),
        ("round", lambda item, system, rater: 1),
        ("总分", lambda item, system, rater: (item + system * rater) % 5 + 1),
        ("clicks", lambda item, system, rater: 20 + item + system * rater),
        ("seniority", lambda item, system, rater: rater + 1),
        ("difficulty", lambda item, system, rater: item % 3),
        ("similarity", lambda item, system, rater: 0.11 * item + 0.2 * system),
        ("sitting", lambda item, system, rater: (item + rater) % 3),
    ],
)
def test_ambiguous_column_is_imported_only_if_selected(header, cell):
    with pytest.raises(InputError, match=f": {header} may not hold ratings.* fluency, adoptable, {header}"):
        import_ratings(make_wide_file(header, cell), "wide")
    study, summary = import_ratings(make_wide_file(header, cell), "wide", columns=["fluency", "adoptable"])
    assert [criterion.name for criterion in study.criteria.all()] == ["fluency", "adoptable"]
    assert f"Columns ignored: {header!r}." in summary
    assert import_ratings(make_wide_file(header, cell), "other", columns=[header]).study.criteria.get().name == header


def test_unambiguous_column_is_imported_and_invalid_selection_is_rejected():
    file = make_wide_file("accuracy", lambda item, system, rater: (item * system + rater) % 5 + 1)
    assert import_ratings(file, "wide").study.criteria.count() == 3
    with pytest.raises(InputError, match="no column of numbers named fluent; it has fluency, adoptable, accuracy"):
        import_ratings(file, "other", columns=["fluent"])
    with pytest.raises(InputError, match="no columns to choose"):
        import_study(*ROWS, columns=["流畅"])
