"""Ratings as rating tools and spreadsheets export them."""

import csv
import io
import json
from itertools import product

import openpyxl
import pytest

from annotation.studies import results
from annotation.studies.importing.service import import_ratings
from modelzoo.errors import InputError
from tests.ratings import HEADER, make_csv, make_input

pytestmark = pytest.mark.django_db

RATINGS = [
    (f"k{i}", "xy"[s], str(r + 1), (i + 2 * s + r * i) % 5 + 1) for i, s, r in product(range(4), range(2), range(2))
]
EXPECTED = sorted((item, system, rater, "clarity", value) for item, system, rater, value in RATINGS)


def import_file(content, name="r.csv", **options):
    """Return the sorted ratings and the summary text."""
    study, summary = import_ratings(make_input(content, name), "imported", **options)
    return sorted(row[:5] for row in results.rows(study)), "\n".join(summary)


def write_csv(rows):
    writer = csv.DictWriter(output := io.StringIO(), list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return output.getvalue()


def make_workbook(**sheets):
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return workbook


def import_workbook(workbook, **options):
    workbook.save(output := io.BytesIO())
    return import_file(output.getvalue(), "r.xlsx", **options)


@pytest.mark.parametrize(
    "make_answer",
    [
        lambda value: {"Answer.clarity": value},
        lambda value: {"Answer.clarity.label": f"{value} - Some label"},
        lambda value: {f"Answer.clarity.{option}": str(option == value).lower() for option in range(1, 6)},
        lambda value: {"Answer.taskAnswers": json.dumps([{"clarity": value, "remark": "fine"}])},
        lambda value: {"Answer.taskAnswers": json.dumps([{"clarity": {n: n == value for n in range(1, 6)}}])},
    ],
)
def test_mturk_batch_is_read_without_rejected_work(make_answer):
    assignments = [(*rating, "Approved", "") for rating in RATINGS]
    assignments += [("k0", "x", "8", 1, "Rejected", ""), ("k0", "x", "9", 1, "Submitted", "spam")]
    rows = [
        {"HITId": item + system, "Reward": "$0.10", "MaxAssignments": 2, "WorkerId": rater, "AssignmentStatus": status}
        | {"WorkTimeInSeconds": 30 + value, "Input.case_id": item, "Input.model": system, "Input.question": "Clear?"}
        | {"Input.score": 3}
        | make_answer(value)
        | {"Approve": "", "Reject": reason}
        for item, system, rater, value, status, reason in assignments
    ]
    ratings, summary = import_file(write_csv(rows))
    assert ratings == EXPECTED
    assert "rejected or cancelled work: 2." in summary
    assert "'WorkTimeInSeconds'" in summary.partition("Columns ignored")[2]


def test_rejected_rows_of_a_long_table_are_kept_on_request():
    content = make_csv("1,a,R1,c,4,Approved", "1,a,R2,c,1,Rejected", header=HEADER + ",AssignmentStatus")
    assert len(import_file(content, overrides={"status": ""})[0]) == 2
    assert "Imported 1 ratings" in import_ratings(make_input(content), "other").summary[0]


def make_label_studio_rows(make_answer, item_column="case_id"):
    return [
        {"annotation_id": index, "annotator": int(rater), "id": 50 + index // 2, "lead_time": 3.5 + index}
        | {item_column: item, "system": system, "clarity": make_answer(value), "created_at": "2025-01-02T03:04:05Z"}
        for index, (item, system, rater, value) in enumerate(RATINGS)
    ]


@pytest.mark.parametrize("make_answer", [lambda n: [{"rating": n}], lambda n: [{"number": n}], lambda n: f"{n}分"])
@pytest.mark.parametrize("name", ["r.csv", "r.json"])
def test_label_studio_csv_and_minimal_json_are_read(make_answer, name):
    rows = make_label_studio_rows(make_answer)
    encoded = [{key: json.dumps(cell) if isinstance(cell, list) else cell for key, cell in row.items()} for row in rows]
    assert import_file(write_csv(encoded) if name == "r.csv" else json.dumps(rows), name)[0] == EXPECTED


def test_label_studio_task_number_is_not_taken_for_the_case():
    content = write_csv(make_label_studio_rows(str, "doc"))
    with pytest.raises(InputError, match=r"task number.*--map item=COLUMN"):
        import_file(content)
    assert import_file(content, overrides={"item": "doc"})[0] == EXPECTED


@pytest.mark.parametrize("make_user", [int, lambda rater: {"id": int(rater), "email": "someone@example.org"}])
def test_label_studio_full_json_is_read_without_predictions_and_cancelled_annotations(make_user):
    def make_annotation(rater, value, was_cancelled=False):
        result = [
            {"from_name": "why", "type": "textarea", "value": {"text": ["fine"]}},
            {"from_name": "clarity", "type": "rating", "value": {"rating": value}},
        ]
        return {"completed_by": make_user(rater), "result": result[:: value % 2 or -1], "was_cancelled": was_cancelled}

    tasks = [
        {
            "id": index,
            "annotations": [*(make_annotation(*r[2:]) for r in RATINGS if r[:2] == key), make_annotation(7, 1, True)],
            "predictions": [make_annotation(9, 5)],
            "data": {"id": key[0], "system": key[1]},
            "total_annotations": 2,
        }
        for index, key in enumerate(dict.fromkeys(rating[:2] for rating in RATINGS))
    ]
    tasks.append({"id": 99, "annotations": [], "data": {"id": "k9", "system": "x"}})
    ratings, summary = import_file(json.dumps(tasks), "r.json")
    assert ratings == EXPECTED
    assert "cancelled work: 8." in summary


@pytest.mark.parametrize(
    "template", ["{}分", "{} - 较好", "{}（好）", "较好（{}分）", "{} stars", "{}. Good", "{}分：好"]
)
def test_labeled_values_are_numbers_and_skips_are_missing(template):
    rows = [f"{item},{system},{rater},{template.format(value)}" for item, system, rater, value in RATINGS]
    ratings, summary = import_file(make_csv(*rows, "k0,x,3,(跳过)", header="案件编号,系统,评分人,clarity"))
    assert ratings == EXPECTED
    assert "having no value: 1." in summary


@pytest.mark.parametrize("text", ["3-4", "3 or 4", "4-Mar", "3分钟", "4/5", "4-"])
def test_ambiguous_labeled_value_is_rejected(text):
    with pytest.raises(InputError, match="is not a number"):
        import_file(make_csv(f"1,a,R1,c,{text}"))


@pytest.mark.parametrize("row", ["k0,x,平均,3.5", "k0,x,Mean (2 raters),3.5", "k0,x,总分,27", "合计,,,120"])
def test_aggregate_rows_are_left_out(row):
    rows = [",".join(map(str, rating)) for rating in RATINGS]
    ratings, summary = import_file(make_csv(*rows, row, header="item,system,rater,clarity"))
    assert ratings == EXPECTED
    assert "aggregates of other rows: 1" in summary


def test_table_of_one_criterion_names_it_after_the_value_column():
    assert import_file("item,system,rater,score\n1,a,R1,4\n")[0] == [("1", "a", "R1", "score", 4)]


@pytest.mark.parametrize("header", ["score,clarity", "score,rating", "事实,罪名", "clarity,missing"])
def test_every_numeric_column_of_a_wide_table_is_a_criterion(header):
    ratings, _summary = import_file(f"item,system,rater,{header}\n1,a,R1,4,2\n1,a,R2,3,5\n")
    assert {rating[3] for rating in ratings} == set(header.split(","))


def test_second_value_column_of_a_long_table_stops_the_import_until_one_is_chosen():
    content = make_csv("1,a,R1,c,4,2,1", "2,a,R1,c,3,5,2", header=HEADER + ",revised,round")
    with pytest.raises(InputError, match=r"revised may hold ratings too.*--map value=value or --map value=revised"):
        import_file(content)
    ratings, summary = import_file(content, overrides={"value": "revised"})
    assert [rating[4] for rating in ratings] == [2, 5]
    assert "Columns ignored: 'value', 'round'." in summary


@pytest.mark.parametrize("field", HEADER.split(","))
def test_sheet_with_one_unrecognized_header_stops_the_import_until_it_is_mapped(field):
    header = HEADER.split(",")
    renamed = ["其他" if name == field else name for name in header]
    workbook = make_workbook(first=[header, *EXPECTED[:6]], second=[renamed, *EXPECTED[6:]])
    with pytest.raises(InputError, match=f"second.*has no column for {field}.*--map"):
        import_workbook(workbook)
    assert import_workbook(workbook, overrides={field: "其他"})[0] == EXPECTED


@pytest.mark.parametrize(
    ("rows", "column"),
    [
        ([HEADER.split(","), EXPECTED[0], ["k1", "x", "1", "clarity", "#REF!"]], "value"),
        ([HEADER.split(","), EXPECTED[0], ["k1", "#REF!", "1", "clarity", 3]], "system"),
        ([["item", "system", "rater", "a", "b"], [1, "x", 1, 4, None], [2, "x", 1, 3, "#DIV/0!"]], "b"),
    ],
)
def test_formula_error_is_reported_with_its_row_and_column(rows, column):
    with pytest.raises(InputError, match=f"row 3: the cell in the column {column} holds the formula error #"):
        import_workbook(make_workbook(first=rows))


def test_formatted_empty_cell_in_the_last_column_is_ignored():
    workbook = make_workbook(first=[HEADER.split(","), *EXPECTED])
    workbook["first"]["XFD3100"].number_format = "0.00"
    assert import_workbook(workbook)[0] == EXPECTED
