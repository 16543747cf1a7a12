import random
from collections import Counter
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from annotation.studies import designing, progress, raters, results
from annotation.studies.models import Assignment, Rating
from annotation.studies.ordering import get_balanced_order
from tests.studies import RaterClient, get_system_index, make_payload, make_runs, make_study, run_concurrently

pytestmark = pytest.mark.django_db


def backdate_holds(**filters):
    Assignment.objects.filter(held_until__isnull=False, **filters).update(
        held_until=timezone.now() - timedelta(seconds=1)
    )


def count_included_raters(study):
    """Return the number of raters included in the results, by item."""
    return Counter(item for item, _rater in {(row.item, row.rater) for row in results.rows(study)})


def test_concurrent_raters_never_exceed_quota(transactional_db):
    study = make_study(cases=4)
    rater_clients = [RaterClient(study) for _ in range(8)]
    run_concurrently(rater_client.get_case for rater_client in rater_clients * 2)
    assert sorted(Counter(Assignment.objects.values_list("item", flat=True)).values()) == [2, 3, 3]
    assert Counter(Assignment.objects.values_list("rater", flat=True)) == {
        rater_client.rater.pk: 1 for rater_client in rater_clients
    }
    run_concurrently(rater_client.rate_all for rater_client in rater_clients)
    assert list(count_included_raters(study).values()) == [3] * 4


def test_expired_hold_is_reassigned_and_late_save_is_stored_over_quota():
    study = make_study(cases=2, quota=1)
    slow, fast = RaterClient(study), RaterClient(study)
    second = slow.rate_case()
    backdate_holds()
    assert [case["fact"] for case in fast.rate_all()] == [second["fact"]]
    slow.rate_case(second)
    assert Rating.objects.count() == 3 * 9
    assert Counter(row.rater for row in results.rows(study)) == {"R1": 9, "R2": 9}


def test_late_save_is_included_once_a_slot_is_free():
    study = make_study(cases=1, quota=1)
    slow, other = RaterClient(study), RaterClient(study)
    case = slow.get_case()
    backdate_holds()
    taken = other.get_case()
    slow.rate_case(case)
    assert not count_included_raters(study)
    other.rate_case(taken, skip="unreadable")
    assert {row.rater for row in results.rows(study)} == {"R1"}


def test_keep_alive_and_reload_renew_hold():
    study = make_study(cases=1, quota=1)
    first, second = RaterClient(study), RaterClient(study)
    case = first.get_case()
    backdate_holds()
    first.post_json("keep")
    assert second.get_case() is None
    backdate_holds()
    assert first.get_case() == case
    assert second.get_case() is None


def test_cases_held_by_others_are_not_reported_as_done():
    study = make_study(cases=1, quota=1)
    holder, other = RaterClient(study), RaterClient(study)
    holder.get_case()
    assert other.post_json("case")["idle"] == "held"
    assert (progress.measure_progress(study).complete_case_count, progress.measure_progress(study).held) == (0, 1)
    holder.rate_case()
    assert other.post_json("case")["idle"] == "done"
    assert progress.measure_progress(study).complete_case_count == 1


def test_save_query_count_is_independent_of_study_size():
    runs, query_counts = make_runs(cases=3000, systems=2), []
    for size in (30, 3000):
        rater_client = RaterClient(make_study(runs=runs, size=size, name=str(size)))
        payload = make_payload(rater_client.rate_case())
        with CaptureQueriesContext(connection) as queries:
            response = rater_client.post_json("save", payload)
        query_counts.append(len(queries))
        assert list(response) == ["case"]
        assert all("LIMIT 1" in query["sql"] for query in queries if 'FROM "studies_item"' in query["sql"])
    assert query_counts[0] == query_counts[1] <= 14


@pytest.mark.parametrize("quota", [1, 2, 3, 7])
@pytest.mark.parametrize("count", range(1, 13))
def test_consecutive_rotations_form_a_latin_square(count, quota):
    orders = [get_balanced_order(range(count), rotation, quota) for rotation in range(5, 5 + count)]
    assert all(sorted(line) == list(range(count)) for line in [*orders, *zip(*orders, strict=True)])


def test_order_is_balanced_over_raters_stable_on_reload_and_mapped_back():
    study = make_study(cases=3, systems=4, quota=8)
    positions, distinct_order_counts = Counter(), set()
    for _ in range(8):
        rater_client = RaterClient(study)
        assert rater_client.get_case() == rater_client.get_case()
        rated_cases = rater_client.rate_all(lambda text: [get_system_index(text) + 1, 3, 1])
        positions.update(
            (get_system_index(text), n) for case in rated_cases for n, text in enumerate(case["candidates"])
        )
        distinct_order_counts.add(len({tuple(case["candidates"]) for case in rated_cases}))
    assert list(positions.values()) == [6] * 16
    assert max(distinct_order_counts) > 1  # one rater's order differs from case to case
    fluency = {(row.system, row.value) for row in results.rows(study) if row.criterion == "fluency"}
    assert fluency == {(f"secret_{system}", system + 1) for system in range(4)}


def test_skip_frees_slot_and_can_be_undone():
    study = make_study(cases=1, quota=2)
    rater_client = RaterClient(study)
    case = rater_client.get_case()
    assert rater_client.rate_case(case, skip="事实残缺") is None
    assert (study.items.get().open_slot_count, rater_client.get_case(1)["saved"]) == (2, {"skip": "事实残缺"})
    rater_client.rate_case(case)
    assert (study.items.get().open_slot_count, list(count_included_raters(study).values())) == (1, [1])


def test_excluding_rater_frees_slots_and_deletes_nothing():
    study = make_study(cases=2, quota=1)
    excluded, other = RaterClient(study), RaterClient(study)
    excluded.rate_all()
    raters.exclude_rater(excluded.rater, "failed the checks")
    assert (Rating.objects.count(), count_included_raters(study)) == (18, {})
    other.rate_case()
    backdate_holds()
    other.rater.refresh_from_db()
    raters.revoke_link(other.rater)
    raters.include_rater(excluded.rater)
    assert Counter(row.rater for row in results.rows(study)) == {"R1": 9, "R2": 9}


def test_case_set_aside_is_excluded_from_assignment_and_results():
    study = make_study(cases=2)
    RaterClient(study).rate_all()
    designing.set_item_aside(study.items.first())
    assert len(RaterClient(study).rate_all()) == 1
    assert list(count_included_raters(study).values()) == [2]
    designing.set_item_aside(study.items.first(), aside=False)
    assert sorted(count_included_raters(study).values()) == [1, 2]


def test_paused_study_accepts_held_case_and_closed_study_rejects_saves():
    study = make_study()
    rater_client = RaterClient(study)
    case = rater_client.get_case()
    designing.pause_study(study)
    assert rater_client.post_json("save", make_payload(case)) == {"idle": "paused"}
    designing.close_study(study)
    assert rater_client.post("save", make_payload(case, lambda text: [1, 1, 0])).status_code == 400
    assert set(Rating.objects.values_list("value", flat=True)) == {5, 4, 1}


@pytest.mark.parametrize("seed", range(4))
def test_random_events_preserve_quota_and_study_can_finish(seed):
    rng, study = random.Random(seed), make_study(cases=8, systems=1, quota=2, repeat_percent=20)
    rater_clients, loaded_cases = [RaterClient(study) for _ in range(5)], []
    for _ in range(60):
        rater_client = rng.choice(rater_clients)
        event = rng.choice(["load"] * 4 + ["save"] * 4 + ["skip", "expire", "keep", "exclude", "include"])
        if event == "load" and (case := rater_client.get_case()):
            loaded_cases.append((rater_client, case))
        elif event in ("save", "skip") and loaded_cases:
            owner, case = rng.choice(loaded_cases[-6:])
            owner.rate_case(case, skip="broken" if event == "skip" else "")
        elif event == "expire":
            backdate_holds(rater=rater_client.rater)
        elif event == "keep":
            rater_client.post_json("keep")
        elif event == "exclude":
            raters.exclude_rater(rater_client.rater, "by chance")
        elif event == "include":
            raters.include_rater(rater_client.rater)
        in_quota = Counter(Assignment.objects.filter(in_quota=True).values_list("item", flat=True))
        assert all(item.open_slot_count + in_quota[item.pk] == 2 for item in study.items.all())
    backdate_holds()
    for _ in range(2):
        RaterClient(study).rate_all()
    assert list(count_included_raters(study).values()) == [2] * 8


def test_held_case_can_be_reloaded_while_paused():
    study = make_study()
    rater_client = RaterClient(study)
    held_case = rater_client.get_case()
    designing.pause_study(study)
    assert rater_client.get_case(held_case["number"]) == held_case
