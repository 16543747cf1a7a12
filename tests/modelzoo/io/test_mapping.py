import json

import pytest
import xlsxwriter

from modelzoo.errors import InputError
from modelzoo.io import ColumnMapping, TableLayout, parse_overrides, read_table

LAYOUT = TableLayout({"id": ["编号"], "output": ["prediction"], "rater": []}, ["output"])
ROWS = [{"id": "c1", "output": "甲"}, {"id": "c2", "output": "乙"}]


@pytest.fixture
def read_mapped(tmp_path):
    def write_and_read(name, content, *overrides):
        (tmp_path / name).write_text(content if isinstance(content, str) else json.dumps(content))
        mapping = ColumnMapping(LAYOUT, parse_overrides(overrides))
        return list(read_table(tmp_path / name, mapping)), mapping

    return write_and_read


@pytest.fixture
def read_sheets(tmp_path):
    def write_and_read(sheets, *overrides):
        with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for index, row in enumerate(rows):
                    sheet.write_row(index, 0, row)
        mapping = ColumnMapping(LAYOUT, parse_overrides(overrides))
        return [row.values for row in read_table(tmp_path / "a.xlsx", mapping)], mapping

    return write_and_read


def test_overrides_replace_aliases_and_the_summary_lists_ignored_columns(read_mapped):
    [row], mapping = read_mapped("a.csv", "编号,prediction,My Answer,seed\n7,旧,新,1\n", "output=my_answer", "id=")
    assert (row.values, row.unmatched_cells) == ({"output": "新"}, {"编号": "7", "prediction": "旧", "seed": "1"})
    assert mapping.summarize() == ["Columns read: output=My Answer.", "Columns ignored: '编号', 'prediction', 'seed'."]
    assert mapping.samples["My Answer"] == ["新"]


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["output"], "has the form FIELD=COLUMN"),
        (["id=a", "id=b"], "mapped to two columns"),
        (["text=a"], "no field 'text' to map. The fields are id, output, rater"),
        (["id=c"], "no column 'c' for id; its columns are 'output', 'b'"),
    ],
)
@pytest.mark.parametrize(("name", "content"), [("a.csv", "output,b\n1,2\n"), ("a.json", [{"output": 1, "b": 2}])])
def test_invalid_override_lists_the_valid_names(read_mapped, name, content, overrides, message):
    with pytest.raises(InputError, match=message):
        read_mapped(name, content, *overrides)


@pytest.mark.parametrize("path", ["body.choices.0.text", "body.choices[0].text"])
def test_json_path_may_be_absent_from_a_row(read_mapped, path):
    rows, _ = read_mapped("a.json", [{"body": None}, {"body": {"choices": [{"text": "甲"}]}}], f"output={path}")
    assert [row.values["output"] for row in rows] == ["", "甲"]


def test_object_is_never_read_as_text(read_mapped):
    with pytest.raises(InputError, match=r"has 'output\.0\.generated'.*--map FIELD=COLUMN"):
        read_mapped("a.json", [{"output": [{"generated": "甲"}]}])


@pytest.mark.parametrize(
    "content",
    [
        {"c1": {"output": "甲"}, "c2": {"output": "乙"}},
        {"0": ROWS[0], "1": ROWS[1]},
        {"version": 1, "result": {"rows": ROWS}},
        {"first": ROWS[:1], "second": ROWS[1:]},
        {"id": ["c1", "c2"], "output": ["甲", "乙"]},
        {"id": {"0": "c1", "1": "c2"}, "output": {"0": "甲", "1": "乙"}},
        {"columns": ["id", "output"], "index": [0, 1], "data": [["c1", "甲"], ["c2", "乙"]]},
    ],
)
def test_tables_within_a_json_object(read_mapped, content):
    assert [row.values for row in read_mapped("a.json", content)[0]] == ROWS


@pytest.mark.parametrize("start", [0, 1])
def test_positional_keys_are_not_ids(read_mapped, start):
    rows, _ = read_mapped("a.json", {start: {"prediction": "甲"}, start + 1: {"prediction": "乙"}})
    assert [row.values for row in rows] == [{"output": "甲"}, {"output": "乙"}]


def test_sheet_with_an_unrecognized_header_stops_the_read_until_it_is_mapped(read_sheets):
    sheets = {"a": [["id", "output"], ["c1", "甲"]], "b": [["id", "答案"], ["c2", "乙"]], "cover": [["说明"]]}
    with pytest.raises(InputError, match=r"sheet b: needs the columns output, but has 'id', '答案'"):
        read_sheets(sheets)
    rows, mapping = read_sheets(sheets, "output=答案")
    assert rows == ROWS
    assert mapping.summarize()[-1].endswith("sheet cover was not read, as it lacks the required columns.")


def test_error_cells_are_kept_and_a_distant_formatted_cell_is_ignored(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["output", *range(3100)])
        sheet.write_formula("A2", "=#REF!", value="#REF!")
        sheet.write_blank("XFD1", None, book.add_format({"bold": True}))
    rows = list(read_table(tmp_path / "a.xlsx", LAYOUT))
    assert (len(rows), rows[0].values) == (3100, {"output": "#REF!"})
