import pytest
from hypothesis import given
from hypothesis import strategies as st

from modelzoo.evidence.analysis import FactAnalysis
from modelzoo.evidence.checker import check_rationale
from modelzoo.evidence.quantities import Unit
from modelzoo.text.details import DetailKind


@pytest.mark.parametrize(
    ("fact", "unit", "total"),
    [
        ("被告人收受甲某人民币3.5万元。", Unit.YUAN, 35_000),
        ("被告人收受甲某人民币二十五万元。", Unit.YUAN, 250_000),
        ("被告人收受甲某30万。", Unit.YUAN, 300_000),
        ("被告人骗取人民币1，234，567．50元。", Unit.YUAN, 1_234_567.5),
        ("被告人骗取人民币１２０００余元。", Unit.YUAN, 12_000),
        ("被告人收受甲某人民币10万元、2万美元。", Unit.YUAN, 230_000),
        ("被告人收受甲某1万美元（折合人民币68000元）。", Unit.YUAN, 68_000),
        ("1、被告人收受甲某8万元。2、被告人收受乙某8万元。3、被告人收受丙某9万元。", Unit.YUAN, 250_000),
        ("被告人收受财物共计30万元。具体如下：1、收受甲某10万元。2、收受乙某15万元。", Unit.YUAN, 300_000),
        ("一、被告人收受甲某共计5万元：收受2万元，又收受3万元。二、被告人收受乙某4万元。", Unit.YUAN, 90_000),
        ("被告人骗取被害人甲4万元，骗取被害人乙6万元。", Unit.YUAN, 100_000),
        ("被告人窃得手机（价值2000元）和现金500元。案发后赔偿被害人9000元。", Unit.YUAN, 2500),
        ("公司注册资本500万元。被告人侵占货款8万元，后退还7万元。", Unit.YUAN, 80_000),
        ("被告人收受甲某人民币 25 万元。", Unit.YUAN, 250_000),
        ("被告人收受甲某人民币贰拾伍万元。", Unit.YUAN, 250_000),
        ("被告人收受甲某100万日元和人民币5万元。", Unit.YUAN, 110_000),
        ("被告人收受甲某5万元；收受乙某5万元；收受丙某2万元。", Unit.YUAN, 120_000),
        ("被告人于2015年收受甲某1万元，2016年收受甲某1万元，后将现金1万元存入银行。", Unit.YUAN, 20_000),
        ("被告人收受贿赂共计人民币37万元、港币20万元。具体如下：1、收受甲某30万元。", Unit.YUAN, 540_000),
        ("被告人帮助甲某承揽了价值800万元的工程，收受甲某所送现金10万元。", Unit.YUAN, 100_000),
        ("被告人为感谢甲某拨付工程款500万元，送给甲某现金10万元。", Unit.YUAN, 100_000),
        ("甲某承诺给被告人好处费50万元。2015年5月，甲某送给被告人现金20万元。", Unit.YUAN, 200_000),
        ("被告人收受甲某现金10万元。2019年5月，被告人上缴受贿款12万元。", Unit.YUAN, 100_000),
        ("被告人抢得一只价值8000元的手镯。案发后赔偿被害人经济损失9000元。", Unit.YUAN, 8000),
        ("被告人骗取被害人甲17万元，立案前退还10万元，尚有7万元未退还。", Unit.YUAN, 70_000),
        ("2018年，被告人收受甲某8万元。2019年，被告人收受乙某2万元、价值6万元的金条。", Unit.YUAN, 160_000),
        ("2017年，被告人收受甲某5万元。2018年，收受乙某2万元。2019年，收受丙某3万元。", Unit.YUAN, 100_000),
        ("被告人先后六次收受甲某所送现金，每次5万元。", Unit.YUAN, 300_000),
        ("被告人先后三次收受甲某现金，每次2万元，共计6万元。", Unit.YUAN, 60_000),
        ("甲某求购5克。被告人贩卖冰毒净重4.2克，另从其身上查获0.3克。", Unit.GRAMS, 4.5),
        ("被告人运输海洛因1.2千克。", Unit.GRAMS, 1200),
        ("被告人占用林地2公顷。", Unit.MU, 30),
    ],
)
def test_amounts_and_weights_are_summed(fact, unit, total):
    assert FactAnalysis.from_fact(fact).totals[unit].value == total


@pytest.mark.parametrize(
    ("fact", "kind", "values"),
    [
        ("被告人致甲某当场死亡，乙某经抢救无效死亡。经鉴定，甲某系颅脑损伤死亡。", DetailKind.DEATHS, ["2"]),
        ("被告人持刀捅刺甲某，欲将其杀死。经鉴定，甲某的损伤为轻伤。", DetailKind.HARM, ["轻伤"]),
        ("事故造成三人死亡。", DetailKind.DEATHS, ["3"]),
        ("经鉴定，被害人甲、被害人乙的损伤均为轻伤二级。", DetailKind.LIGHTLY_INJURED, ["2"]),
        ("经鉴定，被害人甲腹部损伤为重伤二级，手部损伤为轻伤一级。", DetailKind.HARM, ["重伤"]),
        ("经鉴定，被害人甲腹部损伤为重伤二级，手部损伤为轻伤一级。", DetailKind.HARM_GRADE, ["二级"]),
        ("经鉴定，被害人甲的损伤为轻伤；被告人的损伤为重伤。", DetailKind.HARM, ["轻伤"]),
        ("被害人甲的损伤不构成重伤，属轻伤。", DetailKind.HARM, ["轻伤"]),
        ("依《人体重伤鉴定标准》，被害人甲的损伤属轻伤。", DetailKind.HARM, ["轻伤"]),
        ("被害人甲负事故次要责任，被告人负事故主要责任。", DetailKind.LIABILITY, ["主要责任"]),
        ("被告人驾车与被害人甲醉酒驾驶的摩托车相撞。", DetailKind.DRUNK, []),
        ("被告人血液中酒精含量为80mg/100ml。", DetailKind.DRUNK, ["醉酒"]),
        ("被告人血液中酒精含量为79.5mg/100ml。", DetailKind.DRUNK, []),
        (
            "被告人驾车碾压到醉酒后躺在路边的被害人甲。被害人甲的血液中检出乙醇，含量为168mg/100ml。",
            DetailKind.DRUNK,
            [],
        ),
        ("被告人没有逃离现场。", DetailKind.FLIGHT, []),
        ("2020年1月被告人窃得手机。2020年2月被告人窃得电脑。同年3月被告人窃得手表。", DetailKind.REPEATED, ["多次"]),
        ("2020年1月被告人窃得手机。2020年2月被告人窃得电脑。同年3月被告人因盗窃被抓获。", DetailKind.REPEATED, []),
        ("被告人先后4次容留他人吸毒。", DetailKind.REPEATED, ["多次"]),
        ("被告人透支后，经银行多次催收仍不归还。", DetailKind.REPEATED, []),
    ],
)
def test_details_exclude_negations_and_other_people(fact, kind, values):
    assert FactAnalysis.from_fact(fact).get_values(kind) == values


@pytest.mark.parametrize("fact", ["被告人三次收受现金，每次2万元。", "被告人受贿50万元，其中40万元未遂。"])
def test_a_multiplied_or_partly_unrealized_total_is_uncertain(fact):
    assert not FactAnalysis.from_fact(fact).totals[Unit.YUAN].is_certain


def test_a_total_over_different_drugs_is_uncertain():
    assert FactAnalysis.from_fact("查获冰毒1克、冰毒2克。").totals[Unit.GRAMS].is_certain
    assert not FactAnalysis.from_fact("查获冰毒1克、氯胺酮2克。").totals[Unit.GRAMS].is_certain


def test_evidence_offsets_are_correct_after_a_non_bmp_character():
    fact = "被告人在𠮷祥路将被害人甲打成轻伤，窃得现金3000元。"
    analysis = FactAnalysis.from_fact(fact)
    assert [span.get_text(fact) for span in analysis.get_evidence((DetailKind.HARM, "轻伤"))] == ["轻伤"]
    assert [span.get_text(fact) for span in analysis.totals[Unit.YUAN].spans] == ["3000元"]


WORDS = ["被告人", "被害人甲", "乙某", "收受", "共计", "其中", "死亡", "轻伤", "二级", "全责", "2020年", "美元"]
WORDS += "019.，。、万亿元克十三次支枪"


@given(st.lists(st.sampled_from(WORDS), max_size=40).map("".join))
def test_any_text_can_be_analyzed_and_checked(text):
    for finding in check_rationale(FactAnalysis.from_fact(text), "受贿罪", text + "数额较大"):
        assert all(span.get_text(text) for span in finding.result.evidence)


@pytest.mark.parametrize(
    ("fact", "expected"),
    [
        ("被告人驾车撞倒甲某，致甲某死亡。经鉴定，乙某系颅脑损伤死亡。", ["1"]),
        ("被告人驾车撞倒二人。经鉴定，甲某系颅脑损伤死亡，乙某系失血死亡。", ["2"]),
        ("被告人喊着去打死他们，将甲某打成轻伤。", []),
    ],
)
def test_an_autopsy_or_a_threat_adds_no_death(fact, expected):
    assert FactAnalysis.from_fact(fact).get_values(DetailKind.DEATHS) == expected
