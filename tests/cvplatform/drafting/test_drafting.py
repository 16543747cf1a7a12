import json
import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.core import serializers
from django.urls import reverse
from django.utils import timezone
from playwright.sync_api import expect

from annotation.jobs.models import Job
from annotation.jobs.registry import cleanup_requested
from annotation.runs.lifecycle import start_run
from cvplatform.accounts.links import get_sign_in_path
from cvplatform.drafting.models import Comparison
from tests.browsing import hold_requests
from tests.corpora import make_corpus

PAGE_URL, OTHERS_URL, API_URL = reverse("drafting:page"), reverse("drafting:others"), "/api/v1/drafts/"
FACT = (
    "2021年6月3日，被告人欧明远在𠮷祥路因琐事与被害人邵丽华发生争执，欧明远用拳头将邵丽华打伤。"
    "经鉴定，邵丽华的损伤程度为重伤二级。<b>联系电话13912345678</b>"
)


@pytest.fixture
def corpus(execute_queued_jobs):
    corpus = make_corpus(100)
    for system in ("bm25_charge", "grounded"):
        start_run(corpus, system)
    assert [job.state for job in execute_queued_jobs()] == ["done", "done"]
    return corpus


def post_draft(client, **body):
    return client.post(API_URL, json.dumps({"fact": FACT} | body), "application/json")


def dump_stored_rows():
    return serializers.serialize("json", [*Job.objects.all(), *Comparison.objects.all()])


def test_page_without_a_model_links_to_a_new_run_and_rejects_non_staff(staff_client, client):
    assert "Start a run" in staff_client.get(PAGE_URL).text
    assert post_draft(staff_client).status_code == 409
    client.force_login(User.objects.create_user("outsider"), "django.contrib.auth.backends.ModelBackend")
    assert {client.post(url, {"fact": FACT}).status_code for url in (PAGE_URL, OTHERS_URL)} <= {302, 403}


def test_missing_model_file_is_reported_on_the_page(corpus, staff_client):
    run = corpus.runs.get(configuration__system="grounded")
    run.model.delete(save=False)
    assert staff_client.get(PAGE_URL, headers={"HX-Request": "true"}).status_code == 204
    page = staff_client.post(PAGE_URL, {"fact": FACT, "run": run.pk}, headers={"accept-language": "zh-hans"})
    assert "请恢复该文件" in page.text


def test_the_page_drafts_and_stores_no_name(corpus, staff_client, execute_queued_jobs):
    page = staff_client.post(PAGE_URL, {"fact": FACT, "run": corpus.runs.get(configuration__system="grounded").pk})
    assert re.search(r'本院认为，被告人欧明远.*<mark class="good">重伤</mark>.*其行为已构成故意伤害罪。', page.text)
    assert "A judge must review it" in page.text
    assert "<b>" not in page.text
    assert "no-store" in page["Cache-Control"]

    signed = {"case": re.search(r'name="case" value="([^"]+)"', page.text)[1]}
    waiting = staff_client.post(OTHERS_URL, signed).text
    assert "hx-post" in waiting
    unchanged = signed | {"shown": re.search(r'name="shown" value="([^"]+)"', waiting)[1]}
    assert staff_client.post(OTHERS_URL, unchanged).status_code == 204
    assert "𠮷祥路" in dump_stored_rows()
    assert not re.search("欧明远|邵丽华|13912345678", dump_stored_rows())
    (job,) = execute_queued_jobs()
    finished = staff_client.post(OTHERS_URL, unchanged).text
    assert (job.queue, "bm25_charge" in finished, "hx-post" in finished) == ("light", True, False)
    assert "𠮷祥路" not in dump_stored_rows()
    assert staff_client.post(OTHERS_URL, {"case": FACT}).status_code == 400

    Job.objects.update(created=timezone.now() - timedelta(days=2))
    cleanup_requested.send(None)
    assert not Comparison.objects.exists()
    post_draft(staff_client, charge="盗窃罪", compare=True)
    assert [comparison.job.subject for comparison in Comparison.objects.all()] == ["盗窃罪"]


def test_api_returns_the_draft_with_evidence_and_findings(corpus, staff_client, execute_queued_jobs):
    body = post_draft(staff_client, rationale="被告人欧明远故意伤害他人身体，致人轻伤", compare=True).json()
    assert body["charge"] == body["charges"][0]["charge"] == "故意伤害罪"
    assert body["court_view"].startswith("本院认为，被告人欧明远")
    (evidence,) = next(finding["evidence"] for finding in body["draft"]["findings"] if finding["value"] == "重伤")
    assert body["fact"][evidence["start"] : evidence["end"]] == "重伤"
    assert [(finding["verdict"], finding["instead"]) for finding in body["checked"]["findings"]] == [
        ("contradicted", "重伤")
    ]
    assert (body["draft"]["fits_charge"], len(body["similar"]), body["comparison"]) == (True, 3, "queued")
    execute_queued_jobs()
    assert [other["system"] for other in post_draft(staff_client, compare=True).json()["others"]] == ["bm25_charge"]

    judgment = f"公诉机关指控，被告人欧明远致人死亡。经审理查明：{FACT}本院认为，被告人欧明远致人轻伤。"
    assert post_draft(staff_client, fact=judgment).json()["fact"] == body["fact"]
    mistyped = [{"carge": "盗窃罪"}, {"charge": "罪"}, {"defendant": "欧明元"}]
    for invalid_fields in ({"fact": "hello"}, {"fact": "案" * 20_001}, {"fact": FACT + "\0"}, *mistyped):
        assert post_draft(staff_client, **invalid_fields).status_code == 400
    assert post_draft(staff_client, run=corpus.runs.get(configuration__system="bm25_charge").pk).status_code == 409


def test_changing_the_charge_in_a_browser_changes_the_rationale(corpus, researcher, courtview, new_page):
    site, page = courtview.serve(), new_page()
    page.goto(site.url + get_sign_in_path(researcher))
    page.get_by_role("link", name="Drafting").click()
    page.wait_for_url(f"**{PAGE_URL}")  # also waits for its scripts to load
    page.get_by_label("Fact").fill(FACT)
    with hold_requests(page, "**/drafting/"):
        page.get_by_role("button", name="Draft the court view").click()
        page.get_by_label("Fact").fill(FACT + "案发后投案。")
    expect(page.locator("#court-view")).to_contain_text("故意伤害他人身体")
    expect(page.get_by_label("Fact")).to_have_value(FACT + "案发后投案。")
    expect(page.locator("#evidence mark").first).to_have_text("重伤")
    expect(page.locator("#others")).to_contain_text("bm25_charge")
    page.get_by_label("Another charge").fill("故意杀人罪")
    page.keyboard.press("Enter")
    expect(page.locator("#court-view")).to_contain_text("其行为已构成故意杀人罪")
    expect(page.locator("#court-view")).not_to_contain_text("故意伤害")
    page.locator("#charge-1").click()
    expect(page.locator("#court-view")).to_contain_text("其行为已构成故意伤害罪")
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.get_by_role("button", name="Copy").click()
    expect(page.locator("#copy")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == page.locator("#court-view").text_content()
    page.get_by_label("Another charge").fill("x")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("not the name of a charge")
    page.route(f"**{PAGE_URL}", lambda route: route.abort())
    page.get_by_role("button", name="Draft the court view").click()
    expect(page.locator("#request-error")).to_be_visible()
