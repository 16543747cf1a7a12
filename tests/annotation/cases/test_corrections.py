import json

import pytest

from annotation.cases.corrections import correct_case, set_excluded
from annotation.cases.exporting import export_cases
from annotation.runs.exporting import export_outputs
from annotation.runs.importing import import_outputs
from annotation.runs.scoring import score_run
from annotation.studies.designing import create_study, open_study
from modelzoo.errors import InputError
from tests.corpora import TWO_DEFENDANTS, as_input, import_rows, make_ready_case

pytestmark = pytest.mark.django_db


def apply_correction(case, **changes):
    texts = {"defendant": case.defendant, "charge": case.charge, "fact": case.raw_fact, "rationale": case.raw_rationale}
    return correct_case(case, **texts | changes)


@pytest.fixture
def case():
    return import_rows([{"id": "two", "text": TWO_DEFENDANTS}]).cases.get(key="two")


def test_correction_is_anonymized_masked_and_located_in_the_judgment(case):
    sentence = case.raw_fact.split("。")[0] + "。"
    corrected = apply_correction(case, fact=sentence + "邵丽华与证人郝志刚报警。", rationale="秘密窃取他人财物")
    [row] = (row for row in map(json.loads, export_cases(case.corpus)) if row["id"] == "two")
    assert (row["split"], row["rationale"]) == (case.split, "秘密窃取他人财物")
    assert "报警" in corrected.fact_words
    assert not any(name in row["fact"] + corrected.fact_words for name in ("欧明远", "邵丽华", "郝志刚"))
    assert [case.judgment.text[start:end] for start, end in corrected.fact_spans] == [sentence]
    assert case.judgment.text[slice(*corrected.rationale_spans[0])] == "秘密窃取他人财物"


def test_changing_the_defendant_reassigns_the_alias_and_keeps_the_old_name_anonymized(case):
    fact = apply_correction(case, defendant="蒲建峰").fact
    assert "被告人明知" in fact
    assert "被告人在" not in fact
    assert "欧明远" not in fact


def test_corrected_case_keeps_its_index_in_the_export(case):
    apply_correction(apply_correction(case, charge="诈骗罪"), charge="抢劫罪")
    assert [row["id"] for row in map(json.loads, export_cases(case.corpus))] == ["two", "two#2"]


def test_second_correction_of_the_same_version_is_rejected(case):
    apply_correction(case, charge="诈骗罪")
    with pytest.raises(InputError, match="in the meantime"):
        apply_correction(case, charge="抢劫罪")


def test_reimport_keeps_corrections_and_exclusions(case):
    apply_correction(case, charge="诈骗罪")
    set_excluded(case.corpus.cases.get(key="two#2"), True)
    import_rows([{"id": "two", "text": TWO_DEFENDANTS}])
    assert [row["charge"] for row in map(json.loads, export_cases(case.corpus))] == ["诈骗罪"]


def test_finished_runs_and_open_studies_are_unchanged():
    corpus = import_rows(map(make_ready_case, range(3)), split="test").corpus
    texts = ["被告人秘密窃取他人财物", "被告人以非法占有为目的", "数额较大"]
    run = import_outputs(as_input({"text": text} for text in texts), corpus, "llm")
    open_study(study := create_study("s", [run], size=3, reference=True))

    def take_snapshot():
        score_run(run)
        items = study.items.order_by("pk", "candidates").values_list("fact", "charge", "reference", "candidates__text")
        return run.scores, list(export_outputs(run)), list(items)

    before = take_snapshot()
    apply_correction(corpus.cases.get(key="c0"), charge="诈骗罪", fact="被告人骗取钱款。", rationale="被告人虚构事实")
    set_excluded(corpus.cases.get(key="c1"), True)
    import_rows([make_ready_case(3)], split="test")
    assert take_snapshot() == before
    assert sorted(corpus.cases.filter_usable().values_list("key", flat=True)) == ["c0", "c2", "c3"]


def test_correction_cannot_create_a_cross_split_duplicate():
    corpus = import_rows(
        [make_ready_case(1, split="train"), make_ready_case(2, split="test"), make_ready_case(3, split="test")]
    ).corpus
    train, test, other = corpus.cases.order_by("key")
    assert apply_correction(other, fact=test.raw_fact).split == "test"
    with pytest.raises(InputError, match="near-duplicate of c1"):
        apply_correction(test, fact=train.raw_fact + "后逃离。")
    set_excluded(train, True)
    assert apply_correction(test, fact=train.raw_fact).split == "test"


def test_case_with_an_existing_cross_split_duplicate_can_be_corrected():
    corpus = import_rows([make_ready_case(1, split="train"), make_ready_case(1, id="copy", split="test")]).corpus
    duplicate = corpus.cases.get(key="copy")
    assert "搭乘" in apply_correction(duplicate, fact=duplicate.raw_fact + "后搭乘客车离开。").fact
