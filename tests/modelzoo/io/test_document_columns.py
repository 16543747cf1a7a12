"""Tests of the layouts of public data sets, on invented text, and of the recognition of columns by content."""

import json

import pytest

from modelzoo.errors import InputError
from modelzoo.io import ColumnMapping
from modelzoo.io.cases import process_documents
from modelzoo.io.document_columns import DOCUMENT_LAYOUT
from modelzoo.io.documents import read_documents
from tests.corpora import as_input

FACT = "2020年5月8日，被告人宋启帆在临溪县一车棚内，窃得被害人的电动车一辆，价值3100元。"
RATIONALE = "被告人宋启帆以非法占有为目的，窃取他人财物，数额较大"
VIEW = f"本院认为，{RATIONALE}，其行为已构成盗窃罪。依照刑法的规定，判决如下："
VERDICT = "被告人宋启帆犯盗窃罪，判处拘役三个月。"
JUDGMENT = f"公诉机关临溪县人民检察院。 被告人宋启帆，男。 经审理查明，{FACT} {VIEW} {VERDICT}"
READY = {"fact": FACT, "charge": "盗窃"}


def read_rows(*rows, **overrides):
    mapping = ColumnMapping(DOCUMENT_LAYOUT, overrides)
    return process_documents(read_documents([as_input(rows)], mapping)), mapping


LAYOUTS = {
    "C3VG": (
        {
            "fact": " ".join(FACT),
            "charge": "盗窃",
            "adc": "本院 认为 ， 被告人 宋启帆 以 非法 占有 为 目的 ， 窃取 他人 财物 ，"
            " 数额 较大 ， 其 行为 已 构成 盗窃罪",
            "sc": ["被告人 到案 后 如实 供述 ， 可以 从轻 处罚"],
            "label": [1],
        },
        ["sc", "label"],
    ),
    "LAIC-2021": (
        {"justice": FACT, "caseCause": "盗窃罪", "opinion": VIEW.removeprefix("本院认为，"), "judge": 3},
        ["judge"],
    ),
    "JuDGE": (
        {"Fact": FACT, "Full Document": JUDGMENT, "Reasoning": VIEW, "Judgment": VERDICT, "Crime Type": ["抢劫罪"]},
        ["Fact", "Reasoning", "Judgment", "Crime Type"],
    ),
    "JuDGE train": ({"text": FACT, "la": [264], "fd": JUDGMENT}, ["text", "la"]),
    "LeCaRDv2": (
        {"pid": 1, "qw": JUDGMENT, "fact": FACT, "reason": VIEW, "result": VERDICT, "charge": ["盗窃罪"]},
        ["pid", "fact", "reason", "result", "charge"],
    ),
    "crawl": ({"s1": "盗窃一案", "qwContent": f"<div>{JUDGMENT.replace(' ', '</div><div>')}</div>"}, ["s1"]),
    "view by content": (READY | {"意见": VIEW, "法院": "某某省临溪县人民法院"}, ["法院"]),
    "view next to a verdict": (READY | {"reason": VIEW, "judgment": VERDICT}, ["judgment"]),
    "view next to an empty rationale": (READY | {"rationale": "", "gold": VIEW}, []),
    "judgment by content": ({"content": FACT, "body": JUDGMENT}, ["content"]),
    "markup": ({"fact": f"<p>{FACT}</p>", "charge": "盗窃", "view": f"<p>{VIEW}</p>"}, []),
    "charge as a path": (READY | {"charge": "刑事>侵犯财产罪>盗窃罪", "view": VIEW}, []),
    "traditional": (
        {
            "事實": "2020年5月8日，被告人宋啟帆在臨溪縣一車棚內，竊得被害人的電動車一輛，價值3100元。",
            "罪名": "盜竊罪",
            "法院觀點": "本院認為，被告人宋啟帆以非法佔有為目的，竊取他人財物，數額較大，其行為已構成盜竊罪。",
        },
        [],
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_layout_gives_the_case_and_lists_its_ignored_columns(name):
    row, ignored = LAYOUTS[name]
    [result], mapping = read_rows(row)
    assert [(case.charge, case.raw_fact, case.raw_rationale) for case in result.cases] == [("盗窃罪", FACT, RATIONALE)]
    assert mapping.ignored_columns == ignored


@pytest.mark.parametrize(
    ("row", "message", "overrides", "rationale"),
    [
        (READY | {"target": RATIONALE}, "'target' may hold it.*--map rationale=", {"rationale": "target"}, RATIONALE),
        (READY | {"target": RATIONALE}, "without rationales with --map rationale=", {"rationale": ""}, ""),
        (READY | {"a": VIEW, "b": VIEW}, "'a', 'b' could each be the view", {"view": "b"}, RATIONALE),
        (READY | {"fact": JUDGMENT}, "holds whole judgments; map it with --map text=fact", {"text": "fact"}, RATIONALE),
    ],
)
def test_ambiguous_column_stops_the_read_until_it_is_mapped(row, message, overrides, rationale):
    with pytest.raises(InputError, match=message):
        read_rows(row)
    assert read_rows(row, **overrides)[0][0].cases[0].raw_rationale == rationale


def test_view_column_that_starts_with_empty_cells_is_recognized():
    results, _ = read_rows(*[READY | {"gold": ""}] * 60, READY | {"gold": VIEW})
    assert results[-1].cases[0].raw_rationale == RATIONALE


def test_split_column_is_recognized_by_its_values():
    results, _ = read_rows(*(READY | {"subset": split} for split in ("train", "valid")))
    assert [result.split for result in results] == ["train", "dev"]


def test_keys_of_several_json_lists_are_their_splits(tmp_path):
    (tmp_path / "a.json").write_text(json.dumps({"train": [READY], "test": [READY]}))
    assert [document.split for document in read_documents([tmp_path / "a.json"])] == ["train", "test"]


def test_view_of_a_selective_charge_is_cut_and_another_charges_view_is_flagged():
    view = "本院认为，被告人宋启帆向他人出售毒品，其行为已构成贩卖毒品罪。判决如下："
    results, _ = read_rows(READY | {"charge": "走私、贩卖、运输、制造毒品罪", "view": view}, READY | {"view": view})
    actual = [(result.cases[0].raw_rationale, result.has_uncut_view) for result in results]
    assert actual == [("被告人宋启帆向他人出售毒品", False), ("", True)]


def test_traditional_name_in_simplified_text_is_kept():
    fact = FACT.replace("被害人", "被害人陳國發")
    assert read_rows(READY | {"fact": fact})[0][0].cases[0].raw_fact == fact


def test_error_cell_is_not_a_rationale():
    [result], _ = read_rows(READY | {"rationale": "#REF!"})
    assert result.detail == "its rationale is the spreadsheet error #REF!"


@pytest.mark.parametrize(
    ("column", "id", "is_kept"),
    [
        ("案号", "88", False),
        ("id", "（2020）临0101刑初7号", False),
        ("编号", "2014临刑初字第7", False),
        ("CaseId", "0a1b2c3d-0000-4000-8000-0a1b2c3d4e5f", False),
        ("id", "0a1b2c3d-0000-4000-8000-0a1b2c3d4e5f", True),
        ("ajId", "lecard-0a1b2c3d4e", True),
        ("id", "c1", True),
    ],
)
def test_public_id_is_replaced_by_a_digest_that_depends_on_the_text(column, id, is_kept):
    row = READY | {column: id}
    results, mapping = read_rows(row, row, row | {"fact": FACT + "后被抓获。"})
    first, again, other = (result.id for result in results)
    assert (first == again, first == id, first == other, not mapping.notes) == (True, is_kept, is_kept, is_kept)


@pytest.mark.parametrize(
    ("column", "cells"),
    [
        ("sentence", ["判处有期徒刑八个月，缓刑一年", VERDICT]),
        ("notes", ["这一条已经由两位同学核对", "这一条还需要再次人工核对"]),
        ("备注", ["这一条已经由两位同学核对"]),
        ("origin", ["由课题组在秋季学期手工整理"] * 2),
    ],
)
def test_column_that_cannot_hold_the_rationale_is_ignored(column, cells):
    results, mapping = read_rows(*(READY | {column: cell} for cell in cells))
    assert ([result.cases[0].raw_fact for result in results], mapping.ignored_columns) == (
        [FACT] * len(cells),
        [column],
    )


def test_text_next_to_a_charge_and_a_rationale_is_the_fact():
    [result], mapping = read_rows({"text": FACT, "charge": "盗窃", "rationale": RATIONALE})
    assert (result.cases[0].raw_fact, result.cases[0].raw_rationale) == (FACT, RATIONALE)
    assert (mapping.used_columns["fact"], "text" in mapping.used_columns) == (["text"], False)


def test_judgments_in_the_fact_column_stop_the_read_despite_a_rationale_column():
    row = READY | {"fact": JUDGMENT, "rationale": RATIONALE}
    with pytest.raises(InputError, match="holds whole judgments"):
        read_rows(row)
    assert read_rows(row, text="fact")[0][0].cases[0].raw_fact == FACT
