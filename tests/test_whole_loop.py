"""End-to-end tests from judgments to exported ratings, with a browser, a server and workers in an empty home."""

import csv
import io
import json
import lzma
import re
from collections import Counter

import pytest
from playwright.sync_api import expect

from cvplatform.demo.content import TINY_SETTINGS
from cvplatform.demo.judgments import generate_judgments
from tests.rating_page import rate_all_cases

RATERS = ["甲", "乙", "丙"]
SYSTEMS = ["rand_all", "bm25_charge", "label_s2s"]
JOB_TIMEOUT_MS = 20 * 60 * 1000


def test_workflow_on_synthetic_judgments(fresh_courtview, new_page, tmp_path):
    path = tmp_path / "判决书.jsonl.xz"
    path.write_bytes(
        lzma.compress("".join(json.dumps(judgment) + "\n" for judgment in generate_judgments(300, 1)).encode())
    )
    run_workflow(fresh_courtview, new_page, [path], settings=TINY_SETTINGS, case_count=12)


@pytest.mark.slow
def test_workflow_on_real_judgments(fresh_courtview, new_page, test_data):
    files = sorted((test_data / "judgments").glob("*.jsonl.xz"))
    run_workflow(fresh_courtview, new_page, files, settings=TINY_SETTINGS | {"epochs": 4}, case_count=100)


def run_workflow(courtview, new_page, files, settings, case_count):
    site = courtview.serve()
    page = new_page(base_url=site.url)
    sign_in(page, site.stdout.readline().split()[-1])
    import_judgments(page, files)
    for system in SYSTEMS:
        run_system(page, system, settings if system == "label_s2s" else {})
    expect(page.get_by_role("img", name="Learning curves")).to_be_visible()

    links = open_study(page, case_count)
    study = page.url.removesuffix("raters/")
    for link in links:
        rater = new_page()
        assert rate_all_cases(rater, link, rate_by_length) == case_count
        assert not any(system in rater.content() for system in SYSTEMS)

    ratings = fetch_ratings(page, new_page(base_url=site.url).request)
    assert Counter(row["system"] for row in ratings) == dict.fromkeys(SYSTEMS, case_count * len(RATERS) * 3)
    accuracy = [row for row in ratings if row["criterion"] == "accuracy"]
    assert all(float(row["value"]) == int(rate_by_length(row["text"])[1]) for row in accuracy)
    check_report(page, study, accuracy)


def rate_by_length(text):
    """Return answers that depend only on `text`, so that the export can be checked against what the page showed."""
    return f"{5 - len(text) % 2}{1 + len(text) % 5}1"


def sign_in(page, link):
    page.goto(link)
    page.get_by_role("link", name="Choose a password").click()
    for label in ("New password", "New password confirmation"):
        page.get_by_label(label, exact=True).fill("a long and odd password")
    page.get_by_role("button", name="Set password").click()
    expect(page.get_by_role("status")).to_have_text("Your password is set.")
    page.context.clear_cookies()
    page.goto("/")
    page.get_by_label("Username").fill("admin")
    page.get_by_label("Password").fill("a long and odd password")
    page.get_by_role("button", name="Sign in").click()


def import_judgments(page, files):
    page.get_by_role("link", name="Import judgments").click()
    page.locator("[type=file]").set_input_files(files)
    page.get_by_label("Corpus", exact=True).fill("judgments")
    page.get_by_role("button", name="Upload and preview").click()
    page.locator("#import").click()
    page.wait_for_url("**/corpora/imports/*/", timeout=JOB_TIMEOUT_MS)


def run_system(page, system, settings):
    page.get_by_role("navigation", name="Sections").get_by_role("link", name="Runs").click()
    page.get_by_role("link", name="Start a run").click()
    page.wait_for_url("**/add/")
    page.get_by_label("System", exact=True).select_option(system)
    page.get_by_text("Settings of this system").click()
    for name, value in settings.items():
        page.get_by_label(name, exact=True).fill(str(value))
    page.get_by_label("Name in tables").fill(system)
    page.get_by_role("button", name="Start", exact=True).click()
    state = page.get_by_role("region", name="Progress").locator(".badge")
    expect(state).to_have_text(re.compile("Done|Failed"), timeout=JOB_TIMEOUT_MS)
    expect(page.get_by_role("row", name="BLEU-4")).to_contain_text(re.compile(r"\d\.\d"))


def open_study(page, case_count):
    page.goto("/")
    page.get_by_role("link", name="Design a study").click()
    page.get_by_label("Name", exact=True).fill("盲评")
    expect(page.locator("[name=runs]:checked")).to_have_count(len(SYSTEMS))
    expect(page.locator("[name=size]")).to_have_value("100")
    expect(page.locator("[name=quota]")).to_have_value("3")
    page.locator("[name=size]").fill(str(case_count))
    page.get_by_role("button", name="Save the draft").click()
    page.get_by_role("button", name="Open the study").click()
    page.get_by_role("link", name="Raters", exact=True).click()
    page.get_by_label("Raters' names").fill("\n".join(RATERS))
    page.get_by_role("button", name="Make their links").click()
    expect(page.locator(".link-field input")).to_have_count(len(RATERS))
    return [field.input_value() for field in page.locator(".link-field input").all()]


def fetch_ratings(page, api_client):
    page.get_by_role("link", name="API", exact=True).click()
    page.get_by_label("Name", exact=True).fill("notebook")
    page.get_by_role("button", name="Make token").click()
    headers = {"Authorization": f"Bearer {page.locator('#secret').input_value()}"}

    [study] = api_client.get("/api/v1/studies/", headers=headers).json()["results"]
    url = next_url = f"/api/v1/studies/{study['id']}/ratings/"
    assert api_client.get(url).status == 401
    ratings = []
    while next_url:
        body = api_client.get(next_url, headers=headers).json()
        ratings, next_url = ratings + body["results"], body["next"]
    table = csv.DictReader(io.StringIO(api_client.get(url + "?format=csv", headers=headers).body().decode("utf-8-sig")))
    assert sorted(map(get_rating_fields, table)) == sorted(map(get_rating_fields, ratings))
    return ratings


def get_rating_fields(row):
    return row["item"], row["system"], row["rater"], row["criterion"], float(row["value"]), row["text"]


def check_report(page, study, accuracy):
    page.goto(study)
    page.get_by_role("link", name="Read the report").click()
    for heading in ("Human judgement", "Automatic evaluation", "Metrics against ratings"):
        expect(page.get_by_role("heading", name=heading)).to_be_visible()
    human, automatic = page.locator("table").nth(0), page.locator("table").nth(1)
    for system in SYSTEMS:
        values = [float(row["value"]) for row in accuracy if row["system"] == system]
        expect(human.get_by_role("row", name=system)).to_contain_text(f"{sum(values) / len(values):.2f}")
    expect(automatic.get_by_role("row", name="rand_all")).to_contain_text("**")
