from math import exp
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk.lm import KneserNeyInterpolated
from nltk.translate import AlignedSent, IBMModel1
from nltk.translate.phrase_based import phrase_extraction

from modelzoo.systems.baseline_settings import PhraseSettings
from modelzoo.systems.phrase_smt.alignment import TranslationLexicon, symmetrize_links
from modelzoo.systems.phrase_smt.language_model import DISCOUNT, END, INITIAL_HISTORY, TrigramModel, count_trigrams
from modelzoo.systems.phrase_smt.phrases import build_phrase_table, extract_phrase_pairs


def test_word_probabilities_match_nltk():
    rng = Random(1)
    sources = [rng.choices("abcdefgh", k=rng.randint(1, 7)) for _ in range(30)]
    targets = [rng.sample("ABCDEF", rng.randint(1, 4)) for _ in range(30)]  # nltk counts a repeated target word once
    oracle = IBMModel1(list(map(AlignedSent, targets, sources)), 4).translation_table
    lexicon = TranslationLexicon(sources, targets, iterations=4)
    for source, target in zip(sources, targets, strict=True):
        expected = [oracle[word][source_word] for word in target for source_word in (None, *source)]
        assert lexicon.get_probabilities(source, target).ravel() == pytest.approx(expected)


def test_words_align_to_their_translations_and_ties_go_to_the_diagonal():
    sources = ["ab", "bc", "ca", "a", "b", "c", "abca"]
    lexicon = TranslationLexicon(sources, [source.upper()[::-1] + "的" for source in sources], iterations=10)
    assert lexicon.align("ab", "BA的") == {(1, 0), (0, 1)}
    assert lexicon.align("abca", "ACBA") == {(0, 0), (2, 1), (1, 2), (3, 3)}


def test_symmetrization_adds_neighbors_then_links_between_unaligned_words():
    intersection = {(0, 0), (1, 1)}
    fully_aligned, neighbor, second_neighbor, half_aligned, unaligned = (0, 1), (2, 1), (3, 2), (7, 0), (5, 5)
    forward, backward = {fully_aligned, neighbor, half_aligned}, {second_neighbor, unaligned}
    links = symmetrize_links(intersection | forward, intersection | backward)
    assert links == intersection | {neighbor, second_neighbor, unaligned}


@given(links=st.sets(st.tuples(st.integers(0, 6), st.integers(0, 4)), max_size=7), max_length=st.integers(1, 7))
def test_phrase_pairs_match_nltk(links, max_length):
    source, target = "abcdefg", "ABCDE"
    oracle = phrase_extraction(" ".join(source), " ".join(target), list(links))  # nltk's limit truncates phrases
    expected = [pair for _, _, *pair in oracle if all(len(phrase.split()) <= max_length for phrase in pair)]
    assert sorted(map(list, extract_phrase_pairs(source, target, links, max_length))) == sorted(expected)


def test_table_has_relative_frequencies_and_omits_rare_pairs():
    table = build_phrase_table(
        [*"aaaaaabbcdefghijkl"], [*"AAAXXYXXCDEFGHIJKL"], PhraseSettings(min_count=2, alignment_rounds=1)
    )
    assert table.keys() == {"a", "b"}
    assert [(entry.phrase, exp(entry.forward), exp(entry.backward)) for entry in table["a"]] == [
        ("A", pytest.approx(3 / 6), pytest.approx(1)),
        ("X", pytest.approx(2 / 6), pytest.approx(2 / 4)),
    ]
    assert exp(table["a"][0].lexical_forward) == pytest.approx((3 / 18 + 3 / 6) / 2)  # p(A | NULL) and p(A | a)
    assert exp(table["a"][0].lexical_backward) == pytest.approx((6 / 18 + 1) / 2)


def test_trigram_probabilities_match_nltk_and_sum_to_one():
    rng, words = Random(2), [*"ABCDEF", END]
    texts = [rng.choices(words[:-1], [9, 5, 3, 2, 1, 1], k=rng.randint(1, 6)) for _ in range(25)]
    padded = [(*INITIAL_HISTORY, *text, END) for text in texts]
    ngrams = [[text[end - n : end] for end in range(3, len(text) + 1) for n in (1, 2, 3)] for text in padded]
    oracle = KneserNeyInterpolated(3, DISCOUNT)
    oracle.fit(ngrams, [*INITIAL_HISTORY, *words])
    model = TrigramModel(count_trigrams(texts))
    for history in [INITIAL_HISTORY, *((first, second) for first in words[:-1] for second in words[:-1])]:
        probabilities = [model.compute_probability(word, history) for word in words]
        assert probabilities == pytest.approx([oracle.score(word, history) for word in words])
        assert sum(probabilities) == pytest.approx(1)
