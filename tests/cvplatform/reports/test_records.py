import json

import pytest

from annotation.cases.models import Case, Split
from annotation.runs.models import ExternalScore, Output
from annotation.studies import designing, raters, results, submissions
from annotation.studies.models import Mark, Rating
from cvplatform.reports.base import ReportOptions
from cvplatform.reports.contents import build_document
from cvplatform.reports.corpus import CorpusReport
from cvplatform.reports.formats import FORMATS
from cvplatform.reports.formatting import SCORE
from cvplatform.reports.study import StudyReport

REQUIRED_FIELDS = {
    "means": {"criterion", "system", "mean", "z", "low", "high", "n"},
    "agreement": {"criterion", "statistic", "raters", "value", "low", "high"},
    "comparisons": {"criterion", "a", "b", "scope", "difference", "low", "high", "p", "p_adjusted"},
    "correlations": {"criterion", "metric", "level", "method", "scores", "value", "low", "high", "n"},
}


def get_bleu_scores(report):
    scores, _comparisons = report.compare_on_metric_group("characters")
    return {score["system"]: score for score in scores if score["metric"] == "bleu"}


def get_system_id(study, name):
    return study.systems.get(name=name).pk


def get_mean_accuracy(study, system="bm25_charge"):
    return next(mean["mean"] for mean in StudyReport(study).compute_means("accuracy") if mean["system"] == system)


def test_study_json_is_lists_of_flat_records(study):
    report = json.loads(FORMATS["json"].write(StudyReport(study)))
    for name, fields in REQUIRED_FIELDS.items():
        assert report[name]
        assert all(fields <= record.keys() for record in report[name])
        assert all(record["reason"] for record in report[name] if None in map(record.get, fields))
    assert not any(isinstance(v, list | dict) for records in report.values() for r in records for v in r.values())
    assert {record["scope"] for record in report["comparisons"]} == {"these_raters", "any_raters"}
    assert {r["n"] for r in report["correlations"] if (r["metric"], r["level"]) == ("bleu", "system")} == {3}
    (about,) = report["about"]
    assert (about["simulated"], about["interim"], about["ratings"]) == (True, True, 20 * 4 * 3 * 3)
    assert about["checks"] > 0


def test_report_reflects_changed_rating_and_excluded_rater(study):
    before = get_mean_accuracy(study)
    rating = (
        results.get_included_answers(Rating, study)
        .filter(system_id=get_system_id(study, "bm25_charge"), criterion__name="accuracy")
        .first()
    )
    assignment, changed = rating.assignment, 1 if rating.value > 1 else 2
    answers = assignment.submissions.get().content["answers"]
    answers[assignment.order.index(rating.candidate_id)]["values"][1] = changed
    with raters.lock_by_token(assignment.rater.token) as rater:
        submissions.save_submission(
            rater, assignment, submissions.SubmissionPayload(number=assignment.number, key="changed", answers=answers)
        )
    assert get_mean_accuracy(study) == pytest.approx(before + (changed - rating.value) / 60)
    raters.exclude_rater(study.raters.get(name="first"), "inattentive")
    designing.close_study(study)
    values = [row.value for row in results.rows(study) if (row.system, row.criterion) == ("bm25_charge", "accuracy")]
    assert (len(values), get_mean_accuracy(study)) == (40, pytest.approx(sum(values) / 40))
    text = " ".join(FORMATS["text"].write(StudyReport(study)).split())
    assert "raters who were excluded or withdrew (1)" in text
    assert "interim" not in text


def test_marked_errors_are_counted_per_rater_and_output(study):
    rating = results.get_included_answers(Rating, study).filter(system_id=get_system_id(study, "rand_all")).first()
    for start in (0, 2):
        Mark.objects.create(
            assignment=rating.assignment, candidate=rating.candidate, start=start, end=4, fault="invented"
        )
    errors = {(error["system"], error["fault"]): error for error in StudyReport(study).count_errors()}
    assert (errors["rand_all", "invented"]["marks"], errors["rand_all", "invented"]["value"]) == (2, 1 / 60)
    assert errors["rand_all", "garbled"]["value"] == 0


def test_scores_match_the_runs_and_breakdowns_cover_every_case(corpus):
    report, test_count = CorpusReport(corpus), corpus.cases.filter(split=Split.TEST).count()
    for run in corpus.runs.all():
        assert (get_bleu_scores(report)[run.name]["value"], get_bleu_scores(report)[run.name]["n"]) == (
            pytest.approx(run.scores[0]["value"]),
            test_count,
        )
    for name in ("by_charge", "by_length"):
        assert (
            sum(r["n"] for r in report.get_records()[name] if (r["system"], r["metric"]) == ("rand_all", "bleu"))
            == test_count
        )


def test_runs_are_compared_on_shared_cases(corpus, run_system):
    corrected, unreferenced, *rest = corpus.cases.filter(split=Split.TEST)
    Case.objects.filter(pk=unreferenced.pk).update(rationale_words="")
    Case.objects.filter(pk=corrected.pk).update(excluded=True, replaced=True)
    corrected.pk, corrected.rationale_words = None, "已 更正"
    corrected.save()
    run_system(corpus, "bm25")
    report = CorpusReport(corpus)
    assert {score["n"] for score in get_bleu_scores(report).values()} == {len(rest)}
    text = " ".join(FORMATS["text"].write(report).split())
    assert f"that they share: {len(rest)} cases. Left out for lack of a reference: 1 case. Left out because" in text
    assert get_bleu_scores(CorpusReport(corpus, ReportOptions(systems=("bm25",))))["bm25"]["n"] == len(rest) + 1


def test_seeds_give_a_spread_and_a_repeated_seed_counts_once(corpus, run_system):
    runs = [run_system(corpus, "rand_all", seed=seed) for seed in (1, 2, 3)]
    values, score = [run.scores[0]["value"] for run in runs], get_bleu_scores(CorpusReport(corpus))["rand_all"]
    assert (score["seeds"], score["value"], score["seed_max"]) == pytest.approx((3, sum(values) / 3, max(values)))
    assert "Spread over seeds" in FORMATS["text"].write(CorpusReport(corpus))


def test_external_scores_appear_in_corpus_and_study_reports(study):
    corpus = study.corpus
    assert "judge" not in {score["metric"] for score in CorpusReport(corpus).get_records()["scores"]}
    ExternalScore.objects.bulk_create(
        ExternalScore(**output.run.score_key, metric=metric, item=output.case.key, value=len(output.text))
        for output in Output.objects.select_related("run", "case")
        for metric in ("judge", "bleu")
    )
    scores = {(s["metric"], s["system"]): s["value"] for s in CorpusReport(corpus).get_records()["scores"]}
    lengths = [len(output.text) for output in Output.objects.filter(run__configuration__name="rand_all")]
    assert (
        scores["judge", "rand_all"]
        == scores["bleu (outside)", "rand_all"]
        == pytest.approx(sum(lengths) / len(lengths))
    )
    assert {"judge", "bleu", "bleu (outside)"} < {
        r["metric"] for r in StudyReport(study).compute_correlations("accuracy", "raw")
    }
    assert "Computed elsewhere" in FORMATS["text"].write(CorpusReport(corpus))
    ExternalScore.objects.filter(metric="judge").first().delete()
    table = build_document(CorpusReport(corpus), ["summary"]).sections[0].blocks[-1]
    case_counts = sorted(int(row[-1].text) for row in table.rows)
    assert case_counts == [len(lengths) - 1] + [len(lengths)] * (len(table.rows) - 1)  # only that system loses a case


def test_predicted_charge_cost_is_the_difference_from_true_charges(corpus, run_system):
    run = run_system(corpus, "bm25_charge", predicted_charges=True)
    is_correct = [output.predicted_charge == output.case.charge for output in run.outputs.all()]
    report = CorpusReport(corpus)
    (record,) = report.get_records()["predicted_charges"]
    assert (record["twin"], record["right_charges"]) == (
        "bm25_charge",
        pytest.approx(100 * sum(is_correct) / len(is_correct)),
    )
    cost = get_bleu_scores(report)[run.name]["value"] - get_bleu_scores(report)["bm25_charge"]["value"]
    assert build_document(report, ["summary"]).sections[0].blocks[-1].rows[0][2].text == SCORE(cost)


def test_run_with_other_settings_has_no_true_charge_counterpart(corpus, run_system):
    """Version 0.1.0 let such runs share a name."""
    run = run_system(corpus, "bm25_charge", predicted_charges=True, k1=0.5)
    name = "bm25_charge on predicted charges"
    corpus.configurations.filter(pk=run.configuration_id).update(name=name)
    report = CorpusReport(corpus)
    assert [record["twin"] for record in report.evaluate_predicted_charges()] == [None]
    assert name in FORMATS["text"].write(report)
