import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modelzoo.text.masks import anonymize_text, find_people, mask, strip_opening
from modelzoo.text.prepare import prepare

RAW = "2016年3月5日，被告人王大海伙同李某（另案处理）殴打被害人周海燕，致1人轻伤，抢走1,200.5元。"


def test_anonymized_form_keeps_dates_and_amounts():
    expected = "2016年3月5日，被告人伙同甲某（另案处理）殴打被害人乙，致1人轻伤，抢走1,200.5元。"
    assert anonymize_text(RAW, find_people(RAW)) == expected


def test_raw_and_anonymized_text_have_the_same_masked_form():
    expected = "<date>，被告人<name>伙同<name>（另案处理）殴打被害人<name>，致1人轻伤，抢走<num>元。"
    assert mask(RAW) == mask(anonymize_text(RAW, find_people(RAW))) == expected


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("致2人死亡，作案3次，轻伤2级，容留12名", "致2人死亡，作案3次，轻伤2级，容留12名"),
        ("0.86克，300人民币，120人，三万元", "<num>克，<num>人民币，<num>人，三万元"),
        ("２０１４年１月２日，１９９．４ｍｇ／１００ｍｌ", "<date>，<num>mg/<num>ml"),
        ("同年9月，2014-01-02，判处3年", "同年<date>，<date>，判处<num>年"),
        ("被告人 王大海 盗窃 , 数额较大;\n(既遂).", "被告人<name>盗窃，数额较大；（既遂）。"),
        ("王大海与二被告人", "<name>与二被告人"),
        ("被告单位排污", "被告单位<name>排污"),
        ("𠮷<b>", "𠮷<b>"),
    ],
)
def test_mask_text(text, masked):
    assert mask(text) == masked


@pytest.mark.parametrize(
    ("text", "redacted"),
    [
        ("身份证号11010119900307123X，", "身份证号×××，"),
        ("拨打138 0000 1234报案", "拨打×××报案"),
        ("拨打１３８００００１２３４报案", "拨打×××报案"),
        ("拨打010-12345678报案", "拨打×××报案"),
        ("以138＊＊＊＊1234号手机", "以×××号手机"),
        ("转入6222020200001234567账户5000元", "转入×××账户5000元"),
        ("写下密码135790后", "写下密码×××后"),
        ("尾号为1234的卡", "尾号为×××的卡"),
        ("微信号wx_abc123，邮箱a.b@example.com", "微信号×××，邮箱×××"),
        ("驾驶苏A12B45号轿车和鲁Ｑ·Ｄ1234挂号车", "驾驶×××号轿车和×××号车"),
        ("驾驶鲁Q&times；&times;123号&ldquo；解放&rdquo；牌货车", "驾驶×××号“解放”牌货车"),
        ("驾驶甘B／12345号车、粤B□□□12号车", "驾驶×××号车、×××号车"),
        ("驾驶k12345重型货车，号牌为A0E-123", "驾驶×××重型货车，号牌为×××"),
        ("驾驶皖01/12345号拖拉机", "驾驶×××号拖拉机"),
        ("驾驶粤BD12345、沪A12345D号车和苏A***45号车", "驾驶×××、×××号车和×××号车"),
        ("驾驶WJ苏12345号车和牌照为无锡123456的电动车", "驾驶×××号车和牌照为无锡×××的电动车"),
        ("身份证号码：110101-19900307-123x，1101011990********", "身份证号码：×××，×××"),
        ("拨打138.0000.1234、138–0000–1234和139……1234", "拨打×××、×××和×××"),
        ("拨打139/0000/1234报案", "拨打×××报案"),
        ("拨打（0571）8765-4321，座机8765-4321", "拨打×××，座机×××"),
        ("手机号幺三八〇〇〇〇一二三四", "手机号×××"),
        ("卡（****1234），尾号为1234、5678的卡，后四位为4321", "卡（×××），尾号为×××、×××的卡，后四位为×××"),
        ("微信ID为abc_123", "微信ID为×××"),
    ],
)
def test_identifiers_are_redacted_in_both_forms(text, redacted):
    assert anonymize_text(text, {}) == redacted
    assert mask(text) == mask(redacted)


@pytest.mark.parametrize(
    "text",
    [
        "骗得12345678元",
        "价值人民币1234567。",
        "共21478378.9元",
        "2014-2016年间",
        "每克300-500元",
        "二〇一四年",
        "138.0000克",
    ],
)
def test_amounts_and_ranges_are_not_redacted(text):
    assert anonymize_text(text, {}) == text


@pytest.mark.parametrize(
    ("defendant", "text", "expected"),
    [
        ("于志", "于志于2015年离职，由于志愿者举报", "被告人于2015年离职，由于志愿者举报"),
        ("高某", "高某为提高某产品的销量", "被告人为提高某产品的销量"),
        ("李某1", "李某1付给李某1000元", "被告人付给甲某1000元"),
        ("王某", "王某与王某某、王某甲", "被告人与甲某、乙某"),
        ("吐尔逊·买买提", "被告人吐尔逊·买买提行窃，吐尔逊被抓", "被告人行窃，被告人被抓"),
        (
            "王某",
            "王某威胁被害人李某，李大声呼救，王将李刺伤",
            "被告人威胁被害人甲，被害人甲大声呼救，被告人将被害人甲刺伤",
        ),
        ("王某", "王某找到李某，李局长拿走行李和李子", "被告人找到甲某，甲某局长拿走行李和李子"),
        ("青山化工有限公司", "被告单位青山化工有限公司排污", "被告单位排污"),
    ],
)
def test_name_is_not_replaced_inside_other_words(defendant, text, expected):
    assert anonymize_text(text, find_people(text, defendant)) == expected


@pytest.mark.parametrize(
    "raw",
    [
        "被告人王某从广东赶来，与李某、赵某、被害人孙某争吵，后与被害人周某达成协议",
        "被告人王某与被告人" + "、".join(f"李某{number}" for number in range(1, 13)) + "违反国家规定",
        "被告人王某向长宁支行借款，王某占股两成，王某找到主任李某，5时许赵某赶到",
        "被告人王某向西安某某科技公司借款，王某发展的人员达13800001234",
    ],
)
def test_preparing_an_anonymized_case_leaves_it_unchanged(raw):
    exported = prepare("1", "诈骗", raw, "被告人王某骗取财物", "王某")
    imported = prepare("1", "诈骗", exported.fact, exported.rationale)
    assert (imported.fact, imported.rationale) == (exported.fact, exported.rationale)


def test_victim_with_the_defendants_redacted_name_keeps_the_victim_role():
    assert prepare("1", "故意伤害", "被告人王某打伤被害人王某", defendant="王某").fact == "被告人打伤被害人"


def test_unknown_name_gets_a_new_alias():
    people = {"王某": "被告人", "李某": "被害人甲"}
    assert anonymize_text("王某殴打李某和被害人孙立军", people) == "被告人殴打被害人甲和被害人乙"


@pytest.mark.parametrize("opening", ["本院认为，被告人<name>", "被告人<name>，", "<name>", ""])
def test_strip_opening(opening):
    assert strip_opening(opening + "致<name>轻伤。") == "致<name>轻伤"


def test_defendant_defaults_to_the_subject_of_the_rationale():
    case = prepare("1", "盗窃", "被告人李某把车交给被告人王大海。", "被告人王大海窃取财物3000元")
    assert (case.charge, case.fact, case.rationale) == ("盗窃罪", "同案人甲把车交给被告人。", "被告人窃取财物3000元")
    assert case.rationale_words == ["被告人", "<name>", "窃取", "财物", "<num>", "元"]


@pytest.mark.parametrize("defendant", ["", "赵大勇"])
def test_case_without_a_judgment_is_anonymized_in_fact_and_rationale(defendant):
    fact = "被告人赵大勇、钱小二收受某公司总经理王建国所送的5万元，交其妻李红保管。"
    case = prepare("1", "受贿", fact, "被告人赵大勇伙同钱小二，为请托人张强谋取利益", defendant)
    assert case.fact == "被告人、同案人甲收受某公司总经理乙某所送的5万元，交其妻丙某保管。"
    assert case.rationale == "被告人伙同同案人甲，为请托人戊某谋取利益"


def test_mask_text_detects_names_without_people():
    assert mask("被告人收受孙立军、周海燕所送财物") == "被告人<name>收受<name>、<name>所送财物"


def test_rationale_is_optional():
    case = prepare("1", "盗窃罪", "王某行窃", defendant="王某")
    assert (case.fact, case.fact_words, case.rationale_words) == ("被告人行窃", ["<name>", "行窃"], [])


FRAGMENTS = "被告人 被害人 证人 王 于 高 丁 某 × X 甲 大海 志 1 20 2015 年 月 日 人 次 元 "
FRAGMENTS += ". ， 、 （ ） 另案处理 <name> <num> 苏A 𠮷 · 号"
texts = st.lists(st.sampled_from([*FRAGMENTS.split(), " ", "\n"]) | st.text(max_size=2), max_size=25).map("".join)


@settings(max_examples=600)
@given(texts)
def test_masking_is_idempotent(text):
    masked = mask(text)
    assert mask(masked) == masked


@settings(max_examples=300)
@given(texts, texts)
def test_defendant_and_phone_number_are_removed_in_any_context(before, after):
    case = prepare("1", "盗窃", f"{before}，蒋文博拨打13800001234，{after}", defendant="蒋文博")
    for form in (case.fact, "".join(case.fact_words)):
        assert "蒋文博" not in form
        assert "13800001234" not in form


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("骗取被害人邵丽华人民币3000元", "骗取被害人甲人民币3000元"),
        ("被告人张伟强盗窃他人手机", "被告人盗窃他人手机"),
        ("被害人李明知道后报警", "被害人甲知道后报警"),
    ],
)
def test_name_includes_a_last_character_that_could_start_a_word(text, expected):
    assert anonymize_text(text, find_people(text)) == expected


@pytest.mark.parametrize(
    ("text", "redacted"),
    [
        ("驾驶浙“C7K219”号轿车", "驾驶×××号轿车"),
        ("驾驶浙&ldquo；C7K219&rdquo；号轿车", "驾驶×××号轿车"),
        ("驾驶浙C“7K219”号轿车、浙（C7K218）号货车", "驾驶×××号轿车、×××号货车"),
        ("驾驶“浙C7K219”号轿车（浙C7K218）", "驾驶“×××”号轿车（×××）"),
        ("驾驶浙-C7K219、浙·C7K218、浙C KL219和浙C：7K217", "驾驶×××、×××、×××和×××"),
        ("驾驶C7K219号白色大众牌轿车", "驾驶×××号白色大众牌轿车"),
        ("车牌号为温州鹿城30417的电动车", "车牌号为温州鹿城×××的电动车"),
        ("沿S311线行驶，购得新“K粉”和新（A4）纸", "沿S311线行驶，购得新“K粉”和新（A4）纸"),
    ],
)
def test_plate_is_redacted_despite_punctuation_or_a_missing_province(text, redacted):
    assert anonymize_text(text, {}) == redacted


@pytest.mark.parametrize("defendant", ["", "赵勇赵某"])
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("被告人赵勇赵某拦住被害人孙应林孙某，抢走孙应林孙某的手机", "被告人拦住被害人甲，抢走被害人甲的手机"),
        ("被告人赵勇赵某殴打被害人孙立军孙某军，赵勇逃走，孙立军报警", "被告人殴打被害人甲，被告人逃走，被害人甲报警"),
        ("被告人赵勇赵某盗走周海燕周某某的电动车", "被告人盗走甲某的电动车"),
        ("被告人赵勇赵某到孙家村孙某家中，周涛向周某借款", "被告人到孙家村甲某家中，乙某向丙某借款"),
    ],
)
def test_full_name_followed_by_its_redacted_form_is_one_person(defendant, text, expected):
    assert prepare("1", "抢劫", text, defendant=defendant).fact == expected
