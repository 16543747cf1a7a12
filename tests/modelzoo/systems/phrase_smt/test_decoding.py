from itertools import islice
from random import Random

import numpy as np
import pytest

from modelzoo.case import PreparedCase
from modelzoo.metrics import bleu
from modelzoo.monitor import Monitor
from modelzoo.systems import create
from modelzoo.systems.baseline_settings import PhraseSettings
from modelzoo.systems.phrase_smt.decoder import INITIAL_WEIGHTS, PhraseDecoder
from modelzoo.systems.phrase_smt.language_model import END, INITIAL_HISTORY, TrigramModel, count_trigrams
from modelzoo.systems.phrase_smt.mert import NBestList, optimize_weights, search_line
from modelzoo.systems.phrase_smt.phrases import Translation

MODEL = TrigramModel(count_trigrams(["ABC", "BCA", "AAB", "C"]))
WORDS = dict(zip("abcdefgh", "天地山川日月风云", strict=True))


def enumerate_derivations(words, table):
    """Yield the target phrases and features of every derivation of `words`, without the language model score."""
    if not words:
        yield [], np.zeros(len(INITIAL_WEIGHTS))
    for end in range(1, len(words) + 1):
        translations = table.get(" ".join(words[:end]), [])
        options = [(phrase, [0, *scores, len(phrase.split()), 1, 0]) for phrase, *scores in translations]
        for phrase, features in options or ([("", [0] * 7 + [1])] if end == 1 else []):
            for phrases, suffix_features in enumerate_derivations(words[end:], table):
                yield [phrase, *phrases], suffix_features + features


@pytest.mark.parametrize("seed", range(5))
def test_wide_beam_matches_exhaustive_search(seed):
    rng = np.random.default_rng(seed)
    phrases = {"a": ["A", "B C"], "b": ["B", "C", "A"], "a b": ["A B", "C"], "b x": ["C A"], "x a b": ["B"]}
    table = {source: [Translation(target, *-rng.random(4)) for target in phrases[source]] for source in phrases}
    weights, fact = rng.normal(size=len(INITIAL_WEIGHTS)), list("abxab")
    expected = []
    for phrases, features in enumerate_derivations(fact, table):
        features[0], _ = MODEL.score_phrase(INITIAL_HISTORY, " ".join([*phrases, END]))
        expected.append((features @ weights, "".join(phrases).replace(" ", "")))
    hypotheses = list(PhraseDecoder(table, MODEL, weights, PhraseSettings(beam=200)).decode(fact))
    scores = [hypothesis.features @ weights for hypothesis in hypotheses]
    assert scores == pytest.approx(sorted((score for score, _ in expected), reverse=True))
    assert sorted(hypothesis.text for hypothesis in hypotheses) == sorted(text for _, text in expected)


def test_long_fact_with_many_ties_is_decoded_lazily():
    table = {"a": [Translation(target, 0, 0, 0, 0) for target in "ABC"]}
    decoder = PhraseDecoder(table, MODEL, np.zeros(len(INITIAL_WEIGHTS)), PhraseSettings())
    assert [len(hypothesis.text) for hypothesis in islice(decoder.decode(["a"] * 1000), 30)] == [256] * 30


def make_random_nbest_list(rng):
    lengths = rng.integers(8, 20, size=(12, 1))
    ngram_counts = lengths - np.arange(4)
    counts = np.hstack([lengths, np.full_like(lengths, 14), rng.integers(1, ngram_counts), ngram_counts])
    return NBestList(rng.integers(-4, 4, size=(12, 3)) + rng.random((12, 3)) * [0, 1, 1], counts.astype(float))


def compute_top_bleu(weights, cases):
    return bleu.compute_score(sum(counts[np.argmax(features @ weights)] for features, counts in cases))


@pytest.mark.parametrize("seed", range(5))
def test_line_search_is_at_least_as_good_as_a_grid_search(seed):
    rng = np.random.default_rng(seed)
    cases, weights = [make_random_nbest_list(rng) for _ in range(6)], rng.normal(size=3)
    for direction in (np.array([1.0, 0, 0]), rng.normal(size=3)):  # the first makes parallel lines
        best_step, score = search_line(cases, weights, direction)
        assert score == pytest.approx(compute_top_bleu(weights + best_step * direction, cases))
        assert score >= max(compute_top_bleu(weights + step * direction, cases) for step in np.linspace(-9, 9, 400))
    assert compute_top_bleu(optimize_weights(cases, weights, rng), cases) > compute_top_bleu(weights, cases)


def make_toy_cases(count, seed):
    """Return cases that map letters to characters, except that `a b` is swapped and `x` is dropped."""
    rng, cases = Random(seed), []
    for index in range(count):
        fact = rng.choices([*WORDS, "x"], k=rng.randint(5, 9))
        rationale = [WORDS[letter] for letter in "".join(fact).replace("ab", "ba") if letter != "x"]
        cases.append(PreparedCase(str(index), "", fact, rationale))
    return cases


def test_system_learns_translation_local_reordering_and_deletion():
    system = create("phrase_smt", tuning_rounds=4)
    system.fit(make_toy_cases(600, seed=1), make_toy_cases(40, seed=2))
    test = make_toy_cases(100, seed=3)
    correct = [
        output == "".join(case.rationale_words) for output, case in zip(system.generate(test), test, strict=True)
    ]
    assert sum(correct) >= 90
    assert system.generate([PreparedCase("unknown word", "", ["c", "张三", "d"])]) == ["山川"]


def test_tuning_learns_a_preference_from_the_dev_cases():
    train = [PreparedCase(str(n), "", ["a"], [word]) for n, word in enumerate(["天地山川"] * 6 + ["日月风云"] * 3)]
    dev = [PreparedCase("dev", "", ["a"], ["日月风云"])]
    tuned, untuned, monitor = create("phrase_smt"), create("phrase_smt"), Monitor()
    monitor.log = (log := []).append
    tuned.fit(train, dev)
    untuned.fit(train, [], monitor)
    assert (tuned.generate(dev), untuned.generate(dev)) == (["日月风云"], ["天地山川"])
    assert "untuned" in log[-1]


def test_large_corpus_is_sampled_and_the_sample_size_is_logged():
    system, monitor = create("phrase_smt", max_cases=1, min_count=1), Monitor()
    monitor.log = (log := []).append
    system.fit([PreparedCase(letter, "", [letter], [word]) for letter, word in WORDS.items()], [], monitor)
    assert len(system.table) == 1
    assert "1 of 8" in log[0]
