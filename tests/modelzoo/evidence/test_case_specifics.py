import pytest

from modelzoo.evidence.case_specifics import extract_drug_name, extract_job_titles
from modelzoo.evidence.quantities import find_quantities


@pytest.mark.parametrize(
    ("fact", "expected"),
    [
        ("被告人利用担任青岚县水利局（以下简称水利局）局长的职务便利，收受现金。", "青岚县水利局局长"),
        ("被告人在任云台镇镇长期间收钱。后被告人利用其担任青岚县副县长职务之便再次收钱。", "云台镇镇长、青岚县副县长"),
        ("被告人在担任青岚县粮站站长期间收钱。被告人利用担任站长的职务便利卖粮。", "青岚县粮站站长"),
        ("被告人得知甲某在担任云台镇镇长期间分管工程，便送去现金。", ""),
        ("被告人利用担任出纳并保管公章的职务便利，取走现金。", ""),
    ],
)
def test_job_titles_are_the_defendants_and_deduplicated(fact, expected):
    assert extract_job_titles(fact) == expected


@pytest.mark.parametrize(
    ("fact", "expected"),
    [("查获冰毒一包，检出甲基苯丙胺。", "甲基苯丙胺"), ("卖出冰毒一包。", "冰毒"), ("查获海洛因和氯胺酮。", "")],
)
def test_a_drug_name_is_extracted_only_if_unique(fact, expected):
    assert extract_drug_name(fact) == expected


def test_an_amount_with_four_digit_groups_is_one_quantity():
    assert [quantity.value for quantity in find_quantities("赌资1234，5678元，另有300元，2015年退还")] == [
        12345678,
        300,
    ]
