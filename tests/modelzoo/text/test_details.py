import random
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from modelzoo.text.details import DETAIL_REGEXES, corrupt, find_details
from modelzoo.text.masks import anonymize_text, mask


def extract_kind_value_pairs(text):
    return {(detail.kind.value, detail.value) for detail in find_details(text)}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("致一人轻伤二级", {("lightly_injured", "1"), ("harm", "轻伤"), ("harm_grade", "二级")}),
        ("致１人轻伤（２级）", {("lightly_injured", "1"), ("harm", "轻伤"), ("harm_grade", "二级")}),
        ("致两人轻微伤", {("slightly_injured", "2"), ("harm", "轻微伤")}),
        ("致十二人当场死亡", {("deaths", "12"), ("harm", "死亡")}),
        ("造成死亡二人的事故", {("deaths", "2"), ("harm", "死亡")}),
        ("造成一死三伤", {("deaths", "1"), ("harm", "死亡")}),
        ("负全责，肇事后逃逸", {("liability", "全部责任"), ("flight", "逃逸")}),
        ("结伙入室行窃5次", {("jointly", "伙同"), ("entry", "入户"), ("repeated", "多次")}),
        ("数额均属特别巨大", {("amount", "数额特别巨大")}),
        ("有其他特别严重情节", {("gravity", "情节特别严重")}),
        ("第三次作案，此前作案两次", set()),
        ("赔付死亡赔偿金，与人合伙经营", set()),
        ("不构成轻伤，没有逃逸，尚未造成严重后果，不属于入户", set()),
    ],
)
def test_wording_variants_are_normalized(text, expected):
    assert extract_kind_value_pairs(text) == expected


def test_every_canonical_value_matches_its_own_regex():
    for kind, values in DETAIL_REGEXES.items():
        for value in values.keys() - {"中止", "无证"}:  # these two match only with an adjacent word
            assert extract_kind_value_pairs(value) == {(kind.value, value)}


def test_raw_anonymized_and_masked_text_have_the_same_details():
    raw = "被告人王大海伙同李某作案3次，窃得12000元，数额较大，致2人轻伤1级"
    assert (
        extract_kind_value_pairs(raw)
        == extract_kind_value_pairs(anonymize_text(raw, {}))
        == extract_kind_value_pairs(mask(raw))
    )
    assert len(extract_kind_value_pairs(raw)) == 6


def test_offsets_count_characters():
    text = "𠮷某，数额巨大"
    (detail,) = find_details(text)
    assert text[detail.start : detail.end] == "数额巨大"


@pytest.mark.parametrize("text", ["致一人重伤二级，负事故的主要责任", "窃取财物，数额较大", "情节严重", "致3人死亡"])
def test_corrupt_changes_exactly_one_value(text):
    for seed in range(30):
        corrupted = corrupt(text, random.Random(seed))
        before, after = ([detail.value for detail in find_details(version)] for version in (text, corrupted))
        assert sum(old != new for old, new in zip(before, after, strict=True)) == 1


def test_corrupt_replaces_a_single_valued_detail_with_its_opposite():
    assert corrupt("伙同他人抢夺财物", random.Random(0)) == "独自抢夺财物"


@pytest.mark.parametrize("text", ["明知是毒品而贩卖", "经抢救无效死亡", ""])
def test_corrupt_returns_none_without_a_grammatical_replacement(text):
    assert corrupt(text, random.Random(0)) is None


FRAGMENTS = "致 一 十 两 3 多 人 名 死亡 死 伤 重伤 轻伤 级 次 不 当场 ， 数额 巨大"


@settings(max_examples=300)
@given(st.lists(st.sampled_from(FRAGMENTS.split())))
def test_details_never_overlap_and_corrupting_changes_the_text(fragments):
    text = "".join(fragments)
    assert all(first.end <= second.start for first, second in pairwise(find_details(text)))
    assert corrupt(text, random.Random(0)) != text
