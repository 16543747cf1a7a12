import tomllib
from importlib.resources import files

import pytest

from modelzoo.case import PreparedCase
from modelzoo.evidence.analysis import FactAnalysis
from modelzoo.evidence.checker import Verdict, check_rationale
from modelzoo.evidence.tiers import THRESHOLD_GRID, TierTable, load_statutory_tiers
from modelzoo.metrics import count
from modelzoo.text.details import DetailKind

ACCIDENT_FACT = "被告人驾车撞倒被害人甲，致被害人甲死亡。经认定，被告人负主要责任。"


def get_verdicts(fact, charge, rationale, tiers=None):
    return {
        finding.value: finding.result.verdict
        for finding in check_rationale(FactAnalysis.from_fact(fact), charge, rationale, tiers)
    }


def make_fact(amount, year=2018):
    return f"{year}年5月，被告人非法取得现金{amount}元。"


def get_supported_tiers(charge, amount, year=2018, tiers=None):
    verdicts = get_verdicts(make_fact(amount, year), charge, "数额较大，数额巨大，数额特别巨大", tiers)
    return [tier.removeprefix("数额") for tier, verdict in verdicts.items() if verdict is Verdict.SUPPORTED]


def test_each_detail_is_supported_contradicted_or_not_found():
    findings = check_rationale(
        FactAnalysis.from_fact(ACCIDENT_FACT), "交通肇事罪", "致一人死亡，负全部责任，肇事后逃逸"
    )
    results = {finding.value: finding.result for finding in findings}
    assert {value: result.verdict for value, result in results.items()} == {
        "1": "supported",
        "死亡": "supported",
        "全部责任": "contradicted",
        "逃逸": "not_found",
    }
    assert results["全部责任"].instead == results["全部责任"].evidence[0].get_text(ACCIDENT_FACT) == "主要责任"


@pytest.mark.parametrize(
    ("charge", "amount", "year", "tier"),
    [
        ("受贿罪", 199_999, 2018, "较大"),
        ("受贿罪", 200_000, 2018, "巨大"),
        ("贪污罪", 2_999_999, 2018, "巨大"),
        ("贪污罪", 3_000_000, 2018, "特别巨大"),
        ("盗窃罪", 200_000, 2018, "巨大"),
        ("盗窃罪", 200_000, 2008, "特别巨大"),
        ("职务侵占罪", 300_000, 2018, "较大"),
        ("职务侵占罪", 300_000, 2010, "巨大"),
        ("职务侵占罪", 300_000, 2027, "巨大"),
    ],
)
def test_a_tier_depends_on_the_charge_and_the_period(charge, amount, year, tier):
    assert get_supported_tiers(charge, amount, year) == [tier]


def test_both_tiers_are_supported_within_the_provincial_range():
    assert get_supported_tiers("盗窃罪", 55_000) == ["较大", "巨大"]


def make_examples(charge, threshold):
    amounts = [threshold * factor for factor in (0.5, 0.8, 0.9, 0.95, 1.05, 1.1, 1.3, 2)] * 2
    return [
        (
            charge,
            FactAnalysis.from_fact(make_fact(int(amount))),
            {(DetailKind.AMOUNT, "数额巨大" if amount > threshold else "数额较大")},
        )
        for amount in amounts
    ]


@pytest.mark.parametrize("charge", ["盗窃罪", "一种新的犯罪"])
def test_training_adjusts_a_threshold_or_infers_a_new_one(charge):
    assert get_supported_tiers(charge, 55_000) != ["巨大"]
    tiers = TierTable.from_state(load_statutory_tiers().fit(make_examples(charge, 40_000)).get_state())
    assert get_supported_tiers(charge, 35_000, tiers=tiers) == ["较大"]
    assert get_supported_tiers(charge, 55_000, tiers=tiers) == ["巨大"]


def test_every_statutory_threshold_is_on_the_grid():
    rows = tomllib.loads((files("modelzoo.evidence") / "statute.toml").read_text("utf-8"))["scales"]
    bounds = {
        bound for row in rows for ranges in row.get("thresholds", {}).values() for pair in ranges for bound in pair
    }
    assert bounds - {float("inf")} <= set(THRESHOLD_GRID)


@pytest.mark.parametrize(
    ("drug", "grams", "tier"), [("冰毒", 50, "数量大"), ("氯胺酮", 499, "数量较大"), ("大麻", 900, "少量")]
)
def test_thresholds_depend_on_the_drug(drug, grams, tier):
    verdicts = get_verdicts(f"被告人贩卖{drug}{grams}克。", "贩卖毒品罪", "少量，数量较大，数量大")
    assert [value for value, verdict in verdicts.items() if verdict is Verdict.SUPPORTED] == [tier]


@pytest.mark.parametrize(
    ("rationale", "harms"),
    [
        ("致人轻伤", {"轻伤": "contradicted"}),
        ("致人重伤", {"重伤": "supported"}),
        ("致人重伤、轻微伤", {"重伤": "supported", "轻微伤": "contradicted"}),
        ("致人重伤、轻伤、轻微伤", {"重伤": "supported", "轻伤": "supported", "轻微伤": "not_found"}),
    ],
)
def test_the_most_severe_harm_must_be_stated(rationale, harms):
    assert get_verdicts("经鉴定，被害人甲为重伤，被害人乙为轻伤。", "故意伤害罪", rationale) == harms


def test_victims_may_be_counted_by_grade():
    fact = "经鉴定，被害人甲为轻伤一级，被害人乙为轻伤二级。"
    assert get_verdicts(fact, "故意伤害罪", "致一人轻伤一级、一人轻伤二级")["1"] == "supported"
    assert get_verdicts(fact, "故意伤害罪", "致一人轻伤")["1"] == "contradicted"


def test_quantities_are_checked():
    verdicts = get_verdicts(
        "被告人贩卖冰毒0.5克，另被查获1克。", "贩卖毒品罪", "贩卖1.5克，其中0.5克，另有7克，不满十克"
    )
    assert verdicts == {"1.5克": "supported", "0.5克": "supported", "7克": "not_found", "十克": "supported"}


def test_the_opposite_of_a_detail_is_contradicted():
    assert get_verdicts("被告人伙同甲某窃得手机。", "盗窃罪", "独自窃取他人财物") == {"独自": "contradicted"}


def test_the_metric_uses_the_fact_and_not_the_reference():
    cases = [PreparedCase(key, "交通肇事罪", [], ["致三人重伤"], ACCIDENT_FACT) for key in "abc"]
    scores = count(cases, {"a": "致人死亡，负主要责任", "b": "负全部责任，且逃逸", "c": "违反法规"}).scores()
    assert (scores["checker_supported"], scores["checker_contradicted"]) == (50, 50)


@pytest.mark.parametrize(
    ("rationale", "charge", "similar_charge"),
    [
        ("身为国家工作人员，利用职务上的便利，非法收受他人财物", "受贿罪", "行贿罪"),
        ("身为非国家工作人员，利用职务上的便利，非法收受他人财物", "非国家工作人员受贿罪", "受贿罪"),
        ("在道路上醉酒驾驶机动车", "危险驾驶罪", "交通肇事罪"),
        ("伪造公司印章", "伪造公司印章罪", "污染环境罪"),
    ],
)
def test_the_metric_reports_whether_a_rationale_fits_its_charge(rationale, charge, similar_charge):
    def compute_score(label):
        return count([PreparedCase("a", label, [], ["参考"])], {"a": rationale}).score("checker_fits_charge")

    assert (compute_score(charge), compute_score(similar_charge), compute_score("")) == (100, 0, None)


def test_the_metric_is_undefined_without_facts():
    assert count([PreparedCase("a", "", [], ["致人死亡"])], {"a": "致人死亡"}).score("checker_supported") is None
