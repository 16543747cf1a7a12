import numpy as np

from modelzoo.text.duplicates import SKETCH_SIZE, are_near_duplicates
from modelzoo.text.overlap import flag_near_duplicates


def test_flags_equal_those_of_comparing_all_pairs():
    rng = np.random.default_rng(1)
    originals, copies = rng.integers(256, size=(2, 200, SKETCH_SIZE), dtype=np.uint8)
    for index, (original, copy) in enumerate(zip(originals, copies, strict=True)):
        shared = rng.permutation(SKETCH_SIZE)[: 44 + index % 8]  # on both sides of the threshold, 48
        copy[shared] = original[shared]
    sketches, queries = ([row.tobytes() for row in rows] for rows in (originals, copies))
    expected = [any(are_near_duplicates(query, sketch) for sketch in sketches) for query in queries]
    assert flag_near_duplicates(queries, sketches) == expected


def test_empty_sketches_and_sets_match_nothing():
    assert flag_near_duplicates([b"", bytes(SKETCH_SIZE)], [b""]) == [False, False]
    assert flag_near_duplicates([], [bytes(SKETCH_SIZE)]) == []
