import json
from datetime import timedelta

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from playwright.sync_api import expect

from annotation.cases.models import Case, Corpus, Import
from annotation.jobs import uploads
from annotation.jobs.models import Job, JobState
from annotation.runs.models import Run
from tests.browsing import hold_requests
from tests.corpora import TWO_DEFENDANTS, import_rows, make_ready_case

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def storage_without_paths(settings):
    settings.STORAGES = settings.STORAGES | {"default": {"BACKEND": "django.core.files.storage.InMemoryStorage"}}


def list_stored_files():
    return default_storage.listdir(uploads.UPLOAD_DIRECTORY)[1]


def upload_files(client, *files, corpus="新语料"):
    files = [SimpleUploadedFile(name, content) for name, content in files]
    return client.post(reverse("cases:upload"), {"documents": files, "corpus": corpus})


def test_an_upload_is_previewed_and_then_imported_once(staff_client, execute_queued_jobs):
    row = make_ready_case(1)
    table = f"事实,罪名\n{row['fact']},盗窃\n".encode("utf-16")
    url = upload_files(staff_client, ("甲.txt", TWO_DEFENDANTS.encode("gb18030")), ("乙.csv", table)).url
    page = staff_client.get(url).content.decode()
    assert ("电动车一辆" in page, "欧明远" in page, Corpus.including_hidden.exists()) == (True, False, False)
    assert staff_client.post(url).url == staff_client.post(url).url
    [job] = execute_queued_jobs()
    assert (job.state, job.result_url) == (JobState.DONE, Import.objects.get().get_absolute_url())
    assert (Corpus.get_by_name("新语料").cases.count(), list_stored_files()) == (3, [])
    Job.objects.update(state=JobState.QUEUED)  # as if the worker died before it recorded the result
    assert (execute_queued_jobs()[0].state, Import.objects.count()) == (JobState.DONE, 1)


def test_preview_reports_an_invalid_file_and_discarding_deletes_it(staff_client):
    url = upload_files(staff_client, ("a.csv", b"x,y\n1,2\n")).url
    page = staff_client.get(url).content.decode()
    assert ("a.csv: needs the columns" in page, 'id="import"' in page) == (True, False)
    staff_client.post(url, {"discard": ""})
    assert (list_stored_files(), staff_client.get(url).url) == ([], reverse("cases:upload"))


def test_mapping_is_corrected_on_the_preview_page_without_a_second_upload(staff_client, execute_queued_jobs):
    row = make_ready_case(1)
    url = upload_files(staff_client, ("a.csv", f"经过,罪名,gold\n{row['fact']},盗窃,{row['rationale']}".encode())).url
    assert 'value="=经过"' in staff_client.get(url).text
    page = staff_client.post(url, {"map-fact": "=经过", "remap": ""}, follow=True).text
    assert ("may hold it" in page, 'id="import"' in page) == (True, False)
    choices = {"map-fact": "=经过", "map-rationale": "=gold"}
    assert staff_client.post(url, choices).url == url  # a changed mapping is previewed first
    staff_client.post(url, choices)
    [job] = execute_queued_jobs()
    assert Case.objects.get().raw_rationale == row["rationale"]
    summary = "Columns read: fact=经过, charge=罪名, rationale=gold."
    assert (summary in staff_client.get(job.result_url).text, summary in str(job.log_entries)) == (True, True)


def test_preview_does_not_count_duplicates(staff_client):
    import_rows([make_ready_case(1)], "新语料")
    rows = "\n".join(json.dumps(make_ready_case(number)) for number in (1, 2, 2, 3))
    preview = staff_client.get(upload_files(staff_client, ("a.jsonl", rows.encode())).url).context["preview"]
    assert (preview.case_count, preview.skips) == (2, [("duplicate", 2)])


def test_mapping_of_a_failed_import_can_be_corrected(staff_client, execute_queued_jobs):
    url = upload_files(
        staff_client, ("a.json", json.dumps({"text": "摘要", "a": TWO_DEFENDANTS, "b": TWO_DEFENDANTS}).encode())
    ).url
    staff_client.post(url)
    assert execute_queued_jobs()[0].state == JobState.FAILED
    staff_client.post(url, {"map-text": "=b", "remap": ""})
    staff_client.post(url, {"map-text": "=b"})
    execute_queued_jobs()
    assert Case.objects.count() == 2


def test_job_without_overrides_still_runs(staff_client, execute_queued_jobs):
    staff_client.post(upload_files(staff_client, ("a.txt", TWO_DEFENDANTS.encode())).url)
    Job.objects.update(arguments={key: Job.objects.get().arguments[key] for key in ("files", "corpus", "split")})
    assert execute_queued_jobs()[0].state == JobState.DONE


def test_form_requires_a_file_and_a_valid_name(staff_client):
    assert upload_files(staff_client, corpus="a\tb").context["form"].errors.keys() == {"documents", "corpus"}


def test_expired_uploads_are_deleted_unless_their_job_is_queued(staff_client, monkeypatch):
    monkeypatch.setattr(uploads, "RETENTION_PERIOD", timedelta(0))
    staff_client.post(upload_files(staff_client, ("queued.txt", b"1")).url)
    expired_url = upload_files(staff_client, ("expired.txt", b"2")).url
    uploads.discard_expired_files()
    upload_files(staff_client, ("new.txt", b"3"))
    assert sorted(
        default_storage.open(f"{uploads.UPLOAD_DIRECTORY}/{name}").read() for name in list_stored_files()
    ) == [b"1", b"3"]
    assert "Upload it again" in staff_client.get(expired_url).content.decode()


def test_outputs_are_validated_in_the_request_and_scored_by_a_job(staff_client, execute_queued_jobs):
    corpus = import_rows(map(make_ready_case, range(2)), split="test").corpus

    def post_outputs(content):
        form = {"file": SimpleUploadedFile("a.csv", content.encode()), "system": "llm"}
        return staff_client.post(reverse("runs:import_outputs", args=[corpus.pk]), form)

    preview_url = post_outputs("id,text\nc0,盗窃\nx,盗窃")["Location"]
    assert "1 missing: c1" in staff_client.get(preview_url).content.decode()
    staff_client.post(preview_url, {"discard": ""})
    staff_client.post(post_outputs("id,text\nc0,盗窃\nc1,窃取财物")["Location"])
    [job] = execute_queued_jobs()
    assert (job.result_url, list_stored_files()) == (Run.objects.filter_finished().get().get_absolute_url(), [])


def test_deleting_a_corpus_is_a_job(staff_client, execute_queued_jobs):
    staff_client.post(reverse("cases:delete", args=[import_rows([make_ready_case(1)]).corpus.pk]))
    assert (execute_queued_jobs()[0].state, Case.including_hidden.count()) == (JobState.DONE, 0)


@pytest.mark.slow
def test_importing_in_a_browser(courtview, staff_page, tmp_path):
    (path := tmp_path / "青岚县.txt").write_text(TWO_DEFENDANTS)
    page = staff_page(courtview.serve().url)
    page.goto(reverse("cases:corpora"))
    with hold_requests(page, "**/upload.js"):
        page.get_by_role("link", name="Import judgments").click()
        page.get_by_label("Files").set_input_files(path)
    expect(page.get_by_label("Corpus", exact=True)).to_have_value("青岚县")
    page.get_by_role("button", name="Upload and preview").click()
    page.get_by_role("button", name="Import as 青岚县").click()
    page.get_by_text("Every document was kept.").wait_for()
    page.get_by_role("link", name="Start a run").click()
    expect(page.locator("[name=corpus] option:checked")).to_have_text("青岚县")
