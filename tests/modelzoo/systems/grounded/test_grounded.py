import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import ExtraTreesRegressor

from modelzoo import systems
from modelzoo.case import PreparedCase
from modelzoo.errors import InputError
from modelzoo.evidence.checker import Verdict
from modelzoo.metrics import count
from modelzoo.systems.grounded import forest
from modelzoo.text.prepare import prepare


def make_case(charge, fact, rationale="", case_id="x"):
    return prepare(case_id, charge, fact, rationale)


def train_system(*cases):
    system = systems.create("grounded")
    system.fit(cases, [])
    return system


def test_grounded_outperforms_retrieval_and_contradicts_no_fact(grounded_system, synthetic_cases, held_out_cases):
    def compute_scores(system):
        return count(
            held_out_cases, zip([case.id for case in held_out_cases], system.generate(held_out_cases), strict=True)
        ).scores()

    baseline = systems.create("bm25_charge")
    baseline.fit(synthetic_cases[55:], [])
    scores, baseline_scores = compute_scores(grounded_system), compute_scores(baseline)
    assert scores["bleu"] > baseline_scores["bleu"]
    assert scores["detail_f1"] > baseline_scores["detail_f1"] + 5
    assert scores["checker_contradicted"] == 0 < baseline_scores["checker_contradicted"]


@pytest.mark.parametrize(
    ("charge", "fact", "stated"),
    [
        ("故意伤害罪", "被告人因琐事将被害人甲、被害人乙打伤。经鉴定，被害人甲、被害人乙均为重伤二级。", "二人重伤"),
        ("交通肇事罪", "被告人驾车发生事故，致甲某、乙某、丙某死亡。被告人负事故同等责任。", "三人死亡"),
        ("交通肇事罪", "被告人驾车发生事故，致甲某、乙某、丙某死亡。被告人负事故同等责任。", "同等责任"),
        ("诈骗罪", "2020年1月，被告人骗取甲某30万元。2020年2月，被告人骗取乙某40万元。", "数额特别巨大"),
    ],
)
def test_a_draft_states_the_facts_own_details_with_their_evidence(grounded_system, charge, fact, stated):
    review = grounded_system.create_draft(make_case(charge, fact)).review
    assert stated in review.rationale
    assert all(finding.result.verdict is Verdict.SUPPORTED and finding.result.evidence for finding in review.findings)


def test_case_specific_clauses_of_a_precedent_are_dropped():
    fact = "2019年3月4日，被告人在青岚县驾驶摩托车向甲某贩卖海洛因{}克。"
    rationale = "被告人违反国家毒品管理法规，于2019年3月4日在青岚县，伙同甲某，驾驶摩托车，贩卖毒品海洛因{}克"
    system = train_system(*(make_case("贩卖毒品罪", fact.format(n), rationale.format(n), str(n)) for n in (3, 4)))
    new_case = make_case("贩卖毒品罪", "2021年8月，被告人在望江区贩卖冰毒0.7克。")
    assert system.generate([new_case]) == ["被告人违反国家毒品管理法规，贩卖毒品冰毒0.7克"]
    assert "克" not in system.generate([replace(new_case, fact="被告人在望江区贩卖冰毒一包。")])[0]


def test_the_job_title_comes_from_the_fact_or_is_omitted():
    fact = "被告人在担任{}期间，收受甲某现金。"
    rationale = "被告人身为国家工作人员，在担任{}期间，非法收受他人财物"
    titles = ("青岚县水利局局长", "望江区第二医院院长", "云台镇镇长", "南坪县粮站站长")
    system = train_system(
        *(make_case("受贿罪", fact.format(title), rationale.format(title), title) for title in titles)
    )
    with_title, without_title = system.generate(
        [make_case("受贿罪", fact.format("某市港务处处长")), make_case("受贿罪", "被告人收受现金。")]
    )
    assert "在担任某市港务处处长期间" in with_title
    assert "担任" not in without_title


@pytest.mark.parametrize(("use", "variant"), [("用于赌博", "非法活动"), ("用于炒股", "营利活动"), ("用于治病", None)])
def test_an_offense_variant_requires_evidence_in_the_fact(use, variant):
    fact, rationale = "被告人挪用公款{}。", "被告人利用职务上的便利，挪用公款归个人使用，进行{}"
    uses = [("买私彩", "非法活动"), ("做生意", "营利活动")] * 3
    system = train_system(
        *(make_case("挪用公款罪", fact.format(purpose), rationale.format(wording)) for purpose, wording in uses)
    )
    (draft,) = system.generate([make_case("挪用公款罪", fact.format(use))])
    assert [name for name in ("非法活动", "营利活动") if name in draft] == [variant] * bool(variant)


@pytest.mark.parametrize(
    ("charge", "fact", "draft"),
    [
        ("拒不执行裁定罪", "被告人转移存款，致使裁定无法执行。", "对人民法院的裁定有能力执行而拒不执行"),
        ("利用影响力受贿罪", "被告人通过其兄为甲某揽得工程，收受现金。", "通过国家工作人员职务上的行为，为请托人"),
        ("重大责任事故罪", "被告人违章指挥吊装，致甲某、乙某死亡。", "因而发生重大伤亡事故，致二人死亡"),
    ],
)
def test_an_unseen_charge_uses_the_statutory_wording(grounded_system, charge, fact, draft):
    assert draft in grounded_system.generate([make_case(charge, fact)])[0]


def test_an_attempt_is_stated_without_a_death_or_an_amount(grounded_system):
    murder = make_case("故意杀人罪", "被告人持刀捅刺甲某，欲将其杀死，被人制止而未得逞。经鉴定，甲某的损伤为轻伤。")
    theft = make_case("盗窃罪", "被告人撬开房门，尚未窃得财物即被抓获。")
    for draft in grounded_system.generate([murder, theft]):
        assert draft.endswith("未得逞")
        assert "死亡" not in draft
        assert "数额" not in draft


def test_a_demanded_bribe_is_stated_as_demanded_and_its_total_keeps_the_facts_multiplier():
    fact, rationale = "被告人收受甲某{}万元。", "被告人利用职务上的便利，非法收受他人财物共计{}万元"
    system = train_system(*(make_case("受贿罪", fact.format(n), rationale.format(n), str(n)) for n in range(4, 9)))
    (draft,) = system.generate([make_case("受贿罪", "1、被告人向甲某索要现金4万元。2、被告人向乙某索要现金5.5万元。")])
    assert "索取他人财物共计9.5万元" in draft


@pytest.mark.parametrize(("repaid", "overdue"), [("4月2日", False), ("9月2日", True)])
def test_money_repaid_in_time_is_not_stated_as_overdue(repaid, overdue):
    fact = "2019年3月5日，被告人挪用本单位资金，同年{}归还。"
    rationale = "被告人利用职务上的便利，挪用本单位资金，超过三个月未还"
    system = train_system(*(make_case("挪用资金罪", fact.format(f"{n}月1日"), rationale, str(n)) for n in range(7, 12)))
    assert ("超过三个月" in system.generate([make_case("挪用资金罪", fact.format(repaid))])[0]) is overdue


def test_the_charge_changes_the_rationale(grounded_system):
    fact = "被告人持刀捅刺被害人甲，致被害人甲死亡。"
    injury, murder = grounded_system.generate([make_case("故意伤害罪", fact), make_case("故意杀人罪", fact)])
    assert "伤害" in injury
    assert "伤害" not in murder
    assert grounded_system.review_rationale(make_case("故意伤害罪", fact), injury).reads_like == "故意伤害罪"
    assert grounded_system.review_rationale(make_case("盗窃罪", fact), injury).reads_like == "故意伤害罪"


def test_an_unseen_charge_uses_no_wording_from_unrelated_charges(grounded_system):
    draft = grounded_system.create_draft(make_case("伪造公司印章罪", "被告人私刻某公司印章一枚，骗取他人信任。"))
    assert (draft.review.rationale, draft.precedent_count, draft.review.reads_like) == ("被告人伪造公司印章", 0, None)


def test_a_draft_is_independent_of_the_batch_and_the_reference(grounded_system, held_out_cases):
    cases = held_out_cases[:12]
    batch_outputs = grounded_system.generate(cases)
    assert grounded_system.generate(cases[::-1])[::-1] == batch_outputs
    assert [
        grounded_system.create_draft(PreparedCase("", case.charge, [], fact=case.fact)).review.rationale
        for case in cases
    ] == batch_outputs


def test_a_saved_model_gives_the_same_outputs_without_torch_or_scikit_learn(grounded_system, held_out_cases, tmp_path):
    grounded_system.save(tmp_path / "model")
    cases = [PreparedCase("", case.charge, [], fact=case.fact) for case in held_out_cases[:11]]
    script = f"""import sys
from modelzoo.case import PreparedCase
from modelzoo.systems import load
system, cases = load({str(tmp_path / "model")!r}), {cases!r}
print(system.generate(cases), system.predictor.predict([cases[0].fact]), {{"torch", "sklearn"}} & sys.modules.keys())"""
    output = subprocess.check_output([sys.executable, "-c", script], text=True)
    assert output == f"{grounded_system.generate(cases)} {grounded_system.predictor.predict([cases[0].fact])} set()\n"


def test_training_accepts_one_case_without_details_and_rejects_zero_cases():
    single_case = make_case("重婚罪", "被告人在婚姻存续期间又与他人登记结婚。", "被告人有配偶而重婚")
    assert "重婚" in train_system(single_case).generate([single_case, replace(single_case, fact="")])[1]
    with pytest.raises(InputError, match="no training cases"):
        train_system()


def test_forest_predictions_match_scikit_learn():
    rows = np.random.default_rng(0).normal(size=(300, 6))
    labels = rows[:, 0] * rows[:, 1] > 0
    oracle = ExtraTreesRegressor(**forest.TREE_PARAMETERS, random_state=3).fit(rows[:200], labels[:200])
    assert forest.ExtraTreesForest.fit(rows[:200], labels[:200], 3)(rows[200:]) == pytest.approx(
        oracle.predict(rows[200:])
    )
