"""Browser and network failures neither lose nor duplicate a rating."""

import pytest
from django.utils import timezone
from playwright.sync_api import expect

from annotation.studies import raters
from annotation.studies.models import Assignment, Rater, Rating, Submission
from tests.browsing import hold_requests
from tests.rating_page import answer_candidates, get_candidate_texts, open_rating_page, save_case, wait_for_case
from tests.studies import enroll_rater, make_study


@pytest.fixture
def page(live_server, new_page):
    return open_rating_page(new_page(), live_server + enroll_rater(make_study(systems=2)).get_absolute_url())


def get_checked_values(page):
    return "".join(
        page.locator("#candidates :checked[type=radio]").evaluate_all("inputs => inputs.map(input => input.value)")
    )


def assert_saved_once(page):
    expect(page.locator("#number")).to_have_value("2")
    assert sorted(Rating.objects.values_list("value", flat=True)) == [1, 1, 4, 4, 5, 5]
    assert (Submission.objects.count(), Assignment.objects.count()) == (1, 2)
    assert page.evaluate("localStorage.length") == 0


def test_reload_preserves_order_answers_and_focus(page):
    order = get_candidate_texts(page)
    page.keyboard.type("5415")
    page.reload()
    wait_for_case(page)
    assert (get_candidate_texts(page), get_checked_values(page)) == (order, "5415")
    page.keyboard.type("41")
    save_case(page)
    assert_saved_once(page)


def test_save_succeeds_after_cookies_are_cleared(page):
    answer_candidates(page)
    page.context.clear_cookies()
    page.keyboard.press("Enter")
    assert_saved_once(page)


def test_draft_survives_link_expiry_and_is_sent_from_new_link(page, live_server):
    answer_candidates(page)
    Rater.objects.update(expires=timezone.now())
    page.context.clear_cookies()
    page.keyboard.press("Enter")
    expect(page.locator("#status")).to_contain_text("链接已过期")
    assert (get_checked_values(page), Rating.objects.count()) == ("541541", 0)
    raters.revoke_link(Rater.objects.get())
    page.goto(live_server + raters.renew_link(Rater.objects.get()).get_absolute_url())
    assert_saved_once(page)


def test_save_is_retried_after_connection_loss(page):
    answer_candidates(page)
    page.context.set_offline(True)
    page.keyboard.press("Enter")
    expect(page.locator("#status")).to_contain_text("网络已断开")
    page.context.set_offline(False)
    assert_saved_once(page)


def test_save_with_lost_response_is_retried_and_stored_once(page):
    def drop_response(route):
        route.fetch()
        route.abort()

    page.route("**/save/", drop_response, times=1)
    answer_candidates(page)
    page.keyboard.press("Enter")
    assert_saved_once(page)


def close_with_unsent_save(page):
    page.route("**/save/", lambda route: route.abort())
    answer_candidates(page)
    page.keyboard.press("Enter")
    expect(page.locator("#status")).to_contain_text("网络已断开")
    context, link = page.context, page.url
    page.close()
    return context, link


def test_unsent_save_is_sent_on_next_page_load(page):
    context, link = close_with_unsent_save(page)
    assert_saved_once(open_rating_page(context.new_page(), link))


def test_unsent_save_does_not_overwrite_newer_save_from_another_device(page, new_page):
    context, link = close_with_unsent_save(page)
    other = open_rating_page(new_page(), link)
    answer_candidates(other, lambda text: "330")
    save_case(other)
    page = context.new_page()
    advance_clock_one_hour(page)
    expect(open_rating_page(page, link).locator("#status")).to_contain_text("另一台设备")
    assert sorted(Rating.objects.values_list("value", flat=True)) == [0, 0, 3, 3, 3, 3]
    assert (Submission.objects.count(), page.evaluate("localStorage.length")) == (2, 0)


def test_stale_draft_is_discarded_after_save_from_another_device(page, new_page):
    page.keyboard.type("54")
    other = open_rating_page(new_page(), page.url)
    answer_candidates(other, lambda text: "330")
    save_case(other)
    advance_clock_one_hour(page)
    page.reload()
    wait_for_case(page)
    page.keyboard.press("[")
    expect(page.locator("#number")).to_have_value("1")
    assert get_checked_values(page) == "330330"


def test_edit_of_saved_case_survives_device_clock_jump(page):
    answer_candidates(page)
    save_case(page)
    page.keyboard.press("[")
    expect(page.locator("#number")).to_have_value("1")
    wait_for_case(page)
    page.keyboard.type("221221")
    advance_clock_one_hour(page)
    page.reload()
    wait_for_case(page)
    assert sorted(Rating.objects.values_list("value", flat=True)) == [1, 1, 2, 2, 2, 2]


def advance_clock_one_hour(page):
    page.add_init_script("const now = Date.now; Date.now = () => now() + 3_600_000;")


def test_double_click_saves_once(page):
    answer_candidates(page)
    page.locator("#save").dblclick()
    assert_saved_once(page)


def test_double_click_does_not_skip_practice_feedback(live_server, new_page):
    page = open_rating_page(
        new_page(), live_server + enroll_rater(make_study(name="practice", practice=True)).get_absolute_url()
    )
    answer_candidates(page)
    page.locator("#save").click()
    expect(page.locator(".feedback").first).to_be_visible()
    page.mouse.down(click_count=2)  # the response arrived before the second click
    page.mouse.up(click_count=2)
    wait_for_case(page)
    assert page.locator("#number").input_value() == "1"


def test_input_during_slow_save_does_not_affect_next_case(page):
    answer_candidates(page)
    with hold_requests(page, "**/save/"):
        page.keyboard.press("Enter")
        page.keyboard.type("3s")
        page.locator("#skip").click()
    assert_saved_once(page)
    assert (get_checked_values(page), page.locator("#skip-dialog").is_visible()) == ("", False)


def test_key_auto_repeat_answers_once(page):
    for _ in range(6):
        page.keyboard.down("1")
    assert get_checked_values(page) == "1"


def test_two_tabs_share_one_case_and_the_later_save_is_current(page):
    other = open_rating_page(page.context.new_page(), page.url)
    answer_candidates(page)
    answer_candidates(other, lambda text: "330")
    save_case(page)
    save_case(other)
    assert get_candidate_texts(page) == get_candidate_texts(other)
    assert sorted(Rating.objects.values_list("value", flat=True)) == [0, 0, 3, 3, 3, 3]
    assert (Submission.objects.count(), Assignment.objects.count()) == (2, 2)


@pytest.mark.parametrize("leave", [lambda page: page.locator("#forward").click(), lambda page: page.reload()])
def test_edit_of_saved_case_is_stored_without_explicit_save(page, leave):
    answer_candidates(page)
    save_case(page)
    page.keyboard.press("[")
    expect(page.locator("#number")).to_have_value("1")
    page.keyboard.type("2")
    leave(page)
    expect(page.locator("#number")).to_have_value("2")
    assert sorted(Rating.objects.values_list("value", flat=True)) == [1, 1, 2, 4, 4, 5]
    assert (Submission.objects.count(), page.evaluate("localStorage.length")) == (2, 0)
