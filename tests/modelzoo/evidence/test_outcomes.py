import pytest

from modelzoo.evidence.outcomes import is_attempt, is_repaid_in_time


@pytest.mark.parametrize(
    ("fact", "expected"),
    [
        ("被告人持刀逼甲某交出钱包，因甲某呼救而未能得逞。", True),
        ("被告人撬开房门，尚未窃得财物即被抓获。", True),
        ("被告人窃得手机一部，又撬邻居的门，未得逞。", False),
        ("被告人诈骗9万元，其中2万元未遂。", False),
        ("被告人将甲某杀死后自杀未遂。", False),
        ("2020年1月，被告人盗窃手机。2020年2月，被告人盗窃电脑未遂。", False),
    ],
)
def test_an_attempt_is_a_single_act_that_failed(fact, expected):
    assert is_attempt(fact) is expected


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        ("同年12月2日全部归还。", True),
        ("次年2月5日归还。", True),
        ("次年2月6日归还。", False),
        ("2020年2月归还。", False),
        ("同年12月2日归还部分。", False),
        ("同年12月2日转入股市。后来归还。", False),
        ("至今未还。", False),
    ],
)
def test_the_three_month_repayment_period_is_computed_from_the_dates(ending, expected):
    assert is_repaid_in_time(f"2019年11月5日，被告人挪用公款9万元，{ending}") is expected
