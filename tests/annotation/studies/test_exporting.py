import codecs
import csv
import io
import json
import tracemalloc

import openpyxl
import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from annotation.runs.external_scores import import_corpus_scores
from annotation.studies import designing, raters, results
from annotation.studies.exporting.files import WRITERS, export_metrics, export_ratings
from annotation.studies.exporting.records import RatingRecords
from annotation.studies.external_scores import import_study_scores
from annotation.studies.importing.service import import_ratings
from cvplatform.reports.study import StudyReport
from modelzoo.errors import InputError
from modelzoo.io.writers import workbook
from tests.ratings import HEADER, RATERS, import_study, make_csv, make_input, make_rated_study
from tests.studies import RaterClient, make_study

pytestmark = pytest.mark.django_db

SPECIAL_TEXTS = [
    *("=1+1", "+86", "-轻伤", "@A1", "＝1", "'=1", "''-1", "'tis", 'say "no", twice', "a;=1", "一\r\n二\n三"),
    *(
        "<name> & <b>",
        "𠮷",
        "a\x1bb",
        "_x0041_",
        "a|b",
        "a\tb",
        "a\\n",
        "一\n二",
        "100%b",
        "007",
        "1e5",
        "NA",
        "a\u2028b",
    ),
]


def export_bytes(study, format="csv", **options):
    return b"".join(export_ratings(RatingRecords(study, **options), format))


def export_records(study, **options):
    return [json.loads(line) for line in export_bytes(study, "jsonl", **options).splitlines()]


def reimport_study(study, format, **options):
    scores = make_input(export_metrics(study, format), f"scores.{format}") if study.corpus else None
    file = make_input(export_bytes(study, format, **options), f"ratings.{format}")
    return import_ratings(file, f"{study} as {format} {options}", scores=scores).study


def import_special_texts():
    rows = [
        {"item": text, "system": "=a", "rater": "R1", "criterion": "@c", "value": -1.5, "text": text}
        for text in SPECIAL_TEXTS
    ]
    return import_ratings(make_input("\n".join(map(json.dumps, rows)), "special.jsonl"), "special").study


def get_report_records(study):
    """Return the report's records, except the corpus-level scores, which depend on runs and not on ratings."""
    tables = StudyReport(study).get_records()
    tables["about"][0].pop("study")
    return {name: rows for name, rows in tables.items() if name not in ("scores", "score_comparisons")}


def test_export_round_trip_gives_same_report():
    study = make_rated_study()
    keys = study.items.values_list("key", flat=True)
    rows = [f"{key},{name},m,{len(name) * n % 7}" for n, key in enumerate(keys) for name in ("bm25", "rand_all")]
    import_corpus_scores(make_input(make_csv(*rows, header="item,system,metric,value")), study.corpus)
    import_study_scores(make_input(make_csv("bm25,whole,1", "rand_all,whole,2", header="system,metric,value")), study)
    expected, original = get_report_records(study), export_records(study)
    assert all(any(record[column] for record in original) for column in ("same_as", "is_reference", "wrong_spans"))
    assert {"m", "whole", "bleu"} <= {record["metric"] for record in expected["correlations"]}
    assert expected["about"][0]["simulated"]
    assert get_report_records(reimport_study(study, "csv")) == expected
    for format in WRITERS:
        assert export_records(reimport_study(study, format, names=False)) == original
    assert get_report_records(reimport_study(study, "csv", texts=False))["agreement"] == expected["agreement"]


def test_the_export_of_a_study_that_has_not_closed_imports_as_interim():
    study = make_study()
    RaterClient(study).rate_case()
    assert StudyReport(import_ratings(make_input(export_bytes(study)), "early").study).get_metadata()["interim"]
    designing.close_study(study)
    assert not StudyReport(import_ratings(make_input(export_bytes(study)), "final").study).get_metadata()["interim"]


def test_export_contains_included_ratings_under_pseudonyms():
    study = make_rated_study()
    raters.exclude_rater(study.raters.get(name=RATERS[2]), "hasty")
    exported = export_records(study)
    assert sorted(tuple(record.values())[:5] for record in exported) == sorted(row[:5] for row in results.rows(study))
    assert {record["rater"] for record in exported} == {"R1", "R2"}
    assert {record["rater"] for record in export_records(study, names=True)} == set(RATERS[:2])
    text = export_bytes(study).decode()
    assert not any(name in text for name in [*RATERS, *study.items.values_list("case__defendant", flat=True)])
    first, item = exported[0], study.items.get(key=exported[0]["item"])
    assert (first["fact"], first["text"]) == (
        item.fact,
        item.candidates.get(systems=study.systems.get(name=first["system"])).text,
    )


@pytest.mark.parametrize("format", WRITERS)
def test_special_texts_survive_round_trip(format):
    study = import_special_texts()
    assert [record["text"] for record in export_records(study)] == SPECIAL_TEXTS
    assert export_records(reimport_study(study, format)) == export_records(study)


def test_csv_has_one_bom_and_no_formula_and_json_lines_have_no_bom():
    study = import_special_texts()
    data = export_bytes(study)
    assert data.startswith(codecs.BOM_UTF8 + b"item,")
    assert data.count(codecs.BOM_UTF8) == 1
    rows = list(csv.DictReader(io.StringIO(data.decode("utf-8-sig"), newline="")))
    assert [row["text"] for row in rows] == [f"'{text}" for text in SPECIAL_TEXTS[:7]] + SPECIAL_TEXTS[7:]
    assert {(row["system"], row["criterion"], row["value"]) for row in rows} == {("'=a", "'@c", "-1.5")}
    assert export_bytes(study, "jsonl").startswith(b'{"item"')


@pytest.mark.parametrize("large", [False, True])
def test_workbook_preserves_cell_types(large):
    writer = workbook.WorkbookWriter(["a", "b", "c", "d"], large)
    data = b"".join(writer.stream_file([writer.encode_rows([("=1+1", "", -1.5, "中文 <&>")])]))
    header, row = openpyxl.load_workbook(io.BytesIO(data)).active.iter_rows()
    assert [cell.value for cell in header] == ["a", "b", "c", "d"]
    assert [(cell.value, cell.data_type) for cell in row] == [
        ("=1+1", "s"),
        (None, "n"),
        (-1.5, "n"),
        ("中文 <&>", "s"),
    ]


def test_workbook_limits_are_checked_before_streaming(monkeypatch):
    study = import_study(f"1,a,R1,c,4,{'长' * 32_768}", "2,a,R1,c,4,短", header=HEADER + ",fact")
    with pytest.raises(InputError, match="32,767 characters at most"):
        export_ratings(RatingRecords(study), "xlsx")
    monkeypatch.setattr(workbook, "MAX_ROWS", 1)
    with pytest.raises(InputError, match="1 rows at most"):
        export_ratings(RatingRecords(study, texts=False), "xlsx")


def test_fifty_thousand_ratings_stream_without_a_query_for_each_row():
    rows = (
        f"{n // 50},s{n % 10},R{n // 10 % 5},c,{n % 3},{n // 50}{'事实' * 150 * (n % 50 == 0)}" for n in range(50_000)
    )
    study = import_study(*(row if "事" in row else row.rpartition(",")[0] for row in rows), header=HEADER + ",fact")
    tracemalloc.start()
    with CaptureQueriesContext(connection) as queries:
        sizes = [(len(block), block.count(b"\n")) for block in export_ratings(RatingRecords(study))]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert sum(lines for _, lines in sizes) == 50_001
    assert len(queries) < 100
    assert peak < sum(size for size, _ in sizes) / 5
