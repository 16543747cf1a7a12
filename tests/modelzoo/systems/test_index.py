from math import log
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rank_bm25 import BM25Plus

from modelzoo.systems.index import QUERY_BATCH_SIZE, Index


def generate_zipf_texts(count, seed):
    """Return texts with Zipf-distributed words, so that both the dense and the sparse block are used."""
    rng, words = Random(seed), [f"w{rank}" for rank in range(1, 600)]
    return [rng.choices(words, [1 / rank for rank in range(1, 600)], k=rng.randint(5, 80)) for _ in range(count)]


def compute_reference_score(query, document, documents, k1, b):
    mean_length = sum(map(len, documents)) / len(documents)
    score = 0
    for word in query:
        if term_count := document.count(word):
            idf = log((len(documents) + 1) / sum(word in other for other in documents))
            score += idf * term_count * (k1 + 1) / (term_count + k1 * (1 - b + b * len(document) / mean_length))
    return score


@pytest.mark.parametrize(("k1", "b"), [(1.5, 0.75), (3, 1), (0.4, 0)])
def test_top_documents_and_scores_match_rank_bm25(k1, b):
    documents, queries = generate_zipf_texts(400, seed=1), generate_zipf_texts(20, seed=2)
    oracle = BM25Plus(documents, k1=k1, b=b, delta=0)
    for query, results in zip(queries, Index.build(documents, k1, b).search(queries, k=10), strict=True):
        scores = oracle.get_scores(query)
        assert [result.position for result in results] == list(np.argsort(-scores, kind="stable")[:10])
        assert [result.score for result in results] == pytest.approx(np.sort(scores)[:-11:-1], rel=1e-12)


@given(
    documents=st.lists(st.lists(st.sampled_from("甲乙丙丁戊"), max_size=6), min_size=1, max_size=15),
    query=st.lists(st.sampled_from("甲乙丙丁戊己"), max_size=6),
    k=st.integers(1, 20),
    k1=st.sampled_from([0, 1.5]),
    b=st.sampled_from([0, 0.75, 1]),
)
def test_scores_follow_the_formula_with_ties_empty_texts_and_unknown_words(documents, query, k, k1, b):
    expected = [compute_reference_score(query, document, documents, k1, b) for document in documents]
    (results,) = Index.build(documents, k1, b).search([query], k)
    assert [score for _, score in results] == pytest.approx(sorted(expected, reverse=True)[:k])
    assert [score for _, score in results] == pytest.approx([expected[position] for position, _ in results])
    assert len({position for position, _ in results}) == len(results)


@pytest.mark.parametrize("size", [1, 2, 4])
def test_term_weights_are_positive_in_a_small_index(size):
    documents = [["被告人", "醉酒"]] * (size // 2) + [["被告人", "盗窃"]] * (size - size // 2)
    index = Index.build(documents)
    assert (index.weights.data > 0).all()
    ((best,),) = index.search([["盗窃"]])
    assert "盗窃" in documents[best.position]
    assert best.score > 0


def test_ties_are_broken_by_position():
    index = Index.build([["乙"], ["甲", "丙"], ["丙", "甲"], ["甲", "丙"]])
    positions = [[position for position, _ in results] for results in index.search([["甲"], ["戊"]], k=2)]
    assert positions == [[1, 2], [0, 1]]


def test_ranking_resolves_a_difference_below_single_precision():
    index = Index.build([["甲", "乙"], ["甲"]], k1=1, b=1e-9)
    ((best,),) = index.search([["甲"]])
    assert best.position == 1


def test_results_are_independent_of_batching():
    index, queries = Index.build(generate_zipf_texts(200, seed=3)), generate_zipf_texts(QUERY_BATCH_SIZE + 5, seed=4)
    assert list(index.search(queries, k=3)) == [next(index.search([query], k=3)) for query in queries]


def test_select_documents_preserves_scores():
    index, queries, subset = Index.build(generate_zipf_texts(50, seed=5)), generate_zipf_texts(1, seed=6), [7, 30, 41]
    (all_results,), (subset_results,) = index.search(queries, k=50), index.select_documents(subset).search(queries, k=3)
    assert [(subset[position], score) for position, score in subset_results] == [
        result for result in all_results if result.position in subset
    ]
