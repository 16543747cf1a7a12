import re
from collections import Counter
from random import Random

import pytest

from cvplatform.demo.judgments import generate_judgments
from cvplatform.demo.judgments.grammar import TemplateExpander
from modelzoo.metrics import count
from modelzoo.systems import create
from modelzoo.text.judgments import SkipReason, parse
from modelzoo.text.prepare import prepare

# Lower bounds of 较大, 巨大 and 特别巨大: first from 法释〔2016〕9号, then the highest that a province may set.
THRESHOLDS = {
    "贪污罪": (30_000, 200_000, 3_000_000),
    "职务侵占罪": (60_000, 1_000_000),
    "盗窃罪": (3_000, 100_000, 500_000),
    "抢夺罪": (3_000, 80_000),
    "诈骗罪": (10_000, 100_000, 500_000),
}


@pytest.fixture(scope="module")
def parsed():
    return [parse(judgment["text"]) for judgment in generate_judgments(600, seed=1)]


@pytest.fixture(scope="module")
def extracts(parsed):
    return [extract for judgment in parsed for extract in judgment.cases]


def test_slot_values_are_constant_within_a_judgment():
    phrases = {"harm": [{"fact": "骨折", "view": "轻伤"}, {"fact": "失明", "view": "重伤"}], "n": "[1..[2|3]]"}
    texts = {TemplateExpander(phrases, Random(seed)).expand("{harm.fact}{harm.view}{n}{n}") for seed in range(200)}
    assert texts == {injury + n * 2 for injury in ("骨折轻伤", "失明重伤") for n in "123"}


def test_judgments_depend_on_the_seed_and_not_on_the_count():
    assert list(generate_judgments(30, seed=1))[:10] == list(generate_judgments(10, seed=1))
    judgments = [*generate_judgments(30, seed=1), *generate_judgments(30, seed=2)]
    assert len({judgment["id"] for judgment in judgments}) == len({judgment["text"] for judgment in judgments}) == 60


def test_no_template_syntax_remains_in_the_text():
    assert not [
        judgment
        for judgment in generate_judgments(2000)
        if re.search(r"[\[\]{}|\\]|\.\.|[，。][，。]", judgment["text"])
    ]


def test_the_parser_finds_one_case_in_each_judgment_and_skips_the_rulings(parsed, extracts):
    assert [len(judgment.cases) for judgment in parsed] == ([1] * 19 + [0]) * 30
    assert {judgment.skipped for judgment in parsed} == {None, SkipReason.APPEAL, SkipReason.RULING}
    assert all(case.single and case.rationale.startswith(f"被告人{case.defendant}") for case in extracts)
    charges = Counter(case.charge for case in extracts)
    assert len(charges) == 11
    assert min(charges[charge] for charge in ("故意杀人罪", "过失致人死亡罪", "职务侵占罪", "贪污罪")) > 40


@pytest.mark.parametrize("charge", THRESHOLDS)
def test_the_tier_follows_from_the_amounts(extracts, charge):
    tiers = set()
    for case in (case for case in extracts if case.charge == charge):
        amounts = [int(amount) for amount in re.findall(r"(\d+)元", case.fact)]
        total = sum(amounts[:3])  # a fourth is the stated sum of three acts
        assert amounts[3:] in ([], [total])
        tier = ("none", "较大", "巨大", "特别巨大")[sum(total >= bound for bound in THRESHOLDS[charge])]
        assert case.rationale.endswith(f"数额{tier}")
        tiers.add(tier)
    assert len(tiers) == len(THRESHOLDS[charge])


@pytest.mark.parametrize(
    ("in_fact", "in_rationale"),
    [
        ("轻伤", "轻伤"),
        ("重伤", "重伤"),
        ("死亡", "死亡"),
        ("乘车人", "二人死亡"),
        ("主要责任", "主要责任"),
        ("驾车逃离|逃逸|逃避追究", "逃逸"),
        ("进入被害人.{2,3}家中", "入户"),
        ("另案处理|在逃|已判刑", "伙同|结伙"),
        (r"(\d元.*){3}", "多次"),
    ],
)
def test_detail_is_in_the_rationale_if_and_only_if_it_is_in_the_fact(extracts, in_fact, in_rationale):
    pairs = {(bool(re.search(in_fact, case.fact)), bool(re.search(in_rationale, case.rationale))) for case in extracts}
    assert pairs == {(True, True), (False, False)}


def test_masked_facts_are_distinct_and_separate_the_baselines(extracts):
    cases = [prepare(str(n), case.charge, case.fact, case.rationale, case.defendant) for n, case in enumerate(extracts)]
    assert len({tuple(case.fact_words) for case in cases}) == len(cases)
    train, test, scores = cases[:400], cases[400:], []
    for name in ("rand_all", "rand_charge", "bm25_charge"):
        system = create(name)
        system.fit(train, [])
        outputs = {case.id: output for case, output in zip(test, system.generate(test), strict=True)}
        scores.append(count(test, outputs).scores()["bleu"])
    assert scores[0] + 10 < scores[1] < scores[2] - 5 < 80
