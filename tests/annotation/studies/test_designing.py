import pytest
from django.db import connection
from django.db.models import ProtectedError
from django.utils import timezone

from annotation.cases.models import Case
from annotation.runs.models import Output, Run
from annotation.studies import designing, planning, results, rubrics, simulation, snapshots
from annotation.studies.blinding import normalize_candidate, split_at_details
from annotation.studies.external_scores import import_study_scores, iter_study_scores
from annotation.studies.models import Candidate, Rating, Study
from modelzoo.errors import InputError
from tests.ratings import make_csv, make_input
from tests.runs import create_run
from tests.studies import REFERENCES, RaterClient, get_system_text, make_runs, make_study

pytestmark = pytest.mark.django_db


def get_item_keys(study):
    return list(study.items.order_by("pk").values_list("key", flat=True))


def test_the_default_is_the_papers_protocol():
    study = designing.create_study("default", make_runs(cases=120))
    designing.open_study(study)
    assert (study.items.count(), study.quota, study.highlight) == (100, 3, False)
    scales = list(study.criteria.values_list("name", "scale", "low", "high"))
    assert scales == [("fluency", "ordinal", 1, 5), ("accuracy", "ordinal", 1, 5), ("adoptable", "binary", 0, 1)]


def test_seed_determines_sample_and_added_cases_extend_it():
    runs = make_runs(cases=40)
    single_draw, two_draws = make_study(runs=runs, size=20), make_study(runs=runs, size=10, name="halves")
    assert designing.add_cases(two_draws, 10) == 10
    assert (
        get_item_keys(two_draws)
        == get_item_keys(single_draw)
        != get_item_keys(make_study(runs=runs, size=20, name="other", seed=2))
    )


def test_large_study_is_built_in_batches_outside_transactions(transactional_db, monkeypatch):
    runs = make_runs(cases=12)
    expected_keys = get_item_keys(make_study(runs=runs, size=10, name="single batch"))
    build_snapshots, batches = snapshots.build_case_snapshots, []

    def record_batch(study, sample):
        batches.append((len(sample), connection.in_atomic_block))
        return build_snapshots(study, sample)

    monkeypatch.setattr(designing, "CASE_BATCH_SIZE", 3)
    monkeypatch.setattr(snapshots, "build_case_snapshots", record_batch)
    study = make_study(runs=runs, size=5)
    assert designing.add_cases(study, 5) == 5
    assert (get_item_keys(study), study.size, study.state) == (expected_keys, 10, "open")
    assert batches == [(3, False), (2, False)] * 2


def patch_snapshot_building(monkeypatch, callback):
    """Call `callback` once, after the first snapshots are built and before they are stored."""
    build_snapshots = snapshots.build_case_snapshots

    def build_then_call(study, sample):
        batch = build_snapshots(study, sample)
        monkeypatch.undo()
        callback()
        return batch

    monkeypatch.setattr(snapshots, "build_case_snapshots", build_then_call)


def test_design_change_during_opening_is_detected(monkeypatch):
    runs = make_runs()
    study = designing.create_study("changing", runs, quota=3)
    patch_snapshot_building(monkeypatch, lambda: designing.update_design(Study.objects.get(), runs, False, quota=1))
    with pytest.raises(InputError, match="changed meanwhile"):
        designing.open_study(study)
    designing.open_study(study)
    assert list(study.items.values_list("open_slot_count", flat=True)) == [1] * 6


def test_concurrent_open_and_add_cases_are_idempotent(monkeypatch):
    study = designing.create_study("twice", make_runs(), size=2)
    patch_snapshot_building(monkeypatch, lambda: designing.open_study(Study.objects.get()))
    designing.open_study(study)
    patch_snapshot_building(monkeypatch, lambda: designing.add_cases(Study.objects.get(), 2))
    assert designing.add_cases(study, 2) == 0
    assert (study.items.count(), study.size, study.state) == (4, 4, "open")


def test_only_usable_cases_with_all_outputs_are_sampled():
    runs = make_runs(cases=5)
    Output.objects.filter(run=runs[1], case__key="case-0").delete()
    Case.objects.filter(key="case-1").update(excluded=True)
    Case.objects.filter(key="case-2").update(rationale_words="")
    assert sorted(get_item_keys(make_study(runs=runs))) == ["case-2", "case-3", "case-4"]
    assert sorted(get_item_keys(make_study(runs=runs, name="with the courts", reference=True))) == ["case-3", "case-4"]


def test_discrimination_preset_samples_by_charge_and_reports_shortfalls():
    runs = make_runs(cases=60)
    cases = list(Case.objects.order_by("pk").values_list("pk", flat=True))
    Case.objects.filter(pk__in=cases[:25]).update(charge="贪污罪")
    Case.objects.filter(pk__in=cases[25:32]).update(charge="故意杀人罪")
    study = designing.create_study("figure 4", runs, "discrimination")
    before = planning.plan_study(study)
    designing.open_study(study)
    assert before == planning.plan_study(study)
    assert (study.quota, before.case_count) == (2, 27)
    assert before.shortfalls == [("故意杀人罪", 7, 20), ("过失致人死亡罪", 0, 20), ("职务侵占罪", 0, 20)]


def test_identical_outputs_are_one_candidate_whose_rating_counts_for_each():
    outputs = ["被告人<name>" + get_system_text(0), "本院认为," + get_system_text(0).rstrip("。"), get_system_text(1)]
    study = make_study(runs=make_runs(cases=1, write=lambda system, case: outputs[system]))
    (case,) = RaterClient(study).rate_all(lambda text: [5, 5, 1] if text == get_system_text(0) else [2, 2, 0])
    assert sorted(case["candidates"]) == sorted([get_system_text(0), get_system_text(1)])
    accuracy = {row.system: row.value for row in results.rows(study) if row.criterion == "accuracy"}
    assert accuracy == {"secret_0": 5, "secret_1": 5, "secret_2": 2}


@pytest.mark.parametrize(
    "text",
    [
        "本院认为，被告人张伟民窃取他人财物,价值 3,600 元;数额较大.",
        "被告人<name> 窃取 他人 财物 ， 价值 <num> 元 ； 数额 较大",
        "**本院认为**：被告人窃取他人财物，价值3600元；数额较大。\n",
        "本院经审理认为：被告人窃取他人财物，价值3600元；数额较大。",
        '"本院认为，被告人窃取他人财物，价值3600元；数额较大。"',
        "被告人<name>、窃取他人财物，价值<num>元；数额较大",
        "窃取他人财物，，价值３６００元；数额较大，",
    ],
)
def test_formatting_variants_normalize_identically(text):
    assert (
        normalize_candidate(text)
        == normalize_candidate(normalize_candidate(text))
        == "窃取他人财物，价值<num>元；数额较大。"
    )


def test_unknown_token_variants_normalize_identically():
    assert {normalize_candidate(f"窃取{word}财物") for word in ("<unk>", "<UNK>", "[UNK]")} == {"窃取□财物。"}


def test_split_at_details_is_lossless():
    segments = split_at_details("𠮷<b>致二人轻伤，负全部责任。")
    assert "".join(segments) == "𠮷<b>致二人轻伤，负全部责任。"
    assert {"轻伤", "全部责任"} <= set(segments[1::2])


def test_opening_freezes_texts_and_rubric():
    runs = make_runs(cases=1, systems=1)
    study = make_study(runs=runs, reference=True)
    Output.objects.update(masked="改过的输出")
    Case.objects.update(fact="改过的事实", rationale_words="改过的说理")
    designing.pause_study(study)
    designing.open_study(study)
    case = RaterClient(study).get_case()
    assert set(case["candidates"]) == {get_system_text(0), normalize_candidate(REFERENCES[0])}
    assert "改过" not in case["fact"][0]
    with pytest.raises(InputError, match="frozen"):
        rubrics.set_rubric(study, rubrics.read_preset("overall"))
    with pytest.raises(InputError, match="frozen"):
        designing.update_design(study, runs, reference=False)


def test_ratings_are_protected_from_cascading_deletes():
    study = make_study(cases=1)
    rater_client = RaterClient(study)
    rater_client.rate_case()
    for instance in (
        study,
        study.corpus,
        Run.objects.first(),
        Case.objects.get(),
        rater_client.rater,
        study.items.get(),
    ):
        with pytest.raises(ProtectedError):
            instance.delete()
    with pytest.raises(InputError, match="cannot be deleted"):
        designing.delete_study(study)
    assert Rating.objects.count() == 9


def test_only_simulated_study_accepts_simulated_ratings_and_is_deletable():
    runs, judge = make_runs(), lambda item, text: {"fluency": 5, "accuracy": 3, "adoptable": 0}
    with pytest.raises(InputError, match="simulated"):
        simulation.simulate_rater(make_study(runs=runs), "program", judge)
    study = make_study(runs=runs, name="simulated", simulated=True)
    simulation.simulate_rater(study, "program", judge)
    assert len(list(results.rows(study))) == 6 * 3 * 3
    designing.delete_study(study)
    assert (Study.objects.count(), Rating.objects.count(), Candidate.objects.count()) == (1, 0, 6 * 3)


def test_runs_with_same_name_get_distinct_system_names():
    runs = make_runs(systems=2)
    runs[1] = create_run(runs[0].corpus, system="secret_0", name="secret_0", imported=True, finished=timezone.now())
    study = designing.create_study("same names", runs)
    assert [system.name for system in study.systems.all()] == [f"secret_0 #{run.pk}" for run in runs]


def test_design_change_keeps_external_scores_of_retained_systems():
    runs = make_runs()
    study = designing.create_study("draft", runs[:2], reference=True)
    scores = make_csv("secret_0,m,1", "secret_1,m,2", "reference,m,3", header="system,metric,value")
    import_study_scores(make_input(scores), study)
    designing.update_design(study, runs[1:], reference=True)
    assert list(iter_study_scores(study)) == [("", "secret_1", "m", 2), ("", "reference", "m", 3)]
    designing.update_design(study, runs, reference=False)
    assert list(iter_study_scores(study)) == [("", "secret_1", "m", 2)]


def test_invalid_design_is_rejected():
    runs, foreign = make_runs(), make_runs(corpus="other")
    Run.objects.filter(pk=runs[2].pk).update(finished=None)
    for arguments, message in [
        ({"runs": []}, "different runs"),
        ({"runs": [runs[0], runs[0]]}, "different runs"),
        ({"runs": [runs[0], foreign[0]]}, "one corpus"),
        ({"runs": runs}, "finished"),
        ({"runs": runs[:2], "quota": 0}, "quota"),
        ({"runs": runs[:2], "preset": "nonesuch"}, "known rubrics"),
    ]:
        with pytest.raises(InputError, match=message):
            designing.create_study("bad", **arguments)
    assert not Study.objects.exists()


@pytest.mark.parametrize("name", designing.PRESETS)
def test_presets_are_complete_in_both_languages(name):
    rubric = rubrics.parse_rubric(rubrics.read_preset(name))
    texts = [rubric.instructions, *(text.why for case in rubric.practice for text in case.candidates)]
    for criterion in rubric.criteria:
        texts += [criterion.title, criterion.question, criterion.guidelines, *criterion.anchors]
        texts += [example.why for example in criterion.examples]
        assert all(example.value in criterion.values for example in criterion.examples)
    assert all(text["zh"] and text["en"] for text in texts)


BINARY_CRITERION = '[[criteria]]\nname = "a"\nscale = "binary"\ntitle = "甲"\nanchors = ["否", "是"]\n'


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("", "criteria"),
        ("[[criteria", "end of document"),
        (BINARY_CRITERION + BINARY_CRITERION, "same name"),
        (BINARY_CRITERION.replace('"是"', '"是", "或许"'), "two anchors"),
        (BINARY_CRITERION.replace("binary", "stars"), "criteria 1 scale"),
        (BINARY_CRITERION + "ancors = []", "ancors"),
        (BINARY_CRITERION + "#" * 200_000, "at most"),
    ],
    ids=lambda value: value[:12],
)
def test_invalid_rubric_is_rejected(source, message):
    with pytest.raises(InputError, match=message):
        rubrics.parse_rubric(source)
