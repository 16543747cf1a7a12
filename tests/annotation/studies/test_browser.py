"""The rater's page in Chromium."""

import re
from urllib.parse import urljoin

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.urls import reverse
from playwright.sync_api import expect

from annotation.studies import designing, raters, results
from annotation.studies.models import Mark, Note, Rating, Submission
from tests.rating_page import answer_candidates, get_candidate_texts, open_rating_page, save_case, start_rating
from tests.studies import RaterClient, enroll_rater, get_system_index, make_runs, make_study

PHONE = {"viewport": {"width": 320, "height": 700}, "is_mobile": True, "has_touch": True}


@pytest.fixture
def open_study(live_server, new_page):
    """Return a function that opens a new rater's first case."""
    return lambda study, **options: open_rating_page(
        new_page(**options), live_server + enroll_rater(study).get_absolute_url()
    )


def get_values_by_system(study, criterion):
    return {row.system: row.value for row in results.rows(study) if row.criterion == criterion}


def test_six_system_case_takes_19_keystrokes(live_server, new_page):
    study, page = make_study(cases=2, systems=6), new_page()
    start_rating(page, live_server + raters.invite(study).get_absolute_url())
    fact = page.locator("#fact").text_content()
    keys = [
        key
        for text in get_candidate_texts(page)
        for key in ("5", str(get_system_index(text) % 5 + 1), "ny"[get_system_index(text) % 2])
    ]
    keys.append("Enter")
    for key in keys:
        expect(page.locator(":focus")).to_be_in_viewport()
        expect(page.locator("#fact")).to_be_in_viewport()
        page.keyboard.press(key)
    expect(page.locator("#fact")).not_to_have_text(fact)
    assert len(keys) == 19
    assert get_values_by_system(study, "accuracy") == {f"secret_{system}": system % 5 + 1 for system in range(6)}
    assert get_values_by_system(study, "adoptable") == {f"secret_{system}": system % 2 for system in range(6)}
    expect(page.locator(".case-navigation")).to_contain_text(re.compile(r"/ 2\s+›\s+约剩 \d+ 分钟"))
    answer_candidates(page)
    assert not save_case(page)
    expect(page.locator("#idle")).to_contain_text("全部完成", use_inner_text=True)


def test_incomplete_case_is_not_saved_and_saved_case_is_editable(open_study):
    study = make_study(cases=2, systems=1)
    page = open_study(study)
    page.keyboard.type("597")  # 9 and 7 are out of range
    page.keyboard.press("Enter")
    expect(page.locator("#status")).to_have_text("请先完成每一项评分。")
    page.keyboard.type("41")
    save_case(page)
    page.keyboard.press("[")
    expect(page.locator("#number")).to_have_value("1")
    page.keyboard.press("ArrowDown")
    page.keyboard.type("2")
    save_case(page)
    expect(page.locator("#number")).to_have_value("2")
    assert [row.value for row in results.rows(study)] == [5, 2, 1]


@pytest.mark.parametrize("highlight", [False, True])
def test_html_is_escaped_and_span_offsets_count_code_points(open_study, highlight):
    text = "𠮷<b>殴打<name>，致一人重伤。"
    runs = make_runs(cases=1, systems=1, write=lambda system, case: text)
    runs[0].corpus.cases.update(fact="𠮷<b>打伤<name>，致其轻伤。")
    page = open_study(make_study(runs=runs, highlight=highlight))
    assert get_candidate_texts(page) == [text]
    expect(page.locator("#fact")).to_have_text("𠮷<b>打伤<name>，致其轻伤。")
    assert page.locator("#fact mark").all_text_contents() == ["轻伤"] * highlight
    page.evaluate("find('重伤')")  # selects it
    page.get_by_role("button", name="与事实矛盾").click()
    page.locator(".remarks select").select_option(label="𠮷<b>殴打<name>")
    page.get_by_role("button", name="语句不通").click()
    page.get_by_label("遗漏的内容").press_sequentially("s5")
    page.keyboard.press("Escape")
    assert get_candidate_texts(page) == [text]
    answer_candidates(page)
    save_case(page)
    assert {str(mark): mark.fault for mark in Mark.objects.all()} == {
        "重伤": "contradicts",
        "𠮷<b>殴打<name>": "garbled",
    }
    assert Note.objects.get().missing == "s5"


def test_practice_guidelines_and_skipping_work_by_keyboard(open_study):
    study = make_study(cases=1, practice=True)
    page = open_study(study)
    answer_candidates(page, lambda text: "551")
    save_case(page)
    expect(page.locator(".feedback.success")).to_have_count(1)
    expect(page.locator(".feedback.warning", has_text="写成重伤")).to_contain_text("准确度 2–3 · 可否采用 否")
    page.keyboard.press("Enter")
    expect(page.locator("#number")).to_have_value("2")
    page.keyboard.press("?")
    expect(page.locator("#guidelines")).to_contain_text("一律视为写对", use_inner_text=True)
    page.keyboard.press("Escape")
    page.keyboard.type("sbroken")
    save_case(page)
    assert Submission.objects.latest("pk").content == {"skip": "broken"}


def test_single_candidate_pages_with_interval_scale(open_study):
    study = make_study(cases=1, preset="overall", page_size=1)
    page, keys_by_system = open_study(study), ["07", "100", "85"]
    for remaining in (2, 1, 0):
        (text,) = get_candidate_texts(page)
        page.keyboard.type(keys_by_system[get_system_index(text)])
        page.keyboard.press("Enter") if remaining else save_case(page)
    assert get_values_by_system(study, "overall") == {"secret_0": 7, "secret_1": 100, "secret_2": 85}


@pytest.mark.parametrize("language", ["zh-hans", "en"])
def test_touch_rating_on_phone_keeps_fact_visible(open_study, language):
    page = open_study(make_study(cases=1, systems=4), **PHONE)
    page.context.add_cookies([{"name": "django_language", "value": language, "url": urljoin(page.url, "/")}])
    open_rating_page(page, page.url)
    expect(page.locator("html")).to_have_attribute("lang", language)
    for question in page.locator(".question").all():
        question.locator("input").last.tap()
        expect(page.locator("#fact")).to_be_in_viewport()
    assert page.evaluate("document.documentElement.scrollWidth") == 320
    expect(page.locator("#save")).to_be_in_viewport(ratio=0.99)
    page.locator("#save").tap()
    expect(page.locator("#idle")).to_be_visible()
    assert Rating.objects.count() == 12


def test_long_fact_expands_on_phone_and_collapses_for_next_case(open_study):
    runs = make_runs(cases=2, systems=1)
    runs[0].corpus.cases.update(fact="被告人盗窃手机一部。\n" * 13)
    page = open_study(make_study(runs=runs), **PHONE)
    overflow_script = "fact => fact.scrollHeight > fact.clientHeight"
    assert page.locator("#fact").evaluate(overflow_script)
    page.locator("#expand-fact").tap()
    assert not page.locator("#fact").evaluate(overflow_script)
    page.keyboard.press("Escape")
    answer_candidates(page)
    save_case(page)
    assert page.locator("#fact").evaluate(overflow_script)


def find_serious_violations(page):
    violations = Axe().run(page).response["violations"]
    serious = [violation for violation in violations if violation["impact"] in ("serious", "critical")]
    return [(violation["id"], violation["nodes"][0]["html"]) for violation in serious]


@pytest.mark.parametrize("options", [{}, PHONE | {"color_scheme": "dark"}], ids=["light desktop", "dark phone"])
def test_rater_pages_have_no_serious_axe_violations(live_server, new_page, options):
    page, link = new_page(**options), raters.invite(make_study(practice=True, highlight=True)).get_absolute_url()
    page.goto(live_server + link)
    assert not find_serious_violations(page)
    start_rating(page, live_server + link)
    answer_candidates(page)
    save_case(page)
    page.keyboard.press("m")
    page.locator(".error-categories button:visible").first.click()
    assert not find_serious_violations(page)
    page.keyboard.press("?")
    assert not find_serious_violations(page)


@pytest.mark.slow
def test_staff_pages_have_no_serious_axe_violations(live_server, staff_page):
    runs, page = make_runs(), staff_page(live_server.url)
    study, draft = make_study(runs=runs), designing.create_study("draft", runs, "overall")
    for value in (1, 5):
        RaterClient(study).rate_all(lambda text, value=value: [value, 3, 1])
    urls = [
        reverse("studies:list"),
        reverse("studies:design"),
        reverse("studies:case", args=[study.pk, study.items.first().pk]),
    ]
    urls += [reverse(f"studies:{tab}", args=[study.pk]) for tab in ("study", "raters", "cases", "disputes")]
    for url in [*urls, reverse("studies:preview", args=[draft.pk])]:
        page.goto(url)
        assert not find_serious_violations(page), url
    assert len(get_candidate_texts(page)) == 3  # the preview rendered its case
