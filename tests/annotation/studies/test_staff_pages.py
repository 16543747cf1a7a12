import csv
import io

import pytest
from bs4 import BeautifulSoup
from django.urls import reverse

from annotation.studies import designing, raters, results, simulation
from annotation.studies.forms import ChargesField
from annotation.studies.importing.service import import_ratings
from annotation.studies.models import Rater, Study
from annotation.studies.views import lifecycle
from tests.studies import RaterClient, make_runs, make_study

pytestmark = pytest.mark.django_db
TABS = ["study", "raters", "cases", "disputes"]


def reverse_study(name, *arguments):
    return reverse(f"studies:{name}", args=[getattr(argument, "pk", argument) for argument in arguments])


def get_form_data(response, **changes):
    """Return the data that a browser would submit for the rendered form, with `changes` applied."""
    fields = {field.name: field.value() for field in response.context["form"]}
    return {name: value for name, value in (fields | changes).items() if value is not None and value is not False}


def test_a_study_is_designed_changed_opened_and_closed(staff_client):
    make_runs(corpus="another")
    runs = make_runs(cases=12)
    url = f"{reverse_study('design')}?corpus={runs[0].corpus_id}"
    page = staff_client.post(url, get_form_data(staff_client.get(url), name="pilot"), follow=True)
    study = Study.objects.get()
    assert [system.run for system in study.systems.all()] == runs
    assert "12 of the 100" in page.text
    assert "Smallest difference" in page.text
    preview = staff_client.get(reverse_study("preview", study)).context["preview"]
    assert (len(preview["case"]["candidates"]), preview["progress"]["total"]) == (3, 12)
    changes = {"size": 4, "reference": "on", "runs": [runs[1].pk], "charges": "交通肇事"}
    staff_client.post(
        reverse_study("edit", study), get_form_data(staff_client.get(reverse_study("edit", study)), **changes)
    )
    staff_client.post(reverse("studies:open", args=[study.pk]))
    staff_client.post(reverse("studies:add_cases", args=[study.pk]), {"size": 1})
    assert [system.name for system in study.systems.all()] == ["secret_1", "reference"]
    assert [item.charge for item in study.items.all()] == ["交通肇事罪"] * 5
    assert "frozen" in staff_client.get(reverse_study("edit", study), follow=True).text
    staff_client.post(reverse_study("change_state", study, "close"))
    assert Study.objects.get().state == "closed"


def test_invalid_design_form_shows_errors(staff_client):
    make_study(name="taken")
    page = staff_client.get(reverse_study("design") + "?preset=overall")
    form = staff_client.post(
        reverse_study("design"), get_form_data(page, name="taken", quota=0, practice="on")
    ).context["form"]
    assert set(form.errors) == {"name", "quota", "practice"}
    assert "line 1" in staff_client.post(reverse_study("design"), get_form_data(page, name="new", rubric="= 1")).text
    assert Study.objects.count() == 1


def test_charges_field_accepts_mixed_separators():
    text = "盗窃, 贪污罪、职务侵占罪；走私、贩卖、运输、制造毒品罪\n掩饰、隐瞒犯罪所得罪 盗窃罪"
    expected = ["盗窃罪", "贪污罪", "职务侵占罪", "走私、贩卖、运输、制造毒品罪", "掩饰、隐瞒犯罪所得罪"]
    assert ChargesField().clean(text) == expected


def test_empty_states_name_the_next_step(staff_client):
    assert "No studies yet" in staff_client.get(reverse_study("list")).text
    assert "Nothing to rate yet" in staff_client.get(reverse_study("design")).text
    draft = designing.create_study("draft", make_runs())
    for tab, expected in zip(
        TABS, ["This is a draft", "No raters yet", "No cases yet", "No disagreements"], strict=True
    ):
        assert expected in staff_client.get(reverse_study(tab, draft)).text


def test_invitations_are_atomic_and_links_use_site_url(staff_client, settings):
    study, settings.SITE_URL = make_study(), "https://courtview.example"
    page = staff_client.post(reverse_study("raters", study), {"names": "甲\r\n\r\n 乙 ", "days": 7}, follow=True)
    assert all(f'"https://courtview.example{rater.get_absolute_url()}"' in page.text for rater in Rater.objects.all())
    assert "already has" in staff_client.post(reverse_study("raters", study), {"names": "丙\n甲", "days": 7}).text
    assert [rater.name for rater in Rater.objects.order_by("pk")] == ["甲", "乙"]


def test_timesheet_has_bom_and_escapes_formulas(staff_client):
    rater_client = RaterClient(make_study(cases=2), "=1+1 评分员")
    rater_client.rate_all()
    rater_client.rater.assignments.update(seconds=45)
    staff_client.post(reverse_study("exclude", rater_client.rater.study, rater_client.rater), {"reason": "太快"})
    content = staff_client.get(reverse_study("timesheet", rater_client.rater.study)).content.decode()
    (row,) = csv.DictReader(io.StringIO(content[1:]))
    assert content[0] == "\ufeff"
    assert (row["name"], row["cases"], row["active_minutes"], row["excluded_because"]) == (
        "'=1+1 评分员",
        "2",
        "1.5",
        "太快",
    )


def test_case_page_shows_escaped_skips_remarks_and_history(staff_client):
    study = make_study(cases=3, systems=1)
    rater_client = RaterClient(study)
    rater_client.rate_case(skip="<i>残缺")
    case = rater_client.get_case()
    rater_client.rate_case(case, lambda text: [1, 2, 0])
    rater_client.rate_case(case, answers=[{"values": [5, 4, 1], "comment": "<i>很好"}])
    pages = {}
    for only in ("skipped", "remarked"):
        (item,) = staff_client.get(reverse_study("cases", study), {"only": only}).context["page"]
        pages[only] = staff_client.get(reverse_study("case", study, item)).text
    assert "&lt;i&gt;残缺" in pages["skipped"]
    assert all(expected in pages["remarked"] for expected in ("&lt;i&gt;很好", ">1 2 0<", ">5 4 1<"))


def test_rubric_error_is_linked_from_summary_and_quotes_line(staff_client):
    make_runs()
    rubric = '[[criteria]]\nname = "a"\ntitle = “流畅度”\n'
    page = BeautifulSoup(staff_client.post(reverse("studies:design"), {"rubric": rubric}).text, "lxml")
    link = page.select(".notice.error a")[-1]
    assert "title = “流畅度”" in page.select_one(link["href"]).text


def test_progress_is_live_while_the_study_is_open(staff_client):
    study = make_study(cases=2, quota=1)
    RaterClient(study).rate_case()
    fragment = staff_client.get(reverse_study("study", study), headers={"HX-Request": "true"}).text
    assert "1 / 2" in fragment
    assert 'hx-trigger="every 2s"' in fragment
    assert "<html" not in fragment


def test_every_page_with_simulated_ratings_says_so(staff_client):
    study = make_study(simulated=True)
    for accuracy in (1, 5):
        rating = {"fluency": 5, "accuracy": accuracy, "adoptable": 0}
        simulation.simulate_rater(study, f"program {accuracy}", lambda item, text, rating=rating: rating)
    for url in [*(reverse_study(tab, study) for tab in TABS), reverse_study("case", study, study.items.first())]:
        assert "These ratings are simulated" in staff_client.get(url).text
    assert ">simulated<" in staff_client.get(reverse_study("list")).text


def test_an_imported_study_has_its_pages_and_can_be_deleted(staff_client, tmp_path):
    rows = [
        f"{item},{system},{rater},style,{item * rater / 7}" for item in (1, 2) for system in "ab" for rater in range(5)
    ]
    (tmp_path / "ratings.csv").write_text("\n".join(["item,system,rater,criterion,value", *rows]))
    study = import_ratings(tmp_path / "ratings.csv", "elsewhere").study
    staff_client.post(reverse_study("exclude", study, study.raters.first()), {"reason": "careless"})
    for url in [
        *(reverse_study(tab, study) for tab in TABS),
        reverse_study("case", study, study.items.first()),
        reverse_study("list"),
    ]:
        assert staff_client.get(url).status_code == 200
    assert "cannot be rated" in staff_client.post(reverse("studies:open", args=[study.pk]), follow=True).text
    staff_client.post(reverse_study("delete", study))
    assert not Study.objects.exists()


@pytest.mark.parametrize(("cases", "too_few"), [(3, True), (60, False)])
def test_a_detectable_difference_is_never_wider_than_its_scale(staff_client, cases, too_few):
    page = staff_client.get(make_study(cases=cases, systems=6).get_absolute_url()).content.decode()
    assert ("too few cases" in page, "percentage points" in page) == (too_few, not too_few)


def test_no_page_or_endpoint_deletes_ratings_or_their_sources(staff_client, researcher, execute_queued_jobs):
    researcher.is_superuser = True
    researcher.save()
    study = make_study(cases=1)
    RaterClient(study).rate_case()
    raters.get_or_invite_staff_rater(study, researcher)
    run = study.systems.first().run
    pages = {"studies:delete": study, "cases:delete": study.corpus, "admin:runs_run_delete": run}
    for name, instance in (pages | {"admin:auth_user_delete": researcher}).items():
        staff_client.post(reverse(name, args=[instance.pk]), {"post": "yes"})
    for name, instance in {"admin:runs_run_changelist": run, "admin:auth_user_changelist": researcher}.items():
        staff_client.post(reverse(name), {"action": "delete_selected", "_selected_action": instance.pk, "post": "yes"})
    for name, instance in {"corpus": study.corpus, "run": run, "study": study}.items():
        assert staff_client.delete(reverse(f"api:{name}-detail", args=[instance.pk])).status_code == 405
    assert execute_queued_jobs() == []
    assert (len(list(results.rows(study))), study.corpus.runs.count(), study.raters.count()) == (9, 3, 2)


def test_large_study_job_is_deduplicated_and_resumes_after_failure(staff_client, execute_queued_jobs, monkeypatch):
    monkeypatch.setattr(lifecycle, "MAX_INLINE_OUTPUTS", 5)
    study = designing.create_study("large", make_runs(cases=12), size=6)
    first, second = (staff_client.post(reverse("studies:open", args=[study.pk])) for _ in range(2))
    assert (first.url, study.items.count()) == (second.url, 0)
    designing.open_study(study)  # simulate a worker that died partway
    designing.pause_study(study)
    study.items.order_by("pk").last().delete()
    assert [job.result_url for job in execute_queued_jobs()] == [study.get_absolute_url()]
    assert (study.items.count(), Study.objects.get().state) == (6, "open")
    for _ in range(2):
        staff_client.post(reverse("studies:add_cases", args=[study.pk]), {"size": 4})
    assert len(execute_queued_jobs()) == 1
    assert (study.items.count(), Study.objects.get().size) == (10, 10)


def test_open_job_does_not_restore_deleted_or_closed_study(staff_client, execute_queued_jobs, monkeypatch):
    monkeypatch.setattr(lifecycle, "MAX_INLINE_OUTPUTS", 5)
    runs = make_runs(cases=12)
    deleted, closed = (designing.create_study(name, runs, size=6) for name in ("deleted", "closed"))
    for study in (deleted, closed):
        staff_client.post(reverse("studies:open", args=[study.pk]))
    designing.delete_study(deleted)
    monkeypatch.setattr(designing, "store_in_batches", lambda *_: designing.close_study(closed))
    assert [job.error for job in execute_queued_jobs()] == ["What this job was for has been deleted.", ""]
    assert Study.objects.get().state == "closed"
