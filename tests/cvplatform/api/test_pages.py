from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse

from annotation.studies.models import Study, StudyScore
from tests.ratings import import_study, make_csv


def make_upload(content):
    return SimpleUploadedFile("评分.csv", content.encode("gb18030"))


def test_uploaded_ratings_create_a_study_and_the_job_logs_a_summary(execute_queued_jobs, staff_client):
    form = {
        "name": "试评",
        "rubric": "paper",
        "file": make_upload(make_csv("案一,a,R1,fluency,2", "案二,a,R1,fluency,")),
    }
    page = staff_client.post(staff_client.post(reverse("studies:import"), form).url).url
    (job,) = execute_queued_jobs()
    assert "fluency (ordinal, 1 to 5)" in job.log
    assert "Rows left out for having no value: 1." in staff_client.get(page).text
    assert job.result_url == Study.get_by_name("试评").get_absolute_url()
    assert not default_storage.exists(job.arguments["files"][0]["path"])


def test_invalid_upload_fails_with_its_line_number(execute_queued_jobs, staff_client):
    form = {"name": "试评", "file": make_upload(make_csv("1,a,R1,c,好"))}
    preview = staff_client.post(reverse("studies:import"), form).url
    assert "line 2" in staff_client.get(preview).text
    job_url = staff_client.post(preview).url
    assert execute_queued_jobs()[0].error == "评分.csv, line 2: the value '好' is not a number."
    assert preview in staff_client.get(job_url).text
    assert not Study.objects.exists()


def test_duplicate_study_name_is_a_form_error(staff_client):
    import_study("1,a,R1,c,4")
    form = {"name": "elsewhere", "file": make_upload(make_csv("1,a,R1,c,4"))}
    assert "already" in staff_client.post(reverse("studies:import"), form).context["form"].errors["name"][0]


def test_scores_are_uploaded_listed_and_removed(execute_queued_jobs, staff_client, client):
    study = import_study("1,a,R1,c,4")
    url = reverse("reports:study_scores", args=[study.pk])
    preview = staff_client.post(url, {"file": make_upload("item,system,metric,value\n1,a,<i>m,1\n,a,n,2")}).url
    assert "&lt;i&gt;m" in staff_client.get(preview).text
    staff_client.post(preview)
    execute_queued_jobs()
    assert "&lt;i&gt;m" in staff_client.get(url).text
    client.post(url, {"remove": "n"})
    staff_client.post(url, {"remove": "<i>m"})
    assert list(StudyScore.objects.filter(system__study=study).values_list("metric", flat=True)) == ["n"]


def test_rating_preview_corrects_the_mapping_and_the_options_without_another_upload(execute_queued_jobs, staff_client):
    content = make_csv("1,a,R1,3,x", "2,a,R1,-99,y", "3,a,R1,4,z", header="item,system,referee,fluency,remark")
    preview = staff_client.post(reverse("studies:import"), {"name": "试评", "file": make_upload(content)}).url
    assert "has no column for rater" in staff_client.get(preview).text
    form = {"map-rater": "=referee"}
    assert "--missing=-99" in staff_client.post(preview, form, follow=True).text
    form |= {"missing": "-99", "scale": "1-5"}
    page = staff_client.post(preview, form, follow=True)  # changed options are previewed, not imported
    assert page.context["preview"].file.rating_count == 2
    assert page.context["mapping_form"].ignored_columns == [("remark", ["x", "y"])]
    assert not execute_queued_jobs()
    staff_client.post(preview, form)
    execute_queued_jobs()
    assert Study.objects.get().criteria.values_list("low", "high", "scale_inferred").get() == (1, 5, False)


def test_score_preview_corrects_the_mapping_and_selects_columns(execute_queued_jobs, staff_client):
    url = reverse("reports:study_scores", args=[import_study("1,a,R1,c,4").pk])
    preview = staff_client.post(url, {"file": make_upload("item,writer,SARI,length\n1,a,30,80")}).url
    assert "has no column for system" in staff_client.get(preview).text
    assert "Not taken for metrics: length" in staff_client.post(preview, {"map-system": "=writer"}, follow=True).text
    for _ in range(2):
        staff_client.post(preview, {"map-system": "=writer", "columns": "length"})
    execute_queued_jobs()
    assert StudyScore.objects.values_list("metric", "value").get() == ("length", 80)


def test_api_accepts_the_mapping_and_the_options(execute_queued_jobs, staff_client):
    file = make_upload(make_csv("1,a,R1,3", "2,a,R1,-99", header="item,system,referee,fluency"))
    form = {"name": "试评", "file": file, "map": "rater=referee", "scale": "1-7", "missing": "-99"}
    assert staff_client.post("/api/v1/studies/", form).status_code == 202
    execute_queued_jobs()
    url = f"/api/v1/studies/{Study.objects.get().pk}/"
    assert staff_client.get(url).json()["criteria"][0].items() >= {"high": 7, "scale_inferred": False}.items()
    form = {"file": make_upload("item,writer,seed\n1,a,5"), "map": "system=writer", "columns": "seed"}
    assert staff_client.post(url + "metrics/", form).status_code == 202
    execute_queued_jobs()
    assert StudyScore.objects.get().value == 5


def test_swagger_ui_loads_no_external_resources_and_sends_requests(live_server, staff_page):
    import_study("1,a,R1,c,4")
    page, hosts = staff_page(live_server.url), set()
    page.on("request", lambda request: request.url.startswith("http") and hosts.add(request.url.split("/")[2]))
    page.goto(reverse("api:docs"))
    for summary, expected in [("List studies", '"name": "elsewhere"'), ("Start a run", '"code": "invalid"')]:
        endpoint = page.locator(".opblock", has_text=summary)
        endpoint.get_by_text(summary).click()
        endpoint.get_by_role("button", name="Try it out").click()
        endpoint.get_by_role("button", name="Execute").click()
        endpoint.locator(".live-responses-table", has_text=expected).wait_for()
    assert hosts == {live_server.url.split("/")[2]}
