from datetime import timedelta

import pytest
from django.db import IntegrityError, connection
from django.db.models import F

from annotation.studies import results
from annotation.studies.models import Assignment, Candidate, Mark, Note, Rating, Submission
from tests.studies import RaterClient, make_payload, make_runs, make_study, run_concurrently

pytestmark = pytest.mark.django_db


@pytest.fixture
def rater_client():
    return RaterClient(make_study())


def test_repeated_save_is_idempotent(transactional_db, rater_client):
    payload = make_payload(rater_client.get_case())
    assert rater_client.post_json("save", payload) == rater_client.post_json("save", payload)
    payload = make_payload(rater_client.get_case())
    first, second = run_concurrently([lambda: rater_client.post_json("save", payload)] * 2)
    assert first == second
    assert (Rating.objects.count(), Submission.objects.count(), Assignment.objects.count()) == (18, 2, 3)


def test_submission_is_atomic(transactional_db, rater_client):
    case = rater_client.get_case()
    Assignment.objects.update(order=[*Assignment.objects.get().order[:-1], 10**9])  # its last ratings cannot be written
    with pytest.raises(IntegrityError):
        rater_client.rate_case(case)
    assert not Rating.objects.exists()
    assert not Submission.objects.exists()
    assert Assignment.objects.get().status == "held"


def test_one_value_is_current_and_the_history_is_kept(rater_client):
    case = rater_client.get_case()
    payloads = [make_payload(case, lambda text, value=value: [value, 3, 1]) for value in (5, 4, 5)]
    for payload in [*payloads, payloads[1]]:  # the last is an old request that arrives late
        rater_client.post_json("save", payload)
    assert [row.value for row in results.rows(rater_client.rater.study) if row.criterion == "fluency"] == [5, 5, 5]
    assert [submission.content["answers"][0]["values"][0] for submission in Submission.objects.order_by("pk")] == [
        5,
        4,
        5,
    ]
    assert rater_client.get_case(1)["saved"]["answers"][0]["values"] == [5, 3, 1]
    assert rater_client.get_case()["number"] == 2


def test_marks_and_notes_follow_the_latest_save():
    rater_client = RaterClient(
        make_study(runs=make_runs(cases=1, systems=1, write=lambda system, case: "𠮷致一人重伤"))
    )
    case = rater_client.get_case()
    answer = {"values": [5, 3, 0], "marks": [{"start": 4, "end": 6, "fault": "contradicts"}], "missing": "持械"}
    rater_client.rate_case(case, answers=[answer])
    assert [str(mark) for mark in results.get_included_answers(Mark, rater_client.rater.study)] == ["重伤"]
    assert Note.objects.get().missing == "持械"
    rater_client.rate_case(case)
    assert (Mark.objects.count(), Note.objects.count(), Candidate.objects.count()) == (0, 0, 1)


VALID_ANSWER = {"values": [5, 4, 1]}


@pytest.mark.parametrize(
    "change",
    [
        {"answers": [VALID_ANSWER] * 2},
        {"answers": [VALID_ANSWER] * 4},
        *(
            {"answers": [VALID_ANSWER, VALID_ANSWER, {"values": values}]}
            for values in ([5, 4], [6, 4, 1], [5, 0, 1], [5, 4, 2])
        ),
        *({"answers": [VALID_ANSWER, VALID_ANSWER, {"values": [5, value, 1]}]} for value in (None, 4.5, "4", True)),
        {
            "answers": [
                VALID_ANSWER,
                VALID_ANSWER,
                VALID_ANSWER | {"marks": [{"start": 0, "end": 999, "fault": "garbled"}]},
            ]
        },
        {"answers": [VALID_ANSWER, VALID_ANSWER, VALID_ANSWER | {"comment": "\x00"}]},
        {"answers": [VALID_ANSWER, VALID_ANSWER, VALID_ANSWER | {"comment": "长" * 2001}]},
        {"number": 2},
        {"number": 10**30},
        {"seconds": -1},
        {"key": ""},
    ],
    ids=lambda change: str(change)[-30:],
)
def test_invalid_payload_is_rejected_in_chinese_and_stores_nothing(rater_client, change):
    response = rater_client.post("save", make_payload(rater_client.get_case()) | change)
    assert response.status_code == 400
    assert not any(character.isascii() for character in response.json()["error"])
    assert not Rating.objects.exists()


def test_active_time_accumulates_up_to_elapsed_time(rater_client):
    case = rater_client.get_case()
    Assignment.objects.update(started=F("started") - timedelta(seconds=100))
    rater_client.rate_case(case, seconds=30)
    rater_client.rate_case(case, seconds=12)
    assert Assignment.objects.get(number=1).seconds == 42
    rater_client.rate_case(case, seconds=9999)
    assert 100 <= Assignment.objects.get(number=1).seconds < 160


def test_sqlite_commits_are_synchronous():
    if connection.vendor != "sqlite":
        pytest.skip("PostgreSQL's durability is its operator's setting")
    assert connection.cursor().execute("PRAGMA synchronous").fetchone()[0] >= 2


@pytest.mark.parametrize(
    "delayed_fields", [{"answers": [{"values": [1, 1, 0], "comment": "差"}] * 3}, {"skip": "乱码"}]
)
def test_delayed_save_does_not_overwrite_newer_save_from_another_device(rater_client, delayed_fields):
    case = rater_client.get_case()
    rater_client.rate_case(case)
    stale_payload = make_payload(case, age=3600) | delayed_fields
    assert (
        rater_client.post_json("save", stale_payload)["outdated"]
        is rater_client.post_json("save", stale_payload)["outdated"]
        is True
    )
    assert {row.value for row in results.rows(rater_client.rater.study) if row.criterion == "fluency"} == {5}
    assert rater_client.get_case(1)["saved"]["answers"][0]["values"] == [5, 4, 1]
    assert (Submission.objects.count(), Note.objects.count()) == (2, 0)


def test_newer_of_two_delayed_saves_is_current(rater_client):
    case = rater_client.get_case()
    rater_client.rate_case(case, age=7200)
    assert "outdated" not in rater_client.post_json("save", make_payload(case, lambda text: [2, 2, 0], age=3600))
    assert set(Rating.objects.values_list("value", flat=True)) == {2, 0}


@pytest.mark.parametrize(("device_skew", "server_skew"), [(3600, 0), (2e9, 0), (0, -3600)])
def test_revision_of_current_save_is_kept_despite_clock_skew(rater_client, device_skew, server_skew):
    rater_client.rate_case(rater_client.get_case())
    Submission.objects.update(created=F("created") - timedelta(seconds=server_skew))
    case = rater_client.get_case(1)
    assert "outdated" not in rater_client.post_json(
        "save", make_payload(case, lambda text: [2, 2, 0], age=device_skew, revises=case["key"])
    )
    assert set(Rating.objects.values_list("value", flat=True)) == {2, 0}
    assert rater_client.get_case(1)["saved"]["answers"][0]["values"] == [2, 2, 0]
