import pytest

from annotation.cases.models import Case, Corpus
from annotation.runs.models import Output, Run
from annotation.runs.scoring import load_run_counts, score_run
from modelzoo.metrics import registry
from tests.runs import create_run


@pytest.fixture
def run(db):
    corpus = Corpus.objects.create(name="thefts")
    run = create_run(corpus, system="copy", name="copy")
    for key, reference, output in [("a", "窃取 财物", "窃取财物"), ("b", "伤害 他人", "窃取财物"), ("c", "", "窃取")]:
        case = Case.objects.create(corpus=corpus, key=key, split="test", rationale_words=reference)
        Output.objects.create(run=run, case=case, text=output, masked=output)
    return run


def test_cases_with_a_reference_are_scored(run):
    score_run(run)
    bleu, rouge, *_ = Run.objects.get().scores
    assert (rouge["metric"], rouge["value"], rouge["n"]) == ("rouge1", 50, 2)
    assert (bleu["title"], bleu["tokens"]) == ("BLEU-4", "characters")
    assert "sacrebleu" in bleu["signature"]


def test_counts_are_cached_until_a_signature_changes(run, monkeypatch):
    score_run(run)
    Output.objects.update(masked="")  # changes the score only if the outputs are recounted
    assert load_run_counts(run).score("rouge1") == 50
    monkeypatch.setitem(vars(registry.SCORERS[0]), "signature", "a later version")
    assert load_run_counts(run).score("rouge1") == 0


def test_a_run_without_references_has_no_scores(run):
    Case.objects.update(rationale_words="")
    assert score_run(run) is None
    assert Run.objects.get().scores == []
