import pytest

from annotation.cases.corrections import set_excluded
from annotation.runs.execution import execute_run
from annotation.runs.lifecycle import start_decoding, start_run
from cvplatform.reports.contents import format_notice
from cvplatform.reports.corpus import CorpusReport
from modelzoo.errors import InputError
from tests.corpora import import_rows, make_ready_case

pytestmark = pytest.mark.django_db
LEAKED_RATIONALE = "被告人欧明远深夜潜入商铺行窃"


def make_near_duplicate(number, split):
    fact = make_ready_case(number)["fact"] + "赃物已发还。"
    return make_ready_case(number, id=f"{split}{number}", fact=fact, rationale=LEAKED_RATIONALE, split=split)


def train_bm25(extra_rows, name="invented"):
    rows = [make_ready_case(number, split="train" if number < 3 else "test") for number in range(5)]
    execute_run(run := start_run(import_rows(rows + extra_rows, name).corpus, "bm25", queued=False))
    return run


def decode_corpus(trained, corpus, **options):
    execute_run(run := start_decoding(trained, corpus, queued=False, **options))
    return run


def test_near_duplicates_of_test_cases_are_dropped_before_fitting():
    run = train_bm25([make_near_duplicate(3, "train"), make_near_duplicate(4, "dev")])
    assert run.diagnostics == {"dropped_duplicates": 2, "outputs": 2}
    assert not run.outputs.filter(text__contains="商铺")
    assert run.fingerprint == train_bm25([], "clean").fingerprint
    assert decode_corpus(run, run.corpus).diagnostics == {"outputs": 2}


def test_near_duplicates_of_training_cases_are_not_scored_in_another_corpus():
    trained = train_bm25([])
    set_excluded(trained.corpus.cases.get(key="c0"), True)  # the model has still seen it
    corpus = import_rows([make_near_duplicate(0, "test"), make_ready_case(9, split="test")], "other").corpus
    run = decode_corpus(trained, corpus)
    assert (run.diagnostics["unscored_duplicates"], run.scores[0]["n"]) == (1, 1)
    assert "1 of 2 test cases are near-duplicates" in format_notice(CorpusReport(corpus))
    trained.training_set.delete()  # as in a run of version 0.2.0
    assert decode_corpus(trained, corpus).diagnostics["unscored_duplicates"] == 1


def test_a_split_of_only_near_duplicates_is_an_error():
    corpus = import_rows([make_near_duplicate(0, "test"), make_ready_case(0, split="train")], "other").corpus
    with pytest.raises(InputError, match="Every train case of other is a near-duplicate"):
        execute_run(start_run(corpus, "bm25", queued=False))
    with pytest.raises(InputError, match="Every test case of other is a near-duplicate"):
        decode_corpus(train_bm25([]), corpus)
