"""Tests of which non-contiguous spans a fact or a rationale includes, and which embedded spans it excludes."""

import pytest

from modelzoo.errors import InputError
from modelzoo.text.judgments import SkipReason, parse
from tests.modelzoo.text.test_judgments import (
    EVIDENCE,
    FACT,
    FINDINGS,
    GROUNDS,
    HEADER,
    HOLDING,
    TWO_CHARGE_VERDICT,
    TWO_DEFENDANT_FINDINGS,
    VERDICT,
    make_judgment,
    parse_rationales,
)

ASSAULT = "同年4月，被告人王大海用扁担打伤园丁，致其轻伤。"
TWO_CHARGE_OPINION = f"{HOLDING}被告人王大海打伤园丁，其行为已构成故意伤害罪。"
MANY_DEFENDANTS = [f"王{chr(ord('洋') + number)}海" for number in range(300)]
MANY_DEFENDANT_FINDINGS = f"经审理查明，被告人{'、'.join(MANY_DEFENDANTS)}摘走樱桃。"
MANY_DEFENDANT_HOLDING = "各被告人秘密摘取他人果实，均构成盗窃罪，数额巨大。"
MANY_DEFENDANT_VERDICT = "".join(f"被告人{name}犯盗窃罪，判处拘役。" for name in MANY_DEFENDANTS)


def parse_facts(account, *sections):
    return [case.fact for case in parse(make_judgment(account, *sections)).cases]


@pytest.mark.parametrize(
    ("mention", "expected"),
    [
        ("次日，被告人王大海因涉嫌盗窃罪被抓获。", "次日，被告人王大海被抓获。"),
        ("次日，被告人王大海因涉嫌盗窃被抓获。", "次日，被告人王大海被抓获。"),
        ("派出所以涉嫌犯盗窃罪对其立案。", "派出所对其立案。"),
        ("其曾因犯盗窃罪、赌博罪被判刑。", "其被判刑。"),
        ("派出所对王大海盗窃案立案侦查。", "派出所对王大海立案侦查。"),
        ("民警将涉嫌盗窃罪的王大海抓获。", "民警将王大海抓获。"),
        ("樱桃重五十斤，涉嫌盗窃罪。", "樱桃重五十斤。"),
        ("其在盗窃时被发现，邻居因涉嫌包庇罪被传唤。", "其在盗窃时被发现，邻居因涉嫌包庇罪被传唤。"),
    ],
)
def test_charge_mentions_are_removed_from_the_fact(mention, expected):
    assert parse_facts(f"经审理查明，{FACT}{mention}{EVIDENCE}") == [FACT + expected]


@pytest.mark.parametrize("opening", ["另查明，", "另查：", "又查明，", "同时查明"])
def test_additional_finding_is_kept_if_it_states_an_offense_element(opening):
    element = "经鉴定，被踩坏的果树价值900元。"
    additional_findings = f"{opening}{element}果园有围墙。其家属赔偿了价值相当的树苗。再查明，其曾因盗窃被判处拘役。"
    assert (
        parse_facts(f"经审理查明，{FACT}{additional_findings}{EVIDENCE}")
        == parse_facts(FINDINGS + additional_findings)
        == [FACT + element]
    )


@pytest.mark.parametrize(
    "sentence",
    [
        "同年5月，周海燕起诉索赔，法院以无证据证实为由未予支持。",
        "2020年5月2日，周海燕向镇法庭诉请返还樱桃款。",
        "被告人王大海又让邻居作虚假证言，称其当夜在家。",
        "被告人王大海出示了一张字条，证实果园已转给自己。",
        "被告人王大海到案后如实陈述了上述事实。",
    ],
)
def test_lawsuit_or_testimony_within_the_narrative_does_not_end_it(sentence):
    narrative = f"{FACT}{sentence}后樱桃被其卖出。"
    assert parse_facts(f"经审理查明，{narrative}{EVIDENCE}") == [narrative]


@pytest.mark.parametrize(
    "suffix",
    [
        "周海燕的其他损失还有：修枝费300元。",
        "1、果园的账本，证实樱桃的产量。",
        "1、被告人王大海供述了摘樱桃的经过。",
        "2020年6月1日，本院组织庭审，宣读了邻居的证言，并经质证。",
        f"{EVIDENCE}二、被告人王大海在主观上只想尝鲜，没有据为己有的打算。",
        f"{EVIDENCE}果园有两份记录：（一）门锁完好；（二）2020年3月2日，围墙加高。",
        f"{EVIDENCE}五、书证 （一）2020年3月2日的出库单。",
    ],
)
def test_numbered_evidence_and_arguments_are_not_acts(suffix):
    assert parse_facts(f"经审理查明，{FACT}{suffix}") == [FACT]


@pytest.mark.parametrize(
    ("first_heading", "second_heading"),
    [
        ("一、盗窃。", "二、故意伤害。"),
        ("一、盗窃", "二、故意伤害\n"),
        ("\n盗窃\n", "\n故意伤害罪\n"),
        ("（一）盗窃4000元的事实\n", "（二）故意伤害部分\n"),
        ("一、盗窃罪\n", "二、故意伤害罪\n经审理查明："),
        ("一、盗窃罪\n", "本院认为，以上证据来源合法，予以采信。\n二、故意伤害罪\n"),
    ],
)
def test_heading_variants_split_the_fact_by_charge(first_heading, second_heading):
    account = f"经审理查明：{first_heading}{FACT}{EVIDENCE}{second_heading}{ASSAULT}{EVIDENCE}"
    assert parse_facts(account, TWO_CHARGE_OPINION, TWO_CHARGE_VERDICT) == [FACT, ASSAULT]


def test_additional_finding_ends_at_the_next_heading():
    account = f"经审理查明：一、盗窃罪\n{FACT}另查明，果园有围墙。二、故意伤害罪\n{ASSAULT}{EVIDENCE}"
    assert parse_facts(account, TWO_CHARGE_OPINION, TWO_CHARGE_VERDICT) == [FACT, ASSAULT]


THEFT_GROUNDS = "被告人王大海秘密摘取他人果实"


@pytest.mark.parametrize(
    ("suffix", "tier"),
    [
        ("，且数额巨大，应予惩处。", "，且数额巨大"),
        ("，依法应予惩处，属情节严重。", "，属情节严重"),
        ("，指控成立，鉴于情节较轻，可从宽。", ""),
        ("，又毁坏果树，数额较大，另构成他罪。", ""),
        ("。果园的欠款数额巨大。", ""),
    ],
)
def test_tier_after_the_conclusion_is_appended_to_the_rationale(suffix, tier):
    assert parse_rationales(opinion=f"{THEFT_GROUNDS}，其行为已构成盗窃罪{suffix}") == [
        ("王大海", "盗窃罪", THEFT_GROUNDS + tier)
    ]


def test_each_defendant_gets_their_own_tier():
    grounds, first, second = "被告人王大海、李某结伙摘取他人果实", "，其中王大海数额巨大", "，李某数额较大"
    opinion = f"{grounds}，均已构成盗窃罪{first}{second}。"
    actual = parse_rationales(
        account=TWO_DEFENDANT_FINDINGS, opinion=opinion, verdict="被告人王大海、李某犯盗窃罪，各判处拘役一个月。"
    )
    assert [rationale for *_, rationale in actual] == [grounds + first, grounds + second]


def test_manager_rationale_includes_the_organization_conduct():
    conduct, role = "被告单位青川果品有限公司向河道倾倒废液，严重污染环境", "被告人王大海系直接负责的主管人员"
    actual = parse_rationales(
        account="经审理查明，2020年3月，被告单位青川果品有限公司按被告人王大海的安排向河道倾倒废液十吨。",
        opinion=f"{conduct}，已构成污染环境罪。{role}，亦构成污染环境罪。",
        verdict="一、被告单位青川果品有限公司犯污染环境罪，判处罚金。二、被告人王大海犯污染环境罪，判处拘役。",
    )
    assert [rationale for *_, rationale in actual] == [conduct, f"{conduct}。{role}"]


@pytest.mark.parametrize(
    "verdict",
    [
        VERDICT.replace("犯", ""),
        VERDICT.replace("王大海", ""),
        "被告人王大海原犯赌博罪，判处拘役二个月。现犯盗窃罪，判处拘役三个月。",
    ],
)
def test_verdict_without_the_verb_or_the_name_is_parsed(verdict):
    header = HEADER.replace("现已", "检察院指控被告人王大海犯盗窃罪。现已")
    assert parse_rationales(header=header, verdict=verdict) == [("王大海", "盗窃罪", GROUNDS)]


@pytest.mark.parametrize("opening", ["", "本案认为，", "我院认为，"])
def test_opinion_with_a_variant_or_missing_opening_is_parsed(opening):
    (case,) = parse(make_judgment().replace("本院认为，", opening)).cases
    assert (case.fact, case.rationale) == (FACT, GROUNDS)


def test_prosecutor_conclusion_is_not_an_opinion():
    text = make_judgment(f"公诉机关指控，{FACT}").replace("本院认为，", "")
    assert parse(text).skipped == SkipReason.NO_OPINION


def test_appeal_is_detected_without_a_header():
    assert parse(make_judgment(header="") + "本判决为终审判决。").skipped == SkipReason.APPEAL


GUILTY_PLEA = "被告人王大海对指控事实、罪名及量刑建议没有异议，同意适用速裁程序，认罪认罚且签字具结。"


@pytest.mark.parametrize(
    "account",
    [
        f"公诉机关指控：{FACT}{GUILTY_PLEA}经审理查明的事实、证据与公诉机关的指控一致。",
        f"公诉机关指控：{FACT}被告人王大海自愿认罪认罚并签字具结。本院经审理查明的事实与起诉书指控的一致。",
        f"公诉机关指控：{FACT}被告人王大海具有坦白情节，建议对其判处拘役三个月。{GUILTY_PLEA}",
        f"青川县人民检察院以青检刑诉〔2023〕1号起诉书指控：{FACT}该院认为应予追究。{GUILTY_PLEA}",
        f"公诉机关指控：{FACT}附带民事公益诉讼起诉人请求判令其补种果树。{GUILTY_PLEA}",
        f"公诉机关指控并经本院审理查明，{FACT}{GUILTY_PLEA}",
        f"经审理查明的事实与公诉机关指控的事实一致：{FACT}{EVIDENCE}",
        f"公诉机关指控：{FACT}认定上述事实的证据有现场照片等。{GUILTY_PLEA}本院对指控的事实予以确认。",
    ],
)
def test_fact_is_extracted_from_guilty_plea_judgments(account):
    assert parse_facts(account) == [FACT]


def test_supervision_commission_bribery_case_is_parsed():
    role = "2015年至2022年，被告人王大海任青川县果业局局长。"
    first = "（一）2019年春，被告人王大海为果商周某争取补贴，收受其30万元。"
    second = "（二）2021年，被告人王大海为承包人吴某结算工程款，收受其20万元。"
    detention = "2023年1月，被告人王大海{}被县监察委员会留置。"
    account = f"经审理查明：\n一、主体身份事实\n{role}{EVIDENCE}\n二、受贿事实\n{first}{EVIDENCE}\n{second}{EVIDENCE}"
    account += f"\n三、到案事实\n{detention.format('因涉嫌受贿罪')}上述事实，有留置决定书证实。"
    grounds = "被告人王大海身为国家工作人员，利用职务便利为他人谋利，非法收受财物50万元"
    opinion = f"{grounds}，其行为已构成受贿罪，且数额巨大。其自愿认罪认罚，可从宽处理。"
    (case,) = parse(make_judgment(account, opinion, "一、被告人王大海犯受贿罪，判处有期徒刑三年。")).cases
    assert (case.fact, case.rationale) == (role + first + second + detention.format(""), f"{grounds}，且数额巨大")


def test_quotation_does_not_end_the_narrative():
    narrative = f"{FACT}其留下字条称“建议对其从轻，上述事实属实”，随后离开。"
    assert parse_facts(f"经审理查明，{narrative}{EVIDENCE}") == [narrative]


@pytest.mark.parametrize("marker", ["2.", "2．", "4、"])
def test_act_numbers_may_change_style_or_have_gaps(marker):
    acts = f"1、{FACT}", f"{marker}2020年4月，被告人王大海又摘走一筐枇杷。"
    assert parse_facts(f"经审理查明：{EVIDENCE.join(acts)}{EVIDENCE}") == ["".join(acts)]


def test_dated_exhibit_is_not_an_act():
    exhibits = "上述事实有下列证据：3、现场照片。4、2020年3月1日被告人王大海路过路口的画面。"
    assert parse_facts(f"经审理查明：1、{FACT}{exhibits}") == [f"1、{FACT}"]


def test_many_headings_and_holdings_are_parsed():
    """Guard against time that is quadratic in the number of headings or defendants."""
    assert parse_facts(FINDINGS + f"五、盗窃{FACT}{EVIDENCE}" * 2000, TWO_CHARGE_OPINION, TWO_CHARGE_VERDICT) == [
        FACT * 2001
    ]
    assert len(parse_facts(MANY_DEFENDANT_FINDINGS, MANY_DEFENDANT_HOLDING * 50, MANY_DEFENDANT_VERDICT)) == len(
        MANY_DEFENDANTS
    )


def test_total_fact_length_over_the_limit_is_rejected():
    with pytest.raises(InputError, match="limit of 20,000,000 characters"):
        parse_facts(MANY_DEFENDANT_FINDINGS + FACT * 2000, MANY_DEFENDANT_HOLDING, MANY_DEFENDANT_VERDICT)


BROADER_INDICTMENT = (
    "公诉机关指控，2020年间，被告人王大海多次翻入果园，摘走樱桃，价值40000元。\n被告人辩称只摘过一次。\n"
)


@pytest.mark.parametrize(
    "account",
    [
        f"{BROADER_INDICTMENT}经审理查实，{FACT}{EVIDENCE}",
        f"{BROADER_INDICTMENT}本院认定的事实如下：{FACT}{EVIDENCE}",
        f"{BROADER_INDICTMENT}根据庭审举证、质证，本院确认以下事实：{FACT}{EVIDENCE}",
        f"{BROADER_INDICTMENT}本院查明\n{FINDINGS}\n本院认为",
        f"{BROADER_INDICTMENT}【审理查明】{FACT}\n【证据】{EVIDENCE}",
        f"一审请求情况\n公诉机关指控：{FACT}\n一审答辩情况\n被告人没有意见。",
        f"经审理查明，{FACT}本案有以下经庭审举证、质证的证据，本院予以确认：1.户籍证明。",
        f"经审理查明，{FACT}经庭审质证，受案登记表、到案经过来源合法，本院予以采信。",
        f"经审理查明，{FACT}\n二、证据\n（一）受案登记表。",
        f"公诉机关指控，{FACT}本院认为，被告人王大海窃取财物，应当以盗窃罪追究其刑事责任，提请依法判处。\n{FINDINGS}",
    ],
)
def test_findings_variants_yield_the_same_case(account):
    assert [(case.fact, case.rationale) for case in parse(make_judgment(account)).cases] == [(FACT, GROUNDS)]


def test_fact_joined_to_its_evidence_by_a_comma_keeps_its_last_sentence():
    assert parse_facts(f"经审理查明，{FACT}{ASSAULT[:-1]}，{EVIDENCE}") == [FACT + ASSAULT[:-1]]


def test_rationale_excludes_a_bracketed_label():
    assert parse(make_judgment().replace("本院认为，", "【本院认为】")).cases[0].rationale == GROUNDS


@pytest.mark.parametrize("sentence", ["决定判处拘役三个月", "罚金二千元"])
def test_penalty_variants_are_parsed(sentence):
    assert parse_rationales(verdict=f"被告人王大海犯盗窃罪，{sentence}。") == [("王大海", "盗窃罪", GROUNDS)]


@pytest.mark.parametrize("period", "．｡")
def test_period_variants_are_parsed(period):
    (case,) = parse(make_judgment().replace("。", period)).cases
    assert (case.fact, case.rationale) == (FACT.replace("。", period), GROUNDS)
