"""Tests of the parser on synthetic judgments."""

import re
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modelzoo.text.judgments import SkipReason, parse
from modelzoo.text.prepare import prepare

HEADER = "青川县人民法院\n刑事判决书\n（2020）川9999刑初1号\n公诉机关青川县人民检察院。\n"
HEADER += "被告人王大海，男。\n现已审理终结。\n"
FACT = "2020年3月1日夜间，被告人王大海翻入果园，摘走被害人周海燕的樱桃，价值4000元。"
EVIDENCE = "上述事实，有被害人周海燕的陈述、价格认定结论等证据证实。"
GROUNDS = "被告人王大海以非法占有为目的，秘密摘取他人果实，数额较大"
FINDINGS = f"经审理查明，{FACT}\n{EVIDENCE}"
HOLDING = f"{GROUNDS}，其行为已构成盗窃罪。"
VERDICT = "被告人王大海犯盗窃罪，判处拘役三个月。"


def make_judgment(account=FINDINGS, opinion=HOLDING, verdict=VERDICT, header=HEADER):
    return f"{header}{account}\n本院认为，{opinion}依照刑法之规定，判决如下：\n{verdict}\n如不服本判决，可以上诉。"


def parse_rationales(**sections):
    """Return (defendant, charge, rationale) for each case of a judgment with the given `sections`."""
    return [(case.defendant, case.charge, case.rationale) for case in parse(make_judgment(**sections)).cases]


@pytest.mark.parametrize("line_break", ["\n", "\r\n", " ", ""])
def test_simple_judgment_parses_with_any_line_break(line_break):
    text = "𠮷" + make_judgment().replace("\n", line_break)
    parsed = parse(text)
    (case,) = parsed.cases
    assert (case.defendant, case.charge, case.fact, case.rationale) == ("王大海", "盗窃罪", FACT, GROUNDS)
    assert [text[start:end] for start, end in [*case.fact_spans, *case.rationale_spans]] == [FACT, GROUNDS]
    assert (case.single, parsed.skipped, parsed.people) == (True, None, {"王大海": "被告人", "周海燕": "被害人甲"})


@pytest.mark.parametrize(
    "reformat",
    [
        " ".join,
        lambda text: text.replace("本院认为", "本 院 认 为").replace("判决如下", "判 决 如 下"),
        lambda text: text.replace("\n", "&nbsp;&nbsp;"),
        lambda text: text.translate(str.maketrans("，：；（）。", ",:;().")),
        *(lambda text, width=width: "\r\n".join(re.findall(f".{{1,{width}}}", text)) for width in range(20, 40)),
    ],
)
def test_pdf_and_web_page_formatting_yields_the_same_case(reformat):
    def parse_and_mask(text):
        parsed = parse(text)
        (extracted,) = parsed.cases
        spans = [*extracted.fact_spans, *extracted.rationale_spans]
        assert [text[start:end] for start, end in spans] == [extracted.fact, extracted.rationale]
        case = prepare("1", extracted.charge, extracted.fact, extracted.rationale, extracted.defendant, parsed.people)
        return case.charge, case.fact_words, case.rationale_words

    assert parse_and_mask(reformat(make_judgment())) == parse_and_mask(make_judgment())


@pytest.mark.parametrize("cell_break", ["\n", "\t", ""])
@pytest.mark.parametrize("labels", [("指控事实", "判决理由", "判决结果"), ("查明事实", "裁判理由", "裁判结果")])
def test_tabular_judgment_is_parsed(labels, cell_break):
    fact_label, opinion_label, verdict_label = labels
    cells = ["刑事判决书", "被告人王大海，男。", fact_label, FACT, "指控罪名", "盗窃罪"]
    cells += [opinion_label, HOLDING, verdict_label, VERDICT]
    (case,) = parse(cell_break.join(cells)).cases
    assert (case.charge, case.fact, case.rationale) == ("盗窃罪", FACT, GROUNDS)


def test_a_fast_track_judgment_needs_no_opinion():
    text = f"公诉机关指控，{FACT}建议判处拘役。本院适用速裁程序审理了本案。判决如下：{VERDICT}"
    (case,) = parse(text).cases
    assert (case.fact, case.rationale) == (FACT, "")


def test_judgment_without_a_header_is_parsed():
    account = f"经审理查明，{FACT}上述事实，被告人在开庭审理过程中亦无异议。"
    assert parse(make_judgment(account, header="")).cases[0].fact == FACT


@pytest.mark.parametrize(
    "account",
    [
        f"公诉机关指控：{FACT}公诉机关认为应当以盗窃罪追究其刑事责任。",
        f"青川县人民检察院指控，{FACT}经审理查明的事实与指控一致。{EVIDENCE}",
        f"公诉机关指控，{FACT}被告人对指控的事实无异议。本院查明，被告人的家属已经赔偿了果园的全部损失。",
        f"公诉机关指控，被告人王大海于某日摘走他人果园里的樱桃若干。辩护人辩称，经庭审查明其系初犯。{FINDINGS}",
        f"{FACT}{EVIDENCE}",
        f"公诉机关指控：{FACT}辩护人提出：一、其系初犯；二、被告人于案发后退赔全部赃款。经审理查明的事实与指控一致。",
        f"公诉机关指控，果园失窃。经查明，系被告人王大海所为，其于当夜摘走了园中的樱桃。{FINDINGS}",
        f"经审理查明：盗窃犯罪事实\n{FACT}{EVIDENCE}\n一、2020年4月的还款计划书。邻居证实：我见过他。",
        f"经审理查明：{FACT}被告人王大海的行为已构成盗窃罪，请依法判处。",
        f"经审理查明：{FACT}上列事实，有现场照片证明。",
        f"经审理查明：{FACT}（1）被害人周海燕陈述，其樱桃被盗。",
        f"公诉机关指控，{FACT}被告人已签署《认罪认罚具结书》。",
        f"公诉机关指控，{FACT}检察机关当庭出示了勘验笔录。",
        f"公诉机关指控的事实与庭审查明的事实基本一致。被告人不持异议。{FINDINGS}",
        f"经审理查明：{FACT}另查明，果园已经投保。{EVIDENCE}",
        f"经审理查明：一、盗窃罪\n{FACT}认定上述事实的证据有：1、证人证言；2、现场照片。",
    ],
)
def test_fact_excludes_evidence_arguments_and_conclusions(account):
    assert parse(make_judgment(account)).cases[0].fact == FACT


def test_a_confession_or_a_police_finding_is_part_of_the_fact():
    fact = f"{FACT}经认定，果园未上锁。被告人到案后如实供述了上述事实。"
    assert parse(make_judgment(f"公诉机关指控，{fact}{EVIDENCE}")).cases[0].fact == fact


@pytest.mark.parametrize(("first_marker", "second_marker"), [("1、", "2、"), ("（四）", "（五、六）")])
def test_acts_separated_by_evidence_are_joined(first_marker, second_marker):
    first, second = f"{first_marker}{FACT}", f"{second_marker}同年4月，被告人王大海又摘走一筐枇杷。"
    evidence = "上述事实有下列证据证实：1、报案记录。2、被告人王大海的供述。"
    (case,) = parse(make_judgment(f"经审理查明：{first}{evidence}{second}{evidence}")).cases
    assert (case.fact, len(case.fact_spans)) == (first + second, 2)


@pytest.mark.parametrize(
    "opinion",
    [
        f"{GROUNDS}，已构成盗窃罪。",
        f"{GROUNDS}的行为构成盗窃罪。",
        f"{GROUNDS}。其行为已构成盗窃罪。",
        f"{GROUNDS}，其行为已触犯《中华人民共和国刑法》第二百六十四条，构成了盗窃罪。",
        f"{GROUNDS}，事实清楚，证据确实、充分，应当以盗窃罪追究其刑事责任。",
        f"{GROUNDS}，其行为符合盗窃罪的构成要件。",
        f"{GROUNDS}，公诉机关指控其犯盗窃罪成立。",
        f"{GROUNDS}，青川县人民检察院指控的罪名成立。",
        f"{GROUNDS}，其行为已触犯刑律，公诉机关指控正确。",
        f"根据《中华人民共和国刑法》第二百六十四条之规定，{HOLDING}",
        f"{GROUNDS}，根据《关于办理此类案件的解释》第一条的规定，其行为已构成盗窃罪。",
        f"被告人王大海系主犯，应按照其所参与的犯罪处罚。{GROUNDS}，其行为均已构成盗窃罪。",
        f"被告人王大海没有伤人的故意，指控的抢劫罪名若要成立，须有暴力。{HOLDING}",
        f"公诉机关指控的罪名成立。{HOLDING}",
        f"辩护人所提不构成盗窃罪的意见，不予采纳。综上，{HOLDING}",
        f"被告人王大海未经许可入园，其行为符合盗窃罪的特征，对辩护意见不予采纳。本院认为，{HOLDING}",
    ],
)
def test_conclusion_variants_yield_the_same_rationale(opinion):
    assert parse_rationales(opinion=opinion) == [("王大海", "盗窃罪", GROUNDS)]


@pytest.mark.parametrize(
    "opinion",
    [
        "公诉机关指控被告人王大海犯盗窃罪的事实清楚，罪名成立。鉴于其认罪，对其所犯盗窃罪从轻处罚。",
        "被告人王大海一人犯数罪，应当数罪并罚，以盗窃罪论处。",
        "被告人王大海的行为已构成盗窃罪，青川县人民检察院指控罪名成立。",
    ],
)
def test_rationale_is_empty_if_the_opinion_only_upholds_the_charge(opinion):
    (case,) = parse(make_judgment(opinion=opinion)).cases
    assert (case.fact, case.rationale, case.rationale_spans) == (FACT, "", [])


@pytest.mark.parametrize(
    ("verdict", "charge"),
    [
        ("一、被告人王大海犯侵犯著作权罪，免予刑事处罚。", "侵犯著作权罪"),
        ("被告人王大海犯掩饰、隐瞒犯罪所得罪判处拘役一个月。", "掩饰、隐瞒犯罪所得罪"),
        ("被告人王大海（又名王海）犯故意杀人罪（未遂），判处有期徒刑五年。", "故意杀人罪"),
        (f"撤销原判对被告人王大海犯赌博罪判处的缓刑。{VERDICT}与前犯赌博罪判处的刑罚并罚。", "盗窃罪"),
    ],
)
def test_charge_is_extracted_from_the_verdict(verdict, charge):
    (case,) = parse(make_judgment(verdict=verdict)).cases
    assert (case.defendant, case.charge, case.single) == ("王大海", charge, True)


RECEIVER_GROUNDS = "被告人李某明知是赃物而收购"
TWO_DEFENDANT_FINDINGS = FINDINGS.replace("价值4000元", "卖给被告人李某")
TWO_DEFENDANT_OPINION = f"{HOLDING}{RECEIVER_GROUNDS}，其行为已构成掩饰、隐瞒犯罪所得罪。"
TWO_DEFENDANT_VERDICT = VERDICT + "二、被告人李某犯掩饰、隐瞒犯罪所得罪，判处拘役一个月。"
TWO_CHARGE_VERDICT = "被告人王大海犯盗窃罪，判处拘役三个月；犯故意伤害罪，判处有期徒刑六个月。"


@pytest.mark.parametrize(
    "opinion",
    [
        TWO_DEFENDANT_OPINION,
        f"{GROUNDS}，{RECEIVER_GROUNDS}，其行为分别构成盗窃罪，掩饰、隐瞒犯罪所得罪。",
    ],
)
def test_rationale_is_split_by_defendant(opinion):
    actual = parse_rationales(account=TWO_DEFENDANT_FINDINGS, opinion=opinion, verdict=TWO_DEFENDANT_VERDICT)
    assert actual == [("王大海", "盗窃罪", GROUNDS), ("李某", "掩饰、隐瞒犯罪所得罪", RECEIVER_GROUNDS)]


def test_defendant_after_a_parenthetical_note_is_found():
    verdict = TWO_DEFENDANT_VERDICT.replace("二、", "（罚金于判决书生效后缴纳）二、")
    actual = parse_rationales(account=TWO_DEFENDANT_FINDINGS, opinion=TWO_DEFENDANT_OPINION, verdict=verdict)
    assert [defendant for defendant, _, _ in actual] == ["王大海", "李某"]


def test_defendant_absent_from_the_fact_yields_no_case():
    actual = parse_rationales(opinion=TWO_DEFENDANT_OPINION, verdict=TWO_DEFENDANT_VERDICT)
    assert actual == [("王大海", "盗窃罪", GROUNDS)]


def test_defendants_share_a_rationale_that_names_them_all():
    grounds = "被告人王大海、李某结伙摘取他人果实"
    actual = parse_rationales(
        account=TWO_DEFENDANT_FINDINGS,
        opinion=f"{grounds}，二被告人的行为均已构成盗窃罪。",
        verdict="被告人王大海、李某犯盗窃罪，各判处拘役一个月。",
    )
    assert actual == [("王大海", "盗窃罪", grounds), ("李某", "盗窃罪", grounds)]


def test_only_the_defendant_of_each_case_gets_the_defendant_alias():
    parsed = parse(make_judgment(TWO_DEFENDANT_FINDINGS, TWO_DEFENDANT_OPINION, TWO_DEFENDANT_VERDICT))
    thief, receiver = (
        prepare("1", case.charge, case.fact, case.rationale, case.defendant, parsed.people) for case in parsed.cases
    )
    assert thief.fact.endswith("被告人翻入果园，摘走被害人乙的樱桃，卖给同案人丙。")
    assert receiver.fact.endswith("同案人甲翻入果园，摘走被害人乙的樱桃，卖给被告人。")
    assert not any(case.single for case in parsed.cases)


@pytest.mark.parametrize(
    "opinion",
    [
        f"{GROUNDS}，其行为已构成盗窃罪，应予惩处；又打伤园丁，致一人轻伤，其行为已构成故意伤害罪。",
        f"{GROUNDS}；又打伤园丁，致一人轻伤，其行为已分别构成盗窃罪、故意伤害罪。",
        f"{GROUNDS}，又打伤园丁，致一人轻伤，其行为已构成盗窃罪和故意伤害罪。",
    ],
)
def test_rationale_is_split_by_charge(opinion):
    expected = [("王大海", "盗窃罪", GROUNDS), ("王大海", "故意伤害罪", "又打伤园丁，致一人轻伤")]
    assert parse_rationales(opinion=opinion, verdict=TWO_CHARGE_VERDICT) == expected


def test_fact_is_split_by_charge_headings():
    assault = "同年4月，被告人王大海用扁担打伤园丁，致其轻伤。"
    account = f"经审理查明：\n一、盗窃事实\n{FACT}{EVIDENCE}\n二、故意伤害事实\n{assault}{EVIDENCE}"
    parsed = parse(
        make_judgment(account, f"{HOLDING}被告人王大海打伤园丁，其行为已构成故意伤害罪。", TWO_CHARGE_VERDICT)
    )
    assert [case.fact for case in parsed.cases] == [FACT, assault]


def test_charge_without_described_acts_yields_no_case():
    account = f"经审理查明：一、盗窃罪\n{FACT}{EVIDENCE}"
    actual = parse_rationales(
        account=account, opinion=f"{HOLDING}被告人王大海打伤园丁，其行为已构成故意伤害罪。", verdict=TWO_CHARGE_VERDICT
    )
    assert [charge for _, charge, _ in actual] == ["盗窃罪"]


def test_charge_does_not_match_as_the_suffix_of_a_longer_charge():
    verdict = "被告人王大海犯诈骗罪，判处拘役一个月；犯合同诈骗罪，判处拘役二个月。"
    actual = parse_rationales(opinion="被告人王大海假借订货骗取定金，其行为已构成合同诈骗罪。", verdict=verdict)
    assert [charge for _, charge, _ in actual] == ["合同诈骗罪"]


def test_roles_come_from_the_evidence_and_nicknames_from_the_header():
    header = HEADER.replace("王大海，男", "王大海（绰号“海螺”），男")
    parsed = parse(make_judgment(FINDINGS.replace("摘走被害人周海燕", "自称海螺，摘走周海燕"), header=header))
    assert parsed.people == {"王大海": "被告人", "海螺": "甲某", "周海燕": "被害人乙"}


def test_name_identified_only_by_the_evidence_is_found():
    account = FINDINGS.replace("摘走被害人周海燕", "摘走辜秋泉").replace("周海燕", "辜秋泉")
    assert parse(make_judgment(account)).people["辜秋泉"] == "被害人甲"


def test_long_witness_list_causes_no_catastrophic_backtracking():
    """A regex that can match a name in two ways would backtrack exponentially on this input."""
    assert parse(make_judgment(f"{FINDINGS}证人{'李某某、' * 40}王某某到庭。")).cases[0].fact == FACT


def test_trial_after_a_remand_is_not_skipped_as_an_appeal():
    header = HEADER.replace("现已", "中级法院以（2019）川99刑终2号裁定发回重审，原审被告人到庭。现已")
    assert parse_rationales(header=header) == [("王大海", "盗窃罪", GROUNDS)]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", SkipReason.NOT_A_JUDGMENT),
        ("今天天气很好。", SkipReason.NOT_A_JUDGMENT),
        ("民事判决书\n原告赵某诉被告钱某借款一案。本院认为，借款属实。判决如下：被告还款。", SkipReason.CIVIL),
        ("刑 事 裁 定 书\n罪犯王大海确有悔改表现。裁定如下：减刑三个月。", SkipReason.RULING),
        (make_judgment(header="刑事判决书（2020）川99刑终1号\n上诉人（原审被告人）王大海。"), SkipReason.APPEAL),
        (make_judgment(header="刑事判决书（2020）川99刑再1号\n原审被告人王大海。"), SkipReason.RETRIAL),
        (make_judgment(verdict="被告人王大海无罪。"), SkipReason.ACQUITTAL),
        (make_judgment(verdict="被告人王大海赔偿4000元。"), SkipReason.NO_CONVICTION),
        (make_judgment(verdict="被告人王大海犯“”，判处拘役。"), SkipReason.NO_CONVICTION),
        (make_judgment(opinion="").replace("本院认为，", ""), SkipReason.NO_OPINION),
        (make_judgment(account=EVIDENCE), SkipReason.NO_FACT),
        (make_judgment(opinion="公诉机关指控的罪名成立。", verdict=TWO_CHARGE_VERDICT), SkipReason.NO_REASONING),
    ],
)
def test_document_without_cases_has_a_skip_reason(text, reason):
    parsed = parse(text)
    assert (parsed.cases, parsed.skipped) == ([], reason)


FRAGMENTS = "本院认为 判决如下 经审理查明 指控 被告人 李某 犯 罪 构成盗窃罪 ，判处 "
FRAGMENTS += "。 ； ， 、 一、 （一） 1. 上述事实 分别 又 𠮷 另查明， 二、盗窃 因涉嫌盗窃罪 ，且数额巨大 “ ”"
EDITS = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 30), st.sampled_from([*FRAGMENTS.split(), "", "\n"])), max_size=8
)


@settings(max_examples=600)
@given(st.sampled_from([VERDICT, TWO_CHARGE_VERDICT, TWO_DEFENDANT_VERDICT]), EDITS)
def test_mutated_judgment_yields_valid_spans_or_a_skip_reason(verdict, edits):
    text = make_judgment(TWO_DEFENDANT_FINDINGS, TWO_DEFENDANT_OPINION, verdict)
    for fraction, deleted_count, fragment in edits:
        position = int(fraction * len(text))
        text = text[:position] + fragment + text[position + deleted_count :]
    parsed = parse(text)
    assert bool(parsed.cases) != bool(parsed.skipped)
    for case in parsed.cases:
        assert case.fact == "".join(text[start:end] for start, end in case.fact_spans) != ""
        assert case.rationale == "".join(text[start:end] for start, end in case.rationale_spans)
        for spans in (case.fact_spans, case.rationale_spans):
            assert all(
                previous <= current for previous, current in pairwise(offset for span in spans for offset in span)
            )
        assert case.defendant in parsed.people
