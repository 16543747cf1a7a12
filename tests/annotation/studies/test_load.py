"""Concurrent raters against a real server. Set COURTVIEW_TEST_DATABASE_URL to run these tests on PostgreSQL."""

import json
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection, HTTPException

import pytest

from annotation.cases.models import Case
from annotation.studies.models import Assignment, Rating, Submission
from cvplatform.demo.judgments import generate_judgments
from tests.processes import find_free_port, wait_until
from tests.studies import enroll_rater, make_payload, make_study

CSRF = "c" * 32
HEADERS = {"Content-Type": "application/json", "Cookie": f"csrftoken={CSRF}", "X-CSRFToken": CSRF}


class RetryingRater:
    """A simulated rater that, like the rating page, retries each request until it gets a response."""

    def __init__(self, study, port):
        self.rater, self.port = enroll_rater(study), port
        self.acknowledged = {}  # (rater, number, position, criterion) -> value
        self.retries = 0

    def post_json(self, path, body):
        def send_request():
            connection = HTTPConnection("127.0.0.1", self.port, timeout=120)
            try:
                connection.request("POST", f"{self.rater.get_absolute_url()}{path}/", json.dumps(body), HEADERS)
                response = connection.getresponse()
                return response.status, response.read()
            except OSError, HTTPException:
                self.retries += 1
                time.sleep(0.5)
            finally:
                connection.close()

        status, content = wait_until(send_request)
        assert status == 200, content
        return json.loads(content).get("case")

    def rate_cases(self, stop):
        rng, case = random.Random(self.rater.pk), self.post_json("case", {})
        while case and not stop.is_set():
            payload = make_payload(case, lambda text: [rng.randint(1, 5), rng.randint(1, 5), rng.randint(0, 1)])
            case = self.post_json("save", payload)
            for position, answer in enumerate(payload["answers"]):
                for criterion, value in zip(("fluency", "accuracy", "adoptable"), answer["values"], strict=True):
                    self.acknowledged[self.rater.pk, payload["number"], position, criterion] = value


def get_acknowledged_ratings(clients):
    return {key: value for client in clients for key, value in client.acknowledged.copy().items()}


def get_stored_ratings():
    fields = ("assignment__rater", "assignment__number", "assignment__order", "candidate", "criterion__name", "value")
    return {
        (rater, number, order.index(candidate), criterion): value
        for rater, number, order, candidate, criterion, value in Rating.objects.values_list(*fields)
    }


@pytest.mark.parametrize(("rater_count", "case_count"), [(12, 30), pytest.param(200, 400, marks=pytest.mark.slow)])
def test_killed_server_loses_and_duplicates_no_rating(courtview, rater_count, case_count):
    study, port = make_study(cases=case_count, systems=6), find_free_port()
    clients = [RetryingRater(study, port) for _ in range(rater_count)]
    server = courtview.serve("--no-workers", port=port)
    with ThreadPoolExecutor(rater_count) as pool:
        futures = [pool.submit(client.rate_cases, threading.Event()) for client in clients]
        wait_until(lambda: Submission.objects.count() >= case_count)
        courtview.kill(server)
        assert get_acknowledged_ratings(clients).items() <= get_stored_ratings().items()
        assert Submission.objects.count() < 3 * case_count
        courtview.serve("--no-workers", port=port)
        for future in futures:
            future.result()
    assert sum(client.retries for client in clients)
    assert get_stored_ratings() == get_acknowledged_ratings(clients)
    assert Submission.objects.count() == 3 * case_count
    assert list(Counter(Assignment.objects.values_list("item", flat=True)).values()) == [3] * case_count


@pytest.mark.slow
def test_raters_save_while_an_import_runs(courtview, tmp_path):
    study, port, stop = make_study(cases=3000, systems=2), find_free_port(), threading.Event()
    clients = [RetryingRater(study, port) for _ in range(4)]
    (tmp_path / "judgments.jsonl").write_text("\n".join(map(json.dumps, generate_judgments(5000, 1))))
    courtview.serve("--no-workers", port=port)
    with ThreadPoolExecutor(len(clients)) as pool:
        futures = [pool.submit(client.rate_cases, stop) for client in clients]
        try:
            courtview.run("import_cases", tmp_path / "judgments.jsonl", "--corpus", "imported meanwhile")
            assert not any(future.done() for future in futures), [
                future.done() and future.result() for future in futures
            ]
        finally:
            stop.set()
        for future in futures:
            future.result()
    assert Case.objects.filter(corpus__name="imported meanwhile").count() > 4000
    assert get_stored_ratings() == get_acknowledged_ratings(clients) != {}
