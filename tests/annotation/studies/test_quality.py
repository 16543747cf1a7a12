import pytest

from annotation.studies import quality, raters, results
from annotation.studies.blinding import normalize_candidate
from annotation.studies.hidden_checks import extract_details
from annotation.studies.models import Assignment, Candidate
from tests.ratings import import_study
from tests.studies import PHRASES, REFERENCES, RaterClient, get_system_index, get_system_text, make_runs, make_study

pytestmark = pytest.mark.django_db


def is_system_output(text):
    return any(phrase in text for phrase in PHRASES)


def test_practice_comes_first_with_feedback_and_is_excluded_from_results():
    study = make_study(cases=2, practice=True)
    rater_client = RaterClient(study)
    for _ in range(2):
        case = rater_client.get_case()
        assert case["practice"]
        assert "feedback" not in case
        feedback_by_text = dict(zip(case["candidates"], rater_client.rate_case(case)["feedback"], strict=True))
    assert feedback_by_text["以非法占有为目的，入户窃取他人财物，数额巨大。"]["expected"] == [[4, 5], [1, 2], [0, 0]]
    assert [case["practice"] for case in rater_client.rate_all()] == [False, False]
    assert len(list(results.rows(study))) == 2 * 9


def test_hidden_check_contradicts_fact_and_detects_inattentive_rater():
    study = make_study(cases=10, check_percent=40)
    checks = Candidate.objects.filter(is_hidden_check=True)
    assert checks.count() == 4
    for check in checks:
        assert extract_details(check.text) - extract_details(check.item.reference) - extract_details(check.item.fact)
    RaterClient(study).rate_all(lambda text: [5, 5, 1] if is_system_output(text) else [5, 3, 0])
    RaterClient(study).rate_all(lambda text: [5, 5, 1])
    assert [statistics.checks for statistics in quality.compute_rater_statistics(study)] == [
        quality.Proportion(4, 4),
        quality.Proportion(0, 4),
    ]
    assert len(list(results.rows(study))) == 2 * 10 * 9


def test_hidden_check_is_never_derived_from_a_candidate():
    runs = make_runs(cases=4, systems=1, write=lambda system, case: REFERENCES[case % 2])
    study = make_study(runs=runs, check_percent=100)
    assert not Candidate.objects.filter(is_hidden_check=True).exists()
    assert {candidate.text for candidate in Candidate.objects.all()} == set(map(normalize_candidate, REFERENCES))
    study.corpus.cases.filter(key="case-0").update(rationale_words="因琐事殴打他人，致其轻伤")
    make_study(runs=runs, check_percent=100, name="with another text")
    checks = Candidate.objects.filter(is_hidden_check=True)
    assert {(check.item.key, check.text[:7]) for check in checks} == {(f"case-{n}", "因琐事殴打他人") for n in (0, 2)}


def test_repeats_are_delayed_reordered_scored_and_excluded_from_results():
    study = make_study(cases=30, repeat_percent=10)
    rater_client, seen_facts = RaterClient(study), set()
    case = rater_client.get_case()
    while case:
        is_repeat = case["fact"][0] in seen_facts
        seen_facts.add(case["fact"][0])
        assert not case["practice"]
        assert "saved" not in case
        case = rater_client.rate_case(case, lambda text, is_repeat=is_repeat: [5, 2 if is_repeat else 4, 1])
    repeats = Assignment.objects.filter(purpose="repeat")
    assert repeats.count() == 3
    for repeat in repeats:
        first = Assignment.objects.get(item=repeat.item, purpose="main")
        assert repeat.number > first.number + 8
        assert repeat.order != first.order
    assert quality.compute_rater_statistics(study)[0].consistency == quality.Proportion(3 * 3 * 2, 3 * 3 * 3)
    assert {row.value for row in results.rows(study) if row.criterion == "accuracy"} == {4}


def test_agreement_ignores_excluded_raters():
    study = make_study(cases=2, systems=1)
    rater_clients = [RaterClient(study) for _ in range(3)]
    for rater_client, values in zip(rater_clients, ([5, 4, 1], [5, 4, 0], [5, 1, 0]), strict=True):
        rater_client.rate_all(lambda text, values=values: values)
    assert [
        (statistics.agreement.successes, statistics.agreement.trials)
        for statistics in quality.compute_rater_statistics(study)
    ] == [
        (6, 12),
        (8, 12),
        (6, 12),
    ]
    raters.exclude_rater(rater_clients[2].rater, "careless")
    assert [statistics.agreement.successes for statistics in quality.compute_rater_statistics(study)] == [4, 4, 6]


@pytest.mark.parametrize("maximum", [1, 100])
def test_interval_ratings_agree_within_a_tenth_of_the_range(maximum):
    ratings = {"1,a,R1": 30, "1,a,R2": 40, "1,a,R3": 51, "2,a,R1": 80, "2,a,R2": 70, "2,b,R3": 80}
    study = import_study(*(f"{cells},c,{value * maximum / 100}" for cells, value in ratings.items()))
    proportions = [statistics.agreement for statistics in quality.compute_rater_statistics(study)]
    assert proportions == [quality.Proportion(2, 3), quality.Proportion(2, 3), quality.Proportion(0, 2)]


def test_the_most_disputed_outputs_come_first():
    study = make_study(cases=1)
    RaterClient(study).rate_all(lambda text: [5, 5, 1])
    RaterClient(study).rate_all(lambda text: [[5, 5, 1], [5, 4, 1], [1, 1, 0]][get_system_index(text)])
    assert [Candidate.objects.get(pk=pk).text for pk in quality.find_disputed_candidates(study, 5)] == [
        get_system_text(2),
        get_system_text(1),
    ]
