import numpy as np
import pytest
import torch

from modelzoo.systems.seq2seq import word_vectors
from modelzoo.systems.seq2seq.vocabulary import END, RESERVED_COUNT
from tests.modelzoo.systems.seq2seq.toy import create_tiny_system, make_toy_cases


def initialize_table(texts, rationales, vocabulary_size, size):
    table = torch.nn.Embedding(vocabulary_size, size)
    before = table.weight.data.clone()
    word_vectors.initialize_from_counts(table, list(map(np.array, texts)), list(map(np.array, rationales)), seed=1)
    return before, table.weight.data


def test_words_with_equal_contexts_get_equal_vectors():
    _, vectors = initialize_table(
        [[4, 5, 6], [4, 7, 6], [8, 9, 10]], [[4, END], [4, END], [5, END]], vocabulary_size=11, size=6
    )
    similarities = torch.cosine_similarity(vectors[5], vectors[4:])
    assert similarities.topk(2).indices.add(4).sort().values.tolist() == [5, 7]
    assert similarities.topk(2).values.tolist() == pytest.approx([1, 1], abs=1e-4)
    assert vectors[4:].square().mean(1).tolist() == pytest.approx([1] * 7, abs=1e-4)


def test_reserved_words_and_those_outside_the_sample_stay_random(monkeypatch):
    monkeypatch.setattr(word_vectors, "MAX_SAMPLED_CASES", 2)
    before, after = initialize_table([[4, 5], [6, 6], [7, 4], [6]], [[4], [5], [5], [4]], vocabulary_size=8, size=3)
    assert (before != after).any(1).nonzero()[:, 0].tolist() == [4, 5, 7]


@pytest.mark.parametrize("texts", [[[1]] * 3, [[4]] * 3, [[4, 5]]])
def test_minimal_corpus_gives_finite_vectors(texts):
    before, after = initialize_table(texts, [[END]] * len(texts), vocabulary_size=6, size=16)
    assert after.isfinite().all()
    assert torch.equal(before[:RESERVED_COUNT], after[:RESERVED_COUNT])


@pytest.mark.parametrize("first_vectors", ["counted", "random"])
def test_only_counted_vectors_have_equal_initial_norms(first_vectors):
    system = create_tiny_system(first_vectors=first_vectors, embedding_size=4, epochs=1, learning_rate=1e-9)
    system.fit(make_toy_cases(64), make_toy_cases(5))
    for table in (system.network.source_words, system.network.target_words):
        norms = table.weight.data[RESERVED_COUNT:].norm(dim=1)
        assert torch.allclose(norms, torch.tensor(2.0)) == (first_vectors == "counted")


def test_dimensions_beyond_max_components_stay_random(monkeypatch):
    monkeypatch.setattr(word_vectors, "MAX_COMPONENTS", 2)
    before, after = initialize_table([[4, 5, 6], [7, 5, 4]], [[4], [5]], vocabulary_size=8, size=4)
    assert (before != after).any(0).tolist() == [True, True, False, False]
