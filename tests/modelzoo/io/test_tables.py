import gzip
import json
import lzma

import pytest
import xlsxwriter

from modelzoo.errors import InputError
from modelzoo.io import TableLayout, limits, read_table

LAYOUT = TableLayout({"item": ["案件"], "the_value": ["分数"], "note": []}, ["item", "the_value"])
ROWS = [{"item": "盗窃，既遂", "the_value": "4"}, {"item": "𠮷", "the_value": "5"}]
CSV = "item,the_value\n盗窃，既遂,4\n𠮷,5\n"
JSONL = '{"item": "盗窃，既遂", "the_value": 4}\n{"item": "𠮷", "the_value": 5.0}\n'


@pytest.fixture
def read_content(tmp_path):
    def write_and_read(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_table(tmp_path / name, LAYOUT))

    return write_and_read


EQUIVALENT_FILES = {
    "plain.csv": CSV,
    "bom.csv": CSV.encode("utf-8-sig"),
    "gb18030.csv": CSV.encode("gb18030"),
    "utf16.csv": CSV.encode("utf-16"),
    "utf16be.csv": ("\ufeff" + CSV).encode("utf-16-be"),
    "excel_unicode.txt": CSV.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "semicolons.csv": "sep=;\n" + CSV.replace(",", ";"),
    "old_mac.csv": CSV.replace("\n", "\r"),
    "titled.csv": "评分表, 2020\n\n" + CSV,
    "empty_rows.csv": CSV.replace("\n", "\n,\n\n"),
    "spaced.csv": ' ITEM , The Value \n "盗窃，既遂", 4\n𠮷 , 5\0',
    "chinese.CSV": CSV.replace("item,the_value", "案件,分数"),
    "joined.csv": "\ufeffitem,the_value\n盗窃，既遂,4\n\ufeffitem,the_value\n𠮷,5\n",
    "pasted.csv": f"```csv\n{CSV}```\n",
    "packed.csv.gz": gzip.compress(CSV.encode("gb18030")),
    "lines.jsonl": JSONL,
    "lines.json": JSONL.encode("utf-16"),
    "pasted.jsonl": f"```json\n{JSONL}```\n",
    "lines.jsonl.xz": lzma.compress(JSONL.encode("utf-8-sig")),
    "list.json": json.dumps(ROWS),
    "indented.jsonl": json.dumps(ROWS, indent=2),
    "wrapped.json": json.dumps({"version": 1, "data": ROWS}, indent=2),
}


@pytest.mark.parametrize("name", EQUIVALENT_FILES)
def test_every_format_gives_the_same_rows(read_content, name):
    assert [row.values for row in read_content(name, EQUIVALENT_FILES[name])] == ROWS


def test_character_split_by_the_sample_boundary_does_not_change_the_encoding(read_content):
    for padding in ("", "x", "xx"):
        for encoding in ("utf-8", "gb18030"):
            rows = read_content("long.csv", f"item,the_value\n{padding}甲,1\n{'盗' * 600_000},2\n".encode(encoding))
            assert rows[1].values["item"] == "盗" * 600_000


def test_rows_have_their_line_numbers(read_content):
    assert [row.line for row in read_content("a.csv", 'title\nitem,the_value\n"a\nb",1\n\nc,2\n')] == [3, 6]
    assert [row.line for row in read_content("a.json", json.dumps(ROWS, indent=1))] == [2, 6]


def test_a_workbook_gives_the_rows_of_every_sheet_that_fits(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        book.add_worksheet("cover").write(0, 0, "说明")
        book.add_worksheet("empty")
        for name, row in zip("ab", ROWS, strict=True):
            sheet = book.add_worksheet(name)
            sheet.write_row(2, 1, ["案件", "分数"])
            sheet.write_row(3, 1, [row["item"], int(row["the_value"])])
    rows = list(read_table(tmp_path / "a.xlsx", LAYOUT))
    assert [row.values for row in rows] == ROWS
    assert rows[1].where.endswith("a.xlsx, sheet b, row 4")


def test_oversized_sheet_is_rejected_before_it_is_loaded(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "item")
        sheet.write("XFD1048576", "x")
    with pytest.raises(InputError, match="XFD1048576"):
        list(read_table(tmp_path / "a.xlsx", LAYOUT))


@pytest.mark.parametrize(("content", "message"), [("\n" * 50, "empty lines"), ("x" * 50, "line 4: over 40 char")])
def test_empty_line_count_and_line_length_are_limited(read_content, monkeypatch, content, message):
    monkeypatch.setattr(limits, "MAX_EMPTY_LINES", 40)
    monkeypatch.setattr(limits, "MAX_LINE_LENGTH", 40)
    with pytest.raises(InputError, match=message):
        read_content("a.csv", CSV + content)


INVALID_FILES = {
    "empty.csv": ("", "is empty"),
    "columns.csv": ("item;score\na;1\n", r"needs the columns item \+ the_value, but has 'item', 'score'"),
    "twice.csv": ("item,the_value,Item\na,1,b\n", "two columns are named 'item'"),
    "unquoted.csv": (CSV + "a,b,3\n", "line 4: has 3 cells under 2 columns"),
    "unclosed.csv": ('item,the_value\n"a,1\nb,2\n', "lines 2 to 3: a quotation mark"),
    "bytes.csv": (CSV.encode() + b"\xff\xff,1\n", "line 4: holds bytes"),
    "surrogate.jsonl": (JSONL + '{"item": "\\ud800", "the_value": 1}', "line 3: holds bytes"),
    "first.jsonl": ('{"item": \n' + JSONL, "line 1: not valid JSON"),
    "key.jsonl": (JSONL + '{"item": "a"}', "line 3: needs the columns"),
    "deep.json": ("[" * 100_000, "nested too deeply"),
    "cut.json": (json.dumps(ROWS)[:-1], "never closed"),
    "cut.csv.gz": (gzip.compress(CSV.encode())[:-9], "damaged or cut short"),
    "text.xlsx": (CSV, "not a workbook"),
}


@pytest.mark.parametrize("name", INVALID_FILES)
def test_invalid_file_gives_a_one_line_error(read_content, name, capfd):
    content, message = INVALID_FILES[name]
    with pytest.raises(InputError, match=message) as error:
        read_content(name, content)
    assert name in str(error.value)
    assert "\n" not in str(error.value)
    assert not capfd.readouterr().err
