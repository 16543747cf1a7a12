import os
import shutil
from pathlib import Path

import hypothesis
import pytest
from django.contrib.auth.models import User
from django.test import Client
from playwright.sync_api import expect, sync_playwright

from annotation.jobs.executor import execute_job
from annotation.jobs.models import Job, JobState
from tests.processes import CourtViewRunner, get_database_url

CHROMIUM_ARGUMENTS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
BROWSER_TIMEOUT_MS = 120_000  # only a failing test waits this long, so it allows for a heavily loaded machine

# Deterministic examples, and no deadlines, which would be flaky under load.
hypothesis.settings.register_profile(
    "deterministic", derandomize=True, deadline=None, suppress_health_check=[hypothesis.HealthCheck.too_slow]
)
hypothesis.settings.load_profile("deterministic")


def pytest_collection_modifyitems(items):
    """Mark the tests that `make test-servers` repeats, and schedule the slowest test first to balance the workers."""
    for item in items:
        uses_database = {"db", "transactional_db"} & set(item.fixturenames) or item.get_closest_marker("django_db")
        if uses_database and "browser" not in item.fixturenames:
            item.add_marker("database")
    items.sort(key=lambda item: item.path.name != "test_install.py")


@pytest.fixture(scope="session")
def test_data():
    """The directory of real judgments, benchmark splits and published ratings, which the project does not ship."""
    if "COURTVIEW_TEST_DATA" not in os.environ:
        pytest.skip("COURTVIEW_TEST_DATA is not set")
    return Path(os.environ["COURTVIEW_TEST_DATA"])


@pytest.fixture
def researcher(db):
    return User.objects.create_user("researcher", is_staff=True)


@pytest.fixture
def staff_client(researcher):
    client = Client()
    client.force_login(researcher, "django.contrib.auth.backends.ModelBackend")
    return client


@pytest.fixture
def execute_queued_jobs(transactional_db):
    """A function that executes every queued job in this process and returns the jobs."""

    def execute_queued_jobs():
        ids = list(Job.objects.filter(state=JobState.QUEUED).order_by("pk").values_list("pk", flat=True))
        for job_id in ids:
            execute_job(job_id)
        return list(Job.objects.filter(pk__in=ids).order_by("pk"))

    return execute_queued_jobs


@pytest.fixture
def courtview(transactional_db):
    """Runs commands, servers and workers as subprocesses on the test database."""
    runner = CourtViewRunner(DATABASE_URL=get_database_url())
    yield runner
    runner.close()


@pytest.fixture
def fresh_courtview(tmp_path):
    """Runs commands, servers and workers as subprocesses with an empty COURTVIEW_HOME."""
    runner = CourtViewRunner(COURTVIEW_HOME=str(tmp_path / "home"), DATABASE_URL="", CELERY_BROKER_URL="")
    yield runner
    runner.close()


@pytest.fixture(scope="session")
def browser():
    names = [os.environ.get("COURTVIEW_TEST_BROWSER", "chromium"), "chromium-browser", "google-chrome"]
    if not (path := next(filter(None, map(shutil.which, names)), None)):
        pytest.skip("Chromium is not on PATH, and COURTVIEW_TEST_BROWSER does not name it")
    expect.set_options(timeout=BROWSER_TIMEOUT_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=CHROMIUM_ARGUMENTS)


@pytest.fixture
def new_page(browser):
    """A function that opens a page in a new browser context. A script error or a CSP violation fails the test."""
    contexts, errors = [], []

    def open_page(**options):
        contexts.append(browser.new_context(**options))
        contexts[-1].set_default_timeout(BROWSER_TIMEOUT_MS)
        # Interception starts asynchronously with the first route. Enable it now, so a test's routes miss nothing.
        contexts[-1].route("**/never-requested", lambda route: route.abort())
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.on("console", lambda message: "Content Security Policy" in message.text and errors.append(message.text))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not errors


@pytest.fixture
def staff_page(staff_client, new_page):
    """Like `new_page`, with a researcher signed in to the site at `base_url`."""

    def open_page(base_url, **options):
        page = new_page(base_url=base_url, **options)
        page.context.add_cookies([{"name": "sessionid", "value": staff_client.session.session_key, "url": base_url}])
        return page

    return open_page
