"""Tests of the parser and masking on real judgments. Run with -s to print the figures in docs/parsing.md.

Each test runs on a sample, and as a slow test on all the data. `select_limit` picks the limit for the current scale.
"""

import json
import lzma
import re
from collections import Counter
from itertools import islice, pairwise

import pytest

from benchmarks.harness import read_rows
from modelzoo.text.charges import has_multiple_charges
from modelzoo.text.judgments import SkipReason, parse
from modelzoo.text.masks import anonymize_text, mask, strip_opening
from modelzoo.text.prepare import prepare

SAMPLE_SIZE = 300  # leading rows of each file, which is sorted by a hash

LEGAL_TERMS = """
被告人 被害人 证人 陈述 供述 明知 非法占有 交通安全法 管理法规 许可证 林木 钱财 牟利 黄金 全部责任 主要责任
轻伤 重伤 死亡 数额 情节 严重 职务 公款 国家工作人员 甲基苯丙胺 海洛因 乙醇 人民币 万元 公安机关 安全 程度
方法 谅解 自首
"""
CONCLUSION_REGEX = "(?:构成|触犯|应当?以)[^，。]{2,20}罪|公诉机关认为|本院认为|建议[^，。]{0,10}判处"
EVIDENCE_REGEX = r"[下以]列?下?证据|等证据|证人证言|证言[，：]?证[实明]|\d[、.．）][^，。]{2,30}，?证实|供述："
HEADER_OR_LABEL_REGEX = r"^[^。]{0,80}刑事判决书[^。]{0,80}审\s*判|起诉书文号|指控情况|本院意见|独任审判|来自北大"


@pytest.fixture(
    scope="module", params=[SAMPLE_SIZE, pytest.param(None, marks=pytest.mark.slow)], ids=["sample", "full"]
)
def row_limit(request):
    return request.param


@pytest.fixture
def select_limit(row_limit):
    return lambda sample, full: sample if row_limit else full


@pytest.fixture(scope="module")
def judgments(test_data, row_limit):
    return parse_judgments(test_data / "judgments", row_limit)


@pytest.fixture(scope="module")
def recent_judgments(test_data, row_limit):
    return parse_judgments(test_data / "recent", row_limit and 2 * row_limit)


@pytest.fixture(scope="module")
def benchmark_rows(test_data):
    return [row for path in sorted(test_data.glob("benchmark/*.jsonl.xz")) for row in read_rows(path)]


@pytest.fixture(scope="module")
def prepared_cases(judgments):
    return [
        (case, prepare(judgment_id, case.charge, case.fact, case.rationale, case.defendant, parsed.people))
        for judgment_id, (_, parsed) in judgments.items()
        for case in parsed.cases
    ]


def parse_judgments(directory, row_limit):
    """Return the text and the parse result by id, for the first `row_limit` rows of each file in `directory`."""
    rows = []
    for path in sorted(directory.glob("*.jsonl.xz")):
        with lzma.open(path, "rt", encoding="utf-8") as lines:
            rows += map(json.loads, islice(lines, row_limit))
    return {row["id"]: (row["text"], parse(row["text"])) for row in rows}


def report_rate(name, outcomes):
    outcomes = list(outcomes)
    print(f"\n{name}: {sum(outcomes)} of {len(outcomes)}, {sum(outcomes) / len(outcomes):.2%}")
    return sum(outcomes) / len(outcomes)


def compute_bigram_dice(actual, expected):
    """Return the Dice coefficient of the character bigrams, ignoring whitespace."""
    actual_bigrams, expected_bigrams = (
        Counter(pairwise(text)) for text in ("".join(actual.split()), "".join(expected.split()))
    )
    return 2 * (actual_bigrams & expected_bigrams).total() / (actual_bigrams.total() + expected_bigrams.total())


def has_multiple_convictions(text):
    """Return whether a first-instance verdict has several sentences, by a heuristic independent of the parser."""
    verdict = text.rpartition("判决如下")[2].partition("如不服")[0]
    is_first_instance = "判决如下" in text and not re.search("上诉人|原审被告", text[:600])
    return is_first_instance and len(re.findall("犯[^，。；]{2,40}罪[，,]?(?:判处|免)", verdict)) > 1


def contains_name(name, case):
    return name in f"{case.fact} {case.rationale} {''.join(case.fact_words)} {''.join(case.rationale_words)}"


def test_yield_of_single_cases(judgments, select_limit):
    cases = [case for _, parsed in judgments.values() for case in parsed.cases]
    print("\nskipped:", dict(Counter(str(parsed.skipped) for _, parsed in judgments.values() if parsed.skipped)))
    counts = Counter((case.single, bool(case.rationale)) for case in cases)
    print("cases by (single, has a rationale):", dict(counts))
    assert counts[True, True] >= select_limit(sample=493, full=4060)


def test_yield_of_judgments_with_several_defendants_or_charges(judgments, select_limit):
    has_cases = (bool(parsed.cases) for text, parsed in judgments.values() if has_multiple_convictions(text))
    assert report_rate("multiple convictions", has_cases) >= select_limit(sample=0.99, full=0.975)


def test_yield_of_recent_judgments(recent_judgments, select_limit):
    results = [parsed for _, parsed in recent_judgments.values()]
    print("\nskipped:", dict(Counter(str(parsed.skipped) for parsed in results if parsed.skipped)))
    has_cases = (bool(parsed.cases) for parsed in results)
    assert report_rate("yields a case", has_cases) >= select_limit(sample=0.963, full=0.962)
    assert report_rate("no fact", (parsed.skipped == SkipReason.NO_FACT for parsed in results)) <= 0.004


def test_recent_facts_rarely_contain_a_header_label_conclusion_or_evidence(recent_judgments, select_limit):
    facts = [case.fact for _, parsed in recent_judgments.values() for case in parsed.cases]
    assert not [fact for fact in facts if re.search(HEADER_OR_LABEL_REGEX, fact)]
    has_other_section = (bool(re.search(f"{CONCLUSION_REGEX}|{EVIDENCE_REGEX}", fact)) for fact in facts)
    assert report_rate("contains another section", has_other_section) <= select_limit(sample=0.004, full=0.001)


def test_agreement_with_the_benchmark(judgments, benchmark_rows, select_limit):
    """A skipped judgment counts as a mismatch. If a judgment has several cases, the first is compared."""
    pairs = [(row, judgments[row["id"]][1].cases[:1]) for row in benchmark_rows if row["id"] in judgments]
    charge_matches = (any(case.charge == row["charge"] for case in first_cases) for row, first_cases in pairs)
    assert report_rate("charge", charge_matches) >= 0.995
    text_matches = (
        any(
            min(compute_bigram_dice(case.fact, row["fact"]), compute_bigram_dice(case.rationale, row["rationale"]))
            >= 0.8
            for case in first_cases
        )
        for row, first_cases in pairs
    )
    assert report_rate("fact and rationale", text_matches) >= select_limit(sample=0.925, full=0.91)


def test_facts_rarely_leak_the_charge_conclusion_or_evidence(judgments):
    """The heuristics are independent of the parser, and also match legitimate uses of the words in a narrative."""
    cases = [case for _, parsed in judgments.values() for case in parsed.cases]
    has_charge = (case.charge in case.fact or f"涉嫌{case.charge[:-1]}" in case.fact for case in cases)
    assert report_rate("names its charge", has_charge) <= 0.002
    has_conclusion = (bool(re.search(CONCLUSION_REGEX, case.fact)) for case in cases)
    assert report_rate("contains a conclusion", has_conclusion) <= 0.002
    assert report_rate("contains evidence", (bool(re.search(EVIDENCE_REGEX, case.fact)) for case in cases)) <= 0.002


def test_no_real_charge_is_detected_as_multiple_charges(judgments, benchmark_rows):
    charges = {case.charge for _, parsed in judgments.values() for case in parsed.cases}
    assert not list(filter(has_multiple_charges, charges | {row["charge"] for row in benchmark_rows}))


def test_defendant_name_is_removed(prepared_cases, benchmark_rows, row_limit, select_limit):
    judgment_leaks = (contains_name(extracted.defendant, case) for extracted, case in prepared_cases)
    assert report_rate("name leaks, judgments", judgment_leaks) <= select_limit(sample=0.003, full=0.002)
    ready_case_leaks = (contains_name(row["defendant"], prepare(**row)) for row in benchmark_rows[:row_limit])
    assert report_rate("name leaks, pre-extracted cases", ready_case_leaks) <= 0.002


def test_defendant_name_is_removed_when_the_defendant_field_is_empty(benchmark_rows, row_limit):
    leaks = (contains_name(row["defendant"], prepare(**row | {"defendant": ""})) for row in benchmark_rows[:row_limit])
    assert report_rate("name leaks, no defendant given", leaks) <= 0.002


def test_prepare_is_idempotent(prepared_cases, row_limit):
    pairs = ((case, prepare("", case.charge, case.fact, case.rationale)) for _, case in prepared_cases[:row_limit])
    matches = ((first.fact, first.rationale) == (second.fact, second.rationale) for first, second in pairs)
    assert report_rate("idempotent", matches) >= 0.985


def test_legal_terms_are_not_masked(prepared_cases, select_limit):
    has_masked_term = (
        any(masked.count(term) < text.count(term) for term in LEGAL_TERMS.split())
        for extracted, case in prepared_cases
        if extracted.single
        for text, masked in [(extracted.fact + extracted.rationale, "".join([*case.fact_words, *case.rationale_words]))]
    )
    assert report_rate("a legal term is masked", has_masked_term) <= select_limit(sample=0.006, full=0.002)


def test_anonymized_and_raw_rationales_have_the_same_masked_form(prepared_cases, select_limit):
    matches = (
        strip_opening(mask(anonymize_text(case.rationale, {}))) == strip_opening("".join(case.rationale_words))
        for extracted, case in prepared_cases
        if extracted.single and extracted.rationale
    )
    assert report_rate("same masked form", matches) >= select_limit(sample=0.965, full=0.97)
