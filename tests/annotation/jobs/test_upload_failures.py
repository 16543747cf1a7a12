"""What the site offers when it rejects an upload."""

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.urls import reverse

from annotation.jobs import uploads
from annotation.jobs.executor import describe_error
from annotation.jobs.models import Job
from annotation.jobs.registry import get_job_kind
from cvplatform.api.models import Token
from modelzoo.i18n import Message
from tests.corpora import import_rows, make_ready_case

pytestmark = pytest.mark.django_db
FILE_ERROR = Message("error.located", "a.csv, row 2: it is malformed.")


def make_files(count):
    return [SimpleUploadedFile(f"{index}.txt", b"text") for index in range(count)]


def get_actions(client, job):
    response = client.get(job.get_absolute_url())
    return [link.url for link in response.context["recovery_links"]] + ["retry"] * ('id="retry"' in response.text)


def test_too_many_files_names_the_limit_and_the_fix(researcher):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(researcher, "django.contrib.auth.backends.ModelBackend")
    browser.get(reverse("cases:upload"))
    api = Client(headers={"Authorization": f"Bearer {Token.issue(researcher, 'tests')[1]}"})
    for client, url in [(browser, reverse("cases:upload")), (browser, "/api/v1/corpora/"), (api, "/api/v1/corpora/")]:
        response = client.post(url, {"file": make_files(101)})
        assert response.status_code == 400
        assert "at most 100 files. Put the files in one zip archive" in response.text


def test_a_rejected_upload_links_to_its_preview_while_the_files_exist(staff_client):
    preview_url = staff_client.post(reverse("cases:upload"), {"documents": make_files(1), "corpus": "new"}).url
    staff_client.post(preview_url)
    Job.objects.update(state="failed", error=FILE_ERROR)
    job, upload_url = Job.objects.get(), reverse("cases:upload") + "?corpus=new"
    assert get_actions(staff_client, job) == [preview_url, upload_url]
    assert staff_client.get(preview_url).status_code == 200
    uploads.discard_files(job.arguments["files"])
    assert get_actions(staff_client, job) == [upload_url]


@pytest.mark.parametrize("kind", ["import_cases", "import_outputs", "import_ratings", "import_metrics"])
def test_retry_is_offered_only_if_it_can_succeed(staff_client, kind):
    name = import_rows([make_ready_case(1)], split="test").corpus.name
    arguments = {"files": [{"name": "a.csv", "path": "uploads/a"}], "corpus": name, "subject": "corpus", "name": name}

    def get_failure_actions(error, state="failed"):
        return get_actions(staff_client, Job.objects.create(kind=kind, arguments=arguments, state=state, error=error))

    [upload_url] = get_failure_actions(FILE_ERROR)
    assert 'type="file"' in staff_client.get(upload_url).text
    assert get_job_kind(kind).get_preview_url(Job.objects.first(), "token").endswith("/token/")
    assert get_failure_actions(Message("outputs.no_test_cases", "No test cases.")) == [upload_url, "retry"]
    assert get_failure_actions(describe_error(MemoryError())) == get_failure_actions("", "cancelled") == ["retry"]
