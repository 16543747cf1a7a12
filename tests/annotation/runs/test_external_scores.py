import pytest
from django.utils import timezone

from annotation.runs.external_scores import import_corpus_scores
from annotation.studies.external_scores import import_study_scores, iter_study_scores
from modelzoo.errors import InputError
from tests.corpora import make_corpus
from tests.ratings import HEADER, import_study, make_csv, make_input
from tests.runs import create_run

COLUMNS = "item,system,metric,value"


@pytest.fixture
def study(db):
    return import_study("1,a,R1,c,4", "2,a,R1,c,3", "1,b,R1,c,2")


def import_scores(study, *rows, header=COLUMNS, **options):
    return import_study_scores(make_input(make_csv(*rows, header=header), "scores.csv"), study, **options)


def get_scores(study):
    return set(iter_study_scores(study))


def test_scores_of_outputs_and_of_whole_systems(study):
    assert import_scores(study, "1.0,a,m,0.5", ",b,m,0.25", "NA,a,m,0.75") == [
        "Imported 3 scores of m.",
        "Columns read: item=item, system=system, metric=metric, value=value.",
    ]
    assert get_scores(study) == {("1", "a", "m", 0.5), ("", "b", "m", 0.25), ("", "a", "m", 0.75)}


def test_a_second_import_adds_and_replaces(study):
    import_scores(study, "1,a,m,1", "2,a,m,2")
    import_scores(study, "2,a,m,20", "1,b,m,30")
    assert get_scores(study) == {("1", "a", "m", 1), ("2", "a", "m", 20), ("1", "b", "m", 30)}


def test_a_ratings_file_yields_a_metric_for_each_judge_and_criterion(study):
    import_scores(study, "1,a,some-model,fluency,4", header=HEADER)
    assert get_scores(study) == {("1", "a", "some-model: fluency", 4)}


def test_unknown_systems_and_items_are_skipped_and_reported(study):
    assert import_scores(study, "1,a,m,1", "9,a,m,1", "1,z,m,1", "2,z,m,1", "2,a,m,")[2:] == [
        "Scores left out for an unknown system: 2 (z).",
        "Scores left out for an unknown item: 1 (9).",
        "Rows left out for having no value: 1.",
    ]
    assert get_scores(study) == {("1", "a", "m", 1)}


@pytest.mark.parametrize(
    ("rows", "header", "message"),
    [
        (["1,a,m,1", "1,a,m,2"], COLUMNS, "line 3: a repeated score"),
        (["1,a,m,1", "2,a,m,2"], "number,system,metric,value", "a score of one output needs its item"),
        (["1,z,m,1"], COLUMNS, r"none of its systems \(z\) is one of those to be scored \(a, b\)"),
        (["01,a,m,1"], COLUMNS, r"none of its items \(01\)"),
        (["1,a,m,1", "1,B,m,1"], COLUMNS, "is the system 'B' the same as 'b'"),
        (["1,a,m,1", "1,b,M,1"], COLUMNS, "is the metric 'M' the same as 'm'"),
        (["1,a,,1"], COLUMNS, "the metric is empty"),
        (["1,a,,fluency,1"], HEADER, "the rater is empty"),
        ([], COLUMNS, "holds no scores"),
    ],
)
def test_an_invalid_file_is_rejected_and_nothing_is_stored(study, rows, header, message):
    with pytest.raises(InputError, match=message):
        import_scores(study, *rows, header=header)
    assert not get_scores(study)


def test_corpus_scores_attach_to_a_finished_run_by_case_id(db):
    corpus = make_corpus(5)
    run = create_run(corpus, "bm25", finished=timezone.now())
    key = corpus.cases.filter(split="test").first().key
    import_corpus_scores(make_input(make_csv(f"{key},bm25,BERTScore,0.8", header="id,system,metric,value")), corpus)
    assert list(run.external_scores.values_list("item", "metric", "value")) == [(key, "BERTScore", 0.8)]


def test_scores_may_have_a_column_for_each_metric(study):
    import_scores(study, "1,a,0.5,30", "2,a,,40", header="item,system,BERTScore,SARI")
    import_scores(study, "b,2.4", header="model,CIDEr")
    assert get_scores(study) == {
        ("1", "a", "BERTScore", 0.5),
        ("1", "a", "SARI", 30),
        ("2", "a", "SARI", 40),
        ("", "b", "CIDEr", 2.4),
    }


@pytest.mark.parametrize("header", ["length", "seed", "output_len", "numTokens", "temperature", "latency_ms", "字数"])
def test_a_parameter_column_becomes_a_metric_only_if_selected(study, header):
    rows, columns = ["1,a,0.5,0.9,42", "2,a,0.6,1.1,57"], f"item,system,BERTScore,length_ratio,{header}"
    summary = import_scores(study, *rows, header=columns)
    assert {score[2] for score in get_scores(study)} == {"BERTScore", "length_ratio"}
    assert f"Columns ignored: {header!r}." in summary
    import_scores(study, *rows, header=columns, columns=[header])
    assert ("2", "a", header, 57) in get_scores(study)


def test_a_file_with_only_parameter_columns_is_rejected(study):
    with pytest.raises(InputError, match=r"holds no scores \(Not taken for metrics: seed"):
        import_scores(study, "1,a,3", header="item,system,seed")


def test_overrides_name_the_columns(study):
    overrides = {"item": "doc", "system": "who", "metric": "what", "value": "result"}
    import_scores(study, "1,a,m,0.5", header="doc,who,what,result", overrides=overrides)
    assert get_scores(study) == {("1", "a", "m", 0.5)}


def test_scores_of_training_cases_are_not_reported_as_imported(db):
    corpus = make_corpus(5)
    run = create_run(corpus, "bm25", finished=timezone.now())
    train, test = (corpus.cases.filter(split=split).first().key for split in ("train", "test"))
    content = make_csv(f"{train},bm25,unseen,1", f"{test},bm25,m,2", header=COLUMNS)
    summary = import_corpus_scores(make_input(content), corpus)
    assert (summary[0], summary[-1]) == (
        "Imported 1 scores of m.",
        "An item must be the id of a case in the test split.",
    )
    assert run.external_scores.get().metric == "m"
