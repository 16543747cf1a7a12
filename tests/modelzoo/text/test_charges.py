import pytest

from modelzoo.text.charges import has_multiple_charges, normalize_charge


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("盗窃", "盗窃罪"),
        (" 盗窃罪。", "盗窃罪"),
        ("犯盗窃罪", "盗窃罪"),
        ("盗窃罪罪", "盗窃罪"),
        ("故意杀人（未遂）罪", "故意杀人罪"),
        ("故意杀人罪(未遂)", "故意杀人罪"),
        ("贩卖,运输毒品", "贩卖、运输毒品罪"),
        ("运输贩卖毒品罪", "贩卖、运输毒品罪"),
        ("[走私、贩卖、运输、制造]毒品", "走私、贩卖、运输、制造毒品罪"),
        ("非法买卖、制造枪支罪", "非法制造、买卖枪支罪"),
        ("生产销售有毒有害食品", "生产、销售有毒、有害食品罪"),
        ("掩饰隐瞒犯罪所得", "掩饰、隐瞒犯罪所得罪"),
        ("偷越国(边)境", "偷越国（边）境罪"),
        ("妨碍公务罪", "妨害公务罪"),
        ("侵犯著作权", "侵犯著作权罪"),
        ("刑事>侵犯财产罪>抢夺罪", "抢夺罪"),
        ("刑事案由 / 危害公共安全罪 / 失火罪", "失火罪"),
        ("刑事案件--渎职--玩忽职守", "玩忽职守罪"),
        ("全部案由 → 财产类 → 诈骗罪", "诈骗罪"),
        ("['刑事', '侵犯公民人身权利、民主权利罪', '绑架罪']", "绑架罪"),
        ("刑事/妨害社会管理秩序罪/走私、贩卖、运输、制造毒品罪/非法持有毒品罪", "非法持有毒品罪"),
        ("刑事/妨害社会管理秩序罪/走私、贩卖、运输、制造毒品罪", "走私、贩卖、运输、制造毒品罪"),
        ("刑事/破坏社会主义市场经济秩序罪/走私罪/走私废物罪", "走私废物罪"),
        ("抢劫一案", "抢劫罪"),
        ("抢劫罪一审刑事判决书", "抢劫罪"),
        ("窃取国有档案", "窃取国有档案罪"),
        ("theft", "theft"),
        (" ", ""),
    ],
)
def test_charge_variants_normalize_to_the_canonical_name(text, expected):
    assert normalize_charge(text) == expected
    assert normalize_charge(expected) == expected


def test_a_selective_charge_keeps_the_acts_that_the_court_selected():
    assert len({normalize_charge(charge) for charge in ["贩卖毒品", "运输毒品", "贩卖、运输毒品"]}) == 3


@pytest.mark.parametrize(
    "text",
    [
        *(
            "盗窃、抢劫",
            "盗窃、抢夺罪",
            "盗窃罪 抢劫罪",
            "盗窃和诈骗",
            "贪污/受贿",
            "破坏电力设备,盗窃",
            "伪证罪、脱逃罪",
        ),
        *("贩卖毒品、非法持有枪支", "盗窃、掩饰、隐瞒犯罪所得", "['伪证', '脱逃']", "伪证；脱逃"),
        *("刑事>侵犯财产罪>抢夺罪;刑事>妨害司法罪>伪证罪", "刑事>侵犯财产罪>抢夺罪、诈骗罪", "走私罪、盗窃罪"),
    ],
)
def test_charge_lists_have_multiple_charges(text):
    assert has_multiple_charges(text)


@pytest.mark.parametrize(
    "text",
    [
        *(
            "盗窃、",
            "窝藏、包庇",
            "盗窃、抢夺枪支、弹药罪",
            "盗窃、侮辱、故意毁坏尸体",
            "抢劫枪支、弹药",
            "['贩卖、运输毒品']",
        ),
        *("窝藏、转移、隐瞒毒品、毒赃罪", "掩饰、隐瞒犯罪所得、犯罪所得收益罪", "组织、强迫卖淫", "故意杀人 （未遂）"),
        *("犯 盗窃罪", "drunk driving", "刑事/侵犯财产罪/盗窃罪"),
    ],
)
def test_selective_charge_is_a_single_charge(text):
    assert not has_multiple_charges(text)


@pytest.mark.parametrize(
    "text",
    [
        "盗窃罪（第264条）",
        "盗窃 (刑法第264条、第25条)",
        "盗窃罪【《刑法》第二百六十四条第（一）项】",
        "盗窃罪（数额较大）",
    ],
)
def test_parenthetical_is_not_part_of_the_charge(text):
    assert (normalize_charge(text), has_multiple_charges(text)) == ("盗窃罪", False)
