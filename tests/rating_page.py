"""Playwright helpers that operate the rating page by keyboard."""

from playwright.sync_api import expect


def start_rating(page, link):
    """Open a rater's link, give consent, and wait for the first case."""
    page.goto(link)
    page.locator("[name=background]").first.press("Space")
    page.locator("[name=agree]").press("Space")
    page.keyboard.press("Enter")
    wait_for_case(page)


def open_rating_page(page, link):
    """Open the link of a rater who has already consented."""
    page.goto(link)
    wait_for_case(page)
    return page


def wait_for_case(page):
    """Wait until the page is no longer busy, and return whether it shows a case."""
    expect(page.locator("#workspace")).to_have_attribute("aria-busy", "false")
    return page.locator("#workspace").is_visible()


def get_candidate_texts(page):
    return page.locator(".candidate:visible .case-text").all_text_contents()


def answer_candidates(page, get_keys=lambda text: "541"):
    """Rate every visible candidate. `get_keys(text)` returns one key per criterion."""
    page.keyboard.type("".join(map(get_keys, get_candidate_texts(page))))


def save_case(page):
    with page.expect_response("**/save/"):
        page.keyboard.press("Enter")
    return wait_for_case(page)


def rate_all_cases(page, link, get_keys=lambda text: "541"):
    """Rate all cases of a new rater in a study without practice cases, and return their number."""
    start_rating(page, link)
    count, has_case = 0, wait_for_case(page)
    while has_case:
        answer_candidates(page, get_keys)
        count, has_case = count + 1, save_case(page)
    return count
