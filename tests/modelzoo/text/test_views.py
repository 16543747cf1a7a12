"""Tests of the extraction of a rationale from a court view."""

import pytest

from modelzoo.text.judgments import Conviction, extract_view_rationale

GROUNDS = "被告人王大海以非法占有为目的，秘密摘取他人果实，数额较大"
HOLDING = f"{GROUNDS}，其行为已构成盗窃罪。"
SENTENCING = "被告人系初犯，可以从轻处罚。依照刑法之规定，判决如下："
VERDICT = "\n被告人王大海犯盗窃罪，判处拘役三个月。"
INDICTMENT = "刑事判决书\n公诉机关指控，被告人王大海夜间翻入果园，摘走樱桃，其行为已构成盗窃罪，提请依法判处。\n"


@pytest.mark.parametrize("conviction", [Conviction("王大海", "盗窃罪"), Conviction("", "")])
@pytest.mark.parametrize(
    "view",
    [
        GROUNDS,
        f"本院认为：{GROUNDS}",
        HOLDING,
        f"本院经审理认为，{HOLDING}{SENTENCING}",
        f"{INDICTMENT}本院认为，{HOLDING}{SENTENCING}{VERDICT}",
        f"{INDICTMENT}二、法律分析：\n{HOLDING}{SENTENCING}{VERDICT}",
        f"{INDICTMENT}经审理查明，被告人王大海摘走樱桃。{HOLDING}{SENTENCING}{VERDICT}",
    ],
)
def test_view_or_judgment_is_cut_to_the_rationale(view, conviction):
    assert extract_view_rationale(view, conviction) == GROUNDS


@pytest.mark.parametrize(
    ("statutory_name", "selected_name"),
    [
        ("走私、贩卖、运输、制造毒品罪", "运输毒品罪"),
        ("拒不执行判决、裁定罪", "拒不执行裁定罪"),
        ("窝藏、包庇罪", "窝藏罪"),
        ("非法制造、买卖、运输、邮寄、储存枪支、弹药、爆炸物罪", "非法储存爆炸物罪"),
        ("伪造、变造、买卖国家机关公文、证件、印章罪", "买卖国家机关证件罪"),
        ("引诱、容留、介绍卖淫罪", "容留、介绍卖淫罪"),
    ],
)
def test_statutory_name_of_a_selective_charge_matches_the_selected_acts(statutory_name, selected_name):
    view = f"本院认为，{GROUNDS}，其行为已构成{selected_name}。{SENTENCING}"
    assert extract_view_rationale(view, Conviction("", statutory_name)) == GROUNDS


@pytest.mark.parametrize(
    ("view", "charge"),
    [
        (f"本院认为，{HOLDING}{SENTENCING}", "诈骗罪"),
        (f"本院认为，{HOLDING}", "盗窃、侮辱、故意毁坏尸体、尸骨、骨灰罪"),
        (f"本院认为，{HOLDING}", "theft"),
        ("本院认为，公诉机关指控的罪名成立。", "盗窃罪"),
        (f"本院认为，{SENTENCING}{VERDICT}", ""),
        ("本院认为，被告人王大海、李小山构成盗窃罪。", "盗窃罪"),
        ("本院认为，", ""),
        ("", ""),
    ],
)
def test_view_without_grounds_for_the_charge_has_no_rationale(view, charge):
    assert extract_view_rationale(view, Conviction("", charge)) == ""


def test_grounds_that_name_the_defendant_are_preferred():
    view = f"本院认为，被告人李小山多次进入他人果园摘取果实，其行为已构成盗窃罪。{HOLDING}{SENTENCING}"
    assert extract_view_rationale(view, Conviction("王大海", "盗窃罪")) == GROUNDS
