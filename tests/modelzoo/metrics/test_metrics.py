import random
from statistics import mean
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rouge_score.rouge_scorer import RougeScorer
from sacrebleu.metrics import BLEU, CHRF

from modelzoo.case import PreparedCase
from modelzoo.errors import InputError
from modelzoo.metrics import METRICS, OVERALL_METRICS, Counts, count, count_systems
from modelzoo.metrics.base import TextPair, TokenizedText
from modelzoo.metrics.registry import SCORER_BY_METRIC

CLAUSES = [
    "违反交通法规",
    "致一人死亡",
    "致二人轻伤",
    "负主要责任",
    "多次窃取财物",
    "数额较大",
    "数额巨大",
    "伙同他人",
    "逃",
]


def make_cases(*references):
    return [PreparedCase(f"{index:04}", "盗窃罪", [], [text] if text else []) for index, text in enumerate(references)]


def count_texts(references, outputs):
    cases = make_cases(*references)
    return count(cases, [(case.id, text) for case, text in zip(cases, outputs, strict=True)])


@pytest.fixture(scope="module")
def texts():
    rng = random.Random(0)
    references = ["，".join(rng.sample(CLAUSES, rng.randint(1, 5))) for _ in range(230)]
    return references, ["，".join(rng.sample(CLAUSES, rng.randint(0, 5))) for _ in references]


@pytest.mark.parametrize(("unit", "suffix"), [("characters", ""), ("words", "_words")])
def test_bleu_and_rouge_match_reference_implementations(texts, unit, suffix):
    counts = count_texts(*texts)
    references, outputs = ([" ".join(TokenizedText(text).get_tokens(unit)) for text in side] for side in texts)
    corpus = BLEU(tokenize="none").corpus_score(outputs, [references])
    assert counts.score("bleu" + suffix) == pytest.approx(corpus.score, abs=1e-9)
    scorer = RougeScorer(["rouge1", "rouge2", "rougeL"], tokenizer=SimpleNamespace(tokenize=str.split))
    scores = list(map(scorer.score, references, outputs))
    for name in scorer.rouge_types:
        assert counts.score(name + suffix) == pytest.approx(100 * mean(score[name].fmeasure for score in scores))


@pytest.mark.parametrize(("name", "oracle"), [("bleu", BLEU(tokenize="char", effective_order=True)), ("chrf", CHRF())])
def test_corpus_and_sentence_scores_match_sacrebleu(texts, name, oracle):
    references, outputs = texts
    counts = count_texts(references, outputs)
    sentence_scores = [
        oracle.sentence_score(output, [reference]).score for reference, output in zip(*texts, strict=True)
    ]
    assert METRICS[name].score(counts.get_columns(name)) == pytest.approx(sentence_scores, abs=1e-9)
    assert counts.score(name) == pytest.approx(oracle.corpus_score(outputs, [references]).score, abs=1e-9)


def test_identical_chinese_texts_score_100():
    text = "故意伤害他人身体，致一人轻伤"
    scores = count_texts([text], [text]).scores()
    assert scores.pop("detail_contradiction") == 0
    scores = {name: score for name, score in scores.items() if not name.startswith("checker")}  # reference-free
    assert scores == pytest.approx(dict.fromkeys(scores, 100))


def test_rouge_matches_manual_calculation_for_texts_sharing_only_an_amount():
    counts = count_texts(["赔偿500元"], ["驳回500元请求"])  # 4 and 6 tokens; <num> and 元 are shared
    assert counts.score("rouge1") == counts.score("rougeL") == pytest.approx(100 * 2 * 2 / (4 + 6))
    assert counts.score("rouge2") == pytest.approx(100 * 2 * 1 / (3 + 5))


def test_masks_and_non_bmp_characters_are_single_tokens():
    counts = count_texts(["打<name>𠮷𠮷"], ["打<name>𠮷𠮷"])
    assert counts.get_columns("bleu")[0, 0] == counts.get_columns("chrf")[0, 0] == 4
    assert count_texts(["打<name>𠮷𠮷"], ["打<name>"]).score("rouge1") == pytest.approx(100 * 2 * 2 / (4 + 2))
    assert count_texts(["打<name>"], ["打<name>"]).get_columns("bleu_words")[0, :2].tolist() == [2, 2]


def test_scores_ignore_openings_names_amounts_and_spaces():
    reference = "被告人<name>秘密窃取他人财物<num>元，数额较大"
    for output in [
        "本院认为，被告人张某秘密窃取他人财物3000元，数额较大。",
        "秘 密窃 取 他人财物 <num> 元 ， 数额 较大",
    ]:
        assert count_texts([reference], [output]).scores() == count_texts([reference], [reference]).scores()


def test_detail_scores_overall_and_by_kind():
    references = ["多次窃取，数额较大", "伙同他人窃取，数额巨大", "多次窃取"]
    counts = count_texts(references, ["多次窃取，多次销赃，数额巨大", "窃取，数额巨大", "窃取"])
    assert counts.score("detail_precision") == pytest.approx(100 * 2 / 3)
    assert counts.score("detail_recall") == pytest.approx(100 * 2 / 5)
    assert counts.score("detail_f1") == counts.score("detail_contradiction") == 50
    assert counts.score("detail_recall_repeated") == counts.score("detail_contradiction_amount") == 50
    assert counts.score("detail_precision_jointly") is None


def test_signatures_include_tokenization_and_masking():
    counts = count_texts(["窃取"], ["窃取"])
    assert all(
        "tok:" in counts.get_signature(name) and "text:masked" in counts.get_signature(name) for name in OVERALL_METRICS
    )
    assert "tok:characters" in counts.get_signature("bleu")
    assert "tok:words" in counts.get_signature("bleu_words")


@pytest.mark.parametrize(
    ("ids", "message"),
    [(["0000"], "'0001' has no output"), (["0000", "0001", "x"], "no such case"), (["0000", "0001", "0000"], "twice")],
)
def test_missing_extra_or_duplicate_id_raises(ids, message):
    with pytest.raises(InputError, match=message):
        count(make_cases("窃取", "伤害"), [(id, "窃取") for id in ids])


def test_scores_are_independent_of_row_order(texts):
    cases = make_cases(*texts[0][:30])
    outputs = [(case.id, text) for case, text in zip(cases, texts[1], strict=False)]
    assert count(cases[::-1], outputs[7:] + outputs[:7]).scores() == count(cases, dict(outputs)).scores()


def test_empty_output_is_scored_and_case_without_reference_is_skipped():
    counts = count_texts(["窃取财物", "伤害他人", ""], ["窃取财物", "", "窃取"])
    assert (counts.ids, counts.score("rouge1")) == (["0000", "0001"], 50)
    with pytest.raises(InputError, match="reference"):
        count_texts([""], ["窃取"])


def test_counts_beyond_int16_do_not_overflow():
    lengths = [2**15 - 1, 2**15, 2**15 - 1]
    parts = [count_texts(["甲" * length], ["甲" * length]) for length in lengths]
    assert Counts.concatenate(parts).get_columns("bleu")[:, 0].tolist() == lengths
    assert Counts.concatenate(parts[::2]).score("bleu") == pytest.approx(100)


def test_counts_round_trip_through_bytes():
    counts = count_texts(["窃取财物", "伤害他人"], ["窃取", "伤害"])
    stored = Counts.from_bytes(counts.to_bytes())
    assert (stored.ids, stored.signatures) == (counts.ids, counts.signatures)
    assert all(np.array_equal(stored.arrays[name], array) for name, array in counts.arrays.items())


@settings(max_examples=60)
@given(st.lists(st.tuples(st.text("甲乙丙𠮷", min_size=1, max_size=12), st.text("甲乙丙𠮷", max_size=12)), min_size=1))
def test_counts_match_reference_implementations_on_arbitrary_texts(texts):
    pairs = [
        TextPair(None, TokenizedText(output, masked=True), TokenizedText(reference, masked=True))
        for reference, output in texts
    ]
    references, outputs = zip(*texts, strict=True)
    for name, oracle in {"bleu": BLEU(tokenize="char"), "chrf": CHRF()}.items():
        assert SCORER_BY_METRIC[name].count(pairs).tolist() == oracle._extract_corpus_statistics(outputs, [references])
    scorer = RougeScorer(["rouge1", "rouge2", "rougeL"], tokenizer=SimpleNamespace(tokenize=list))
    expected = [[*(score.fmeasure for score in scorer.score(*pair).values()), 1] for pair in texts]
    assert SCORER_BY_METRIC["rouge1"].count(pairs) == pytest.approx(np.array(expected))


@pytest.mark.parametrize("max_serial_batches", [100, 1])
def test_count_systems_matches_count_in_serial_and_parallel(texts, monkeypatch, max_serial_batches):
    cases = make_cases(*texts[0][:20])
    outputs = {"all": dict(zip((case.id for case in cases), texts[1], strict=False)), "one": {"0007": "逃"}, "none": {}}
    expected = {"all": count(cases, outputs["all"]), "one": count(cases[7:8], outputs["one"])}
    monkeypatch.setattr("modelzoo.metrics.counts.BATCH_SIZE", 6)
    monkeypatch.setattr("modelzoo.metrics.counts.MAX_SERIAL_BATCHES", max_serial_batches)
    actual = count_systems(cases, outputs)
    assert actual.keys() == expected.keys()
    for system, counts in expected.items():
        assert actual[system].ids == counts.ids
        assert all(np.array_equal(actual[system].arrays[name], array) for name, array in counts.arrays.items())
