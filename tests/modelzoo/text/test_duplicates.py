import random

import pytest

from modelzoo.text import duplicates
from modelzoo.text.duplicates import SKETCH_SIZE, SketchIndex, are_near_duplicates, compute_digest, compute_sketch


def make_random_text(seed, length=300):
    return "".join(map(chr, random.Random(seed).choices(range(0x6000, 0x7000), k=length)))


def test_digest_ignores_only_whitespace_and_punctuation():
    assert compute_digest("盗窃，3次。", "甲") == compute_digest("盗窃, 3 次\n", "甲")
    assert (
        len(
            {
                compute_digest("盗窃3次", "甲"),
                compute_digest("盗窃4次", "甲"),
                compute_digest("盗窃3", "次甲"),
                compute_digest("盗窃3次", "甲𠮷"),
            }
        )
        == 4
    )


@pytest.mark.parametrize("shared_length", [50, 150, 250])
def test_sketches_estimate_jaccard_similarity(shared_length):
    byte_matches = []
    for seed in range(40):
        first, second = (
            make_random_text(seed),
            make_random_text(seed)[:shared_length] + make_random_text(seed + 100, 300 - shared_length),
        )
        byte_matches += [a == b for a, b in zip(compute_sketch(first), compute_sketch(second), strict=True)]
    jaccard = (shared_length - 3) / (2 * 297 - (shared_length - 3))
    assert sum(byte_matches) / (40 * SKETCH_SIZE) == pytest.approx(jaccard, abs=0.03)


def test_sketch_ignores_aliases():
    assert compute_sketch("被告人伙同同案人乙殴打被害人甲") == compute_sketch("同案人A伙同被告人，殴打丙某")


def test_index_matches_brute_force_search(monkeypatch):
    monkeypatch.setattr(duplicates, "MAX_PENDING_SKETCHES", 40)
    sketches = [
        compute_sketch(make_random_text(number % 70) + make_random_text(1000 + number, 30)) for number in range(200)
    ]
    index = SketchIndex(sketches[:50])
    for position in range(50, 200):
        assert index.find_near_duplicates(sketches[position]) == [
            other for other in range(position) if are_near_duplicates(sketches[other], sketches[position])
        ]
        assert len(index.find_near_duplicates(sketches[position])) == position // 70
        index.add(sketches[position])


@pytest.mark.parametrize("text", ["", "。", "盗", make_random_text(1, 10_000)])
def test_text_of_any_length_matches_only_itself(text):
    assert SketchIndex([compute_sketch(make_random_text(2)), compute_sketch(text)]).find_near_duplicates(
        compute_sketch(text)
    ) == [1]
