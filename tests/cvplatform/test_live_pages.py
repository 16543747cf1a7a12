"""Polling updates a page without disturbing focus, selection, scrolling or clicks."""

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from annotation.jobs.models import Job, JobState

LOG_ENTRIES = [["10:00:00", f"line {number}"] for number in range(100)]


@pytest.fixture
def page(live_server, staff_page):
    return staff_page(live_server.url)


@pytest.fixture
def job(transactional_db):
    never_stale = timezone.now().replace(year=2400)
    return Job.objects.create(
        kind="report", subject="first", state=JobState.RUNNING, log_entries=LOG_ENTRIES, heartbeat=never_stale
    )


def test_an_update_keeps_the_focus_the_selection_and_the_scroll_position(page, job):
    page.goto(job.get_absolute_url())
    log = page.get_by_role("log")
    log.focus()
    page.evaluate("find('line 50')")  # selects it
    log.evaluate("log => log.scrollTop = -900")  # from its end
    before = log.evaluate("log => log.scrollHeight + log.scrollTop")
    Job.objects.update(log_entries=[*LOG_ENTRIES, ["10:00:01", "one more"]], error="A notice appears above the log.")
    expect(log).to_contain_text("one more")
    expect(log).to_be_focused()
    assert page.evaluate("getSelection().toString()") == "line 50"
    assert log.evaluate("log => log.scrollHeight + log.scrollTop") == pytest.approx(before, abs=1)


def test_a_click_that_spans_an_update_is_handled(page, job):
    page.goto(job.get_absolute_url())
    page.get_by_role("button", name="Cancel").hover()
    page.mouse.down()
    Job.objects.update(log_entries=[*LOG_ENTRIES, ["10:00:01", "one more"]])
    expect(page.get_by_role("log")).to_contain_text("one more")
    page.mouse.up()
    expect(page.get_by_role("button", name="Retry")).to_be_visible()


def test_a_polled_list_matches_a_reloaded_one(page, job):
    page.goto("/jobs/")
    page.get_by_role("link", name="first").focus()
    Job.objects.create(kind="report", subject="second")
    expect(page.get_by_role("link", name="second")).to_be_visible()
    expect(page.get_by_role("link", name="first")).to_be_focused()
    Job.objects.update(state=JobState.FAILED, error="The disk is full.")
    expect(page.locator("#live")).not_to_have_attribute("hx-trigger", "every 2s")
    updated = page.locator("#live").inner_html()
    page.reload()
    assert page.locator("#live").inner_html() == updated


def test_a_followed_job_redirects_to_its_result_after_a_failed_request(page, job):
    page.goto(job.get_absolute_url() + "?follow")
    with page.expect_event("requestfailed"):
        page.route("**/jobs/**", lambda route: route.abort(), times=1)
    Job.objects.update(state=JobState.DONE, result_url="/corpora/")
    expect(page.get_by_role("heading", name="No corpus yet")).to_be_visible()


def test_an_expired_session_redirects_to_sign_in(page, job):
    page.goto(job.get_absolute_url())
    page.context.clear_cookies()
    expect(page.get_by_role("button", name="Sign in")).to_be_visible()


def test_polling_a_deleted_job_replaces_its_page(page, job):
    page.goto(job.get_absolute_url())
    job.delete()
    expect(page.locator("#live")).to_have_count(0)
    expect(page.get_by_role("heading", level=1)).not_to_contain_text("first")
