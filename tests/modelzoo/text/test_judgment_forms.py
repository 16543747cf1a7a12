"""Tests of the parser on fast-track judgments, table forms, database labels and names that resemble keywords."""

import pytest

from modelzoo.text.judgments import SkipReason, parse
from tests.modelzoo.text.test_judgments import EVIDENCE, FACT, GROUNDS, HEADER, HOLDING, VERDICT, make_judgment

TABLE_HEADER = "青川县人民法院 刑事判决书（2021）川9999刑初2号 书记员甲\n适用程序速裁程序被告人王大海。"
PLEA = "被告人意见被告人王大海对指控事实没有异议，在开庭审理过程中亦无异议。"
UNDATED_FACT = "被告人王大海于某日夜间翻入果园，摘走被害人周海燕的樱桃，价值4000元。"


def parse_cases(text):
    return [(case.defendant, case.charge, case.fact, case.rationale) for case in parse(text).cases]


@pytest.mark.parametrize(
    "opening",
    ["本院查明经审理查明，", "本院查明经本院审理查明：", "本院查明青川县人民检察院起诉书指控并经本院审理查明："],
)
@pytest.mark.parametrize("indictment", ["", "公诉机关指控，2020年3月，被告人王大海在果园偷摘樱桃若干，后被抓获。"])
def test_database_label_without_a_line_break_precedes_the_findings(indictment, opening):
    text = make_judgment(account=f"{indictment}{opening}{FACT}{EVIDENCE}")
    assert parse_cases(text) == [("王大海", "盗窃罪", FACT, GROUNDS)]


@pytest.mark.parametrize("watermark", ["来自北大法宝", "北大法宝，版权所有", "北大"])
def test_database_watermark_is_removed_from_the_fact(watermark):
    text = make_judgment(account=f"经审理查明，{FACT}{watermark}{FACT}{EVIDENCE}")
    assert parse(text).cases[0].fact == FACT * 2


def test_place_name_that_resembles_a_watermark_is_kept():
    fact = f"{FACT}北大街的摊主收购了樱桃，买家来自北大荒。"
    assert parse(make_judgment(account=f"经审理查明，{fact}{EVIDENCE}")).cases[0].fact == fact


@pytest.mark.parametrize("opinion_label", ["判决理由", "本院意见", "本院意见本院认为，"])
@pytest.mark.parametrize(
    ("account", "fact"),
    [
        (f"公诉机关指控情况起诉书文号青检刑诉〔2021〕2号指控事实{FACT}指控罪名盗窃罪{PLEA}", FACT),
        (f"公诉机关指控情况青检刑诉〔2021〕2号{FACT}{PLEA}", FACT),
        (f"公诉机关指控情况{FACT}{PLEA}", FACT),
        (f"指控内容{FACT}{PLEA}", FACT),
        (f"罪名盗窃罪犯罪事实{FACT}量刑情节坦白。", FACT),
        (f"指控意见公诉机关指控被告人王大海犯盗窃罪。{PLEA}查明事实{UNDATED_FACT}", UNDATED_FACT),
        (f"{PLEA}查明的事实{FACT}", FACT),
    ],
)
def test_table_without_cell_separators_yields_a_case(account, fact, opinion_label):
    text = f"{TABLE_HEADER}{account}{opinion_label}{HOLDING}\n判决结果\n被告人王大海犯盗窃罪，单处罚金二千元。"
    assert parse_cases(text) == [("王大海", "盗窃罪", fact, GROUNDS)]


@pytest.mark.parametrize("account", ["", f"公诉机关指控情况起诉书文号青检刑诉〔2021〕2号{PLEA}"])
def test_header_of_a_table_without_a_fact_is_not_the_fact(account):
    assert parse(f"{TABLE_HEADER}{account}判决理由{HOLDING}\n判决结果\n{VERDICT}").skipped == SkipReason.NO_FACT


@pytest.mark.parametrize("verdict", [VERDICT.replace("被告", "被吿"), VERDICT.replace("判处", "建议判处")])
def test_mistyped_verdict_yields_a_case(verdict):
    assert parse_cases(make_judgment(verdict=verdict)) == [("王大海", "盗窃罪", FACT, GROUNDS)]


@pytest.mark.parametrize("header", [HEADER, ""])
@pytest.mark.parametrize("name", ["赵跃前", "孟中原", "顾绍曾", "高原", "何与安", "林若因"])
def test_name_that_resembles_a_prior_conviction_is_convicted(name, header):
    (case,) = parse(make_judgment(header=header).replace("王大海", name)).cases
    assert (case.defendant, case.charge, case.rationale) == (name, "盗窃罪", GROUNDS.replace("王大海", name))


@pytest.mark.parametrize("name", ["赵跃前", "孟中原", "顾绍曾"])
@pytest.mark.parametrize(
    "verdict",
    [f"一、{VERDICT}二、被告人李小山犯盗窃罪，判处拘役二个月。", "被告人王大海、李小山犯盗窃罪，各判处拘役二个月。"],
)
def test_codefendant_whose_name_resembles_a_prior_conviction_is_kept(name, verdict):
    text = make_judgment(verdict="").replace("王大海", "王大海、李小山").replace("如下：", f"如下：{verdict}")
    cases = parse(text.replace("李小山", name)).cases
    assert [(case.defendant, case.single) for case in cases] == [("王大海", False), (name, False)]


@pytest.mark.parametrize("name", ["王大海", "赵跃前"])
@pytest.mark.parametrize("adverb", ["前", "原", "曾"])
def test_prior_conviction_directly_after_the_name_is_ignored(name, adverb):
    prior = f"被告人王大海{adverb}犯诈骗罪，判处拘役一个月。"
    text = make_judgment(header=prior + HEADER, verdict=VERDICT + prior)
    (case,) = parse(text.replace("王大海", name)).cases
    assert (case.defendant, case.charge, case.single) == (name, "盗窃罪", True)


@pytest.mark.parametrize(
    "sentence",
    [
        "在查清全案事实的基础上，被告人王大海犯盗窃罪具有数额较大的情节",
        "根据本案的事实和情节，被告人王大海犯盗窃罪应予惩处",
        "就刑罚的轻重而言，被告人王大海犯盗窃罪具有自首情节",
    ],
)
def test_introductory_phrase_or_sentencing_is_not_a_rationale(sentence):
    opinion = f"公诉机关指控的罪名成立，量刑建议适当。{sentence}。"
    assert parse_cases(make_judgment(opinion=opinion)) == [("王大海", "盗窃罪", FACT, "")]
    verdict = f"{VERDICT}犯抢夺罪，判处拘役二个月。"
    assert parse(make_judgment(opinion=opinion, verdict=verdict)).skipped == SkipReason.NO_REASONING
