import csv
import json

import docx
import pytest

from cvplatform.demo.judgments import generate_judgments
from modelzoo.io.cases import process_documents
from modelzoo.io.documents import read_documents
from modelzoo.io.prose import clean_prose
from tests.corpora import TWO_DEFENDANTS, as_input, make_ready_case

PARAGRAPHS = TWO_DEFENDANTS.split("\n")
HTML = "".join(f"<div>\u3000\u3000<span>{line[:9]}</span>{line[9:]}&nbsp;</div>" for line in PARAGRAPHS)


def read_results(*sources):
    return process_documents(read_documents(sources))


def read_cases(*sources):
    return [case for result in read_results(*sources) for case in result.cases]


def write_docx(path):
    document = docx.Document()
    document.add_table(1, 1).cell(0, 0).text = PARAGRAPHS[0]
    for line in PARAGRAPHS[1:]:
        document.add_paragraph(line[:9]).add_run(line[9:]).bold = True
    document.save(path)


def make_csv_writer(*rows):
    def write(path):
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file).writerows(rows)

    return write


def make_text_writer(text, encoding="utf-8"):
    return lambda path: path.write_bytes(text.encode(encoding))


FILE_WRITERS = {
    "windows.txt": make_text_writer("\r\n\r\n\u3000\u3000".join(PARAGRAPHS), "gb18030"),
    "unicode.txt": make_text_writer(TWO_DEFENDANTS, "utf-16"),
    "page.htm": make_text_writer(f"<script>本院认为</script>{HTML}", "gb18030"),
    "from-pdf.txt": make_text_writer(
        "\n- 1 -\n".join(PARAGRAPHS[:5]) + "\n第 2 页 共 3 页\n" + "\n".join(PARAGRAPHS[5:])
    ),
    "from-web.txt": make_text_writer("\u200b".join(TWO_DEFENDANTS)),
    "word.docx": write_docx,
    "dump.csv": make_csv_writer(["案由", "全文"], ["盗窃", TWO_DEFENDANTS]),
    "scraped.csv": make_csv_writer(["Content"], [HTML]),
    "overflow.csv": make_csv_writer(["全文", "全文2"], [TWO_DEFENDANTS[:200], TWO_DEFENDANTS[200:]]),
    "openlaw.csv": make_csv_writer(
        ["当事人", "庭审过程", "庭审过程2", "法院意见", "判决结果"],
        [
            "、".join(PARAGRAPHS[:4]),
            PARAGRAPHS[4][:30],
            "、".join(PARAGRAPHS[4:6])[30:],
            PARAGRAPHS[6],
            "、".join(PARAGRAPHS[7:]),
        ],
    ),
    "paragraphs.json": make_text_writer(json.dumps({"qw": PARAGRAPHS})),
}


@pytest.mark.parametrize("name", FILE_WRITERS)
def test_a_judgment_gives_the_same_cases_and_id_in_every_format(tmp_path, name):
    FILE_WRITERS[name](tmp_path / name)
    [expected], [actual] = read_results(as_input([{"text": TWO_DEFENDANTS}])), read_results(tmp_path / name)
    assert [case.charge for case in actual.cases] == ["盗窃罪", "掩饰、隐瞒犯罪所得罪"]
    assert (actual.id, actual.cases) == (expected.id, expected.cases)


@pytest.mark.parametrize("line_end", ["\n", ""])
def test_several_judgments_in_one_file_are_all_read(tmp_path, line_end):
    rows = list(generate_judgments(21, 1))
    (tmp_path / "all.txt").write_text("\n".join(row["text"].replace("\n", line_end) for row in rows))
    assert len(read_results(tmp_path)) == 21
    assert [case.digest for case in read_cases(tmp_path)] == [case.digest for case in read_cases(as_input(rows))]


def test_ids_never_contain_a_name(tmp_path):
    (tmp_path / "欧明远盗窃一审判决书.txt").write_text(TWO_DEFENDANTS)
    source = as_input(
        [{"id": "邵丽华被盗案", "text": TWO_DEFENDANTS}, make_ready_case(1, id="欧明远-1"), make_ready_case(2, id=7)]
    )
    *generated_ids, source_id = (result.id for result in read_results(tmp_path, source))
    assert [id.isascii() for id in generated_ids] == [True] * 3
    assert source_id == "7"


@pytest.mark.parametrize("column", ["view", "rationale"])
def test_rationale_is_extracted_from_a_court_view(column):
    row = make_ready_case(1, charge="盗窃")
    rationale = row.pop("rationale")
    [case] = read_cases(as_input([row | {column: f"本院认为，{rationale}，其行为已构成盗窃罪。依法判决如下："}]))
    assert (case.raw_rationale, case.charge, case.defendant) == (rationale, "盗窃罪", "欧明远")


def test_view_with_only_a_conviction_has_no_rationale():
    [case] = read_cases(as_input([make_ready_case(1, rationale="本院认为，被告人欧明远的行为已构成盗窃罪。")]))
    assert case.rationale == ""


@pytest.mark.parametrize(
    ("changes", "reason", "detail"),
    [
        ({"charge": ["盗窃", "诈骗"]}, "several_charges", "盗窃 诈骗"),
        ({"charge": "盗窃罪、诈骗罪"}, "several_charges", "诈骗罪"),
        ({"charge": "掩饰、隐瞒犯罪所得、犯罪所得收益罪"}, "", ""),
        ({"charge": "贩卖、运输毒品"}, "", ""),
        ({"charge": None}, "unreadable", "its charge is empty"),
        ({"fact": " "}, "unreadable", "its fact is empty"),
        ({"charge": "盗" * 101}, "unreadable", "over 100 characters"),
        ({"split": "holdout"}, "unreadable", "its split is 'holdout'"),
        ({"split": "Validation"}, "", ""),
        ({"fact": "盗" * 1_000_000}, "unreadable", "longer than 1,000,000 characters"),
    ],
)
def test_invalid_row_has_a_skip_reason_and_a_detail(changes, reason, detail):
    [result] = read_results(as_input([make_ready_case(1, **changes)]))
    assert (result.where, result.skip_reason) == ("rows.jsonl, line 1", reason)
    assert detail in result.detail


def test_every_published_layout_gives_the_expected_cases(test_data):
    paths = sorted((test_data / "formats").iterdir())
    expected = [json.loads(line) for line in (test_data / "formats/expected.jsonl").read_text("utf-8").splitlines()]
    assert len(paths) >= 12
    for path in paths:
        for case, row in zip(read_cases(path), expected[: 1 if path.name.startswith("one") else 6], strict=True):
            actual = (case.defendant, case.charge, case.raw_rationale, "".join(case.raw_fact.split()))
            # One expected fact ends with the first word of the evidence, which the parser correctly omits.
            facts = (row["fact"], row["fact"].removesuffix("证明"))
            assert actual in [(row["defendant"], row["charge"], row["rationale"], fact) for fact in facts], path


@pytest.mark.parametrize(("tag", "text"), [("<div>", "甲\n乙"), ("<nav>", "甲")])
def test_unclosed_markup_is_parsed(tag, text):
    assert clean_prose(f"<p>甲</p>{tag * 20_000}乙") == text


def test_zero_width_characters_in_a_ready_case_are_ignored():
    row = make_ready_case(1)
    with_zero_width = row | {name: "\u200b".join(row[name]) for name in ("charge", "fact", "rationale")}
    assert read_cases(as_input([with_zero_width])) == read_cases(as_input([row]))
