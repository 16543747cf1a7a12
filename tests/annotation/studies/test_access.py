"""Access control, and the blinding of responses to raters."""

import json
import re

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from annotation.studies import raters, results
from annotation.studies.models import Assignment, Rater, Rating
from annotation.studies.urls import staff
from tests.studies import RaterClient, make_payload, make_runs, make_study

pytestmark = pytest.mark.django_db


def test_responses_reveal_no_system_hidden_check_or_other_answer():
    study = make_study(reference=True, check_percent=100, highlight=True)
    other = RaterClient(study, "secret colleague")
    case = other.get_case()
    other.rate_case(case, answers=[{"values": [1, 1, 0], "comment": "secret remark"}] * len(case["candidates"]))
    rater_client = RaterClient(study, "secret name")
    first = rater_client.post_json("case")
    responses = [first, rater_client.post_json("save", make_payload(first["case"])), rater_client.post_json("keep")]
    pages = [rater_client.client.get(link) for link in (rater_client.link, raters.invite(study).get_absolute_url())]
    sent = json.dumps(responses, ensure_ascii=False) + "".join(page.text + str(page.headers) for page in pages)
    assert not re.search("secret|reference|is_hidden_check|case-[0-9]|赵钱孙", sent)
    assert set(first["case"]) == {"number", "charge", "fact", "candidates", "practice"}
    assert all(isinstance(text, str) for text in first["case"]["candidates"])
    assert [response["case"]["number"] for response in responses[:2]] == [1, 2]


def test_rater_can_access_only_own_assignments():
    runs = make_runs()
    owner, outsider = RaterClient(make_study(runs=runs)), RaterClient(make_study(runs=runs, name="other", seed=5))
    colleague, case = RaterClient(owner.rater.study), owner.get_case()
    owner.rate_case(case)
    for rater_client in (colleague, outsider):
        assert rater_client.post("save", make_payload(case, lambda text: [1, 1, 0])).status_code == 400
        assert "saved" not in rater_client.get_case(1)
    assert Rating.objects.count() == 9


@pytest.mark.parametrize("pattern", staff.urlpatterns, ids=lambda pattern: pattern.name)
def test_staff_pages_deny_raters_and_non_staff_users(pattern):
    rater_client, member = RaterClient(make_study(cases=1)), Client()
    rater_client.rate_case()
    member.force_login(User.objects.create_user("member"), "django.contrib.auth.backends.ModelBackend")
    study = rater_client.rater.study
    path_arguments = {"pk": study.pk, "rater": rater_client.rater.pk, "item": study.items.get().pk, "change": "close"}
    path_arguments["token"] = "upload"
    url = reverse(f"studies:{pattern.name}", kwargs={name: path_arguments[name] for name in pattern.pattern.converters})
    for client in (rater_client.client, member):
        for response in (client.get(url), client.post(url)):
            assert response.url.startswith(reverse("accounts:sign_in"))


def test_link_preview_has_no_side_effects_and_shows_no_case(client):
    study = make_study()
    links = [raters.invite(study).get_absolute_url(), RaterClient(study).link]
    before = list(Rater.objects.order_by("pk").values())
    for link in links:
        for url in (link, link + "?from=singlemessage&agree=on", link.rstrip("/"), link + "withdraw/"):
            assert client.head(url, follow=True).status_code == 200
            # Every synthetic fact contains 号.
            assert "号" not in re.sub("代号|逗号", "", client.get(url, follow=True).text)
    assert list(Rater.objects.order_by("pk").values()) == before
    assert not Assignment.objects.exists()


def test_consent_is_required_and_defaults_to_chinese():
    rater = raters.invite(make_study(consent="本研究<b>自愿</b>参加"))
    client, link = Client(headers={"accept-language": "en"}), rater.get_absolute_url()
    assert client.post(link + "case/", {}, content_type="application/json").status_code == 403
    rejected = client.post(link, {"background": "lawyer"})
    assert "本研究&lt;b&gt;自愿" in rejected.text
    assert "这个字段是必填项" in rejected.text
    client.post(link, {"background": "lawyer", "agree": "on"})
    assert Rater.objects.get(consented__isnull=False).background == "lawyer"
    client.post(reverse("set_language"), {"language": "en"})
    assert "Right and complete" in client.get(link).text


def test_link_expiry_renewal_and_permanent_revocation():
    rater_client = RaterClient(make_study(cases=2, quota=1))
    payload = make_payload(rater_client.get_case())
    Rater.objects.update(expires=timezone.now())
    assert (
        rater_client.client.get(rater_client.link).status_code == rater_client.post("save", payload).status_code == 403
    )
    raters.renew_link(rater_client.rater)
    rater_client.post_json("save", payload)
    raters.revoke_link(rater_client.rater)
    raters.renew_link(Rater.objects.get())
    assert rater_client.client.get(rater_client.link).status_code == rater_client.post("case").status_code == 404
    assert len(RaterClient(rater_client.rater.study).rate_all()) == 1  # the case that the revoked rater held


def test_rater_can_withdraw_after_link_expiry():
    rater_client = RaterClient(make_study())
    rater_client.rate_case()
    Rater.objects.update(expires=timezone.now())
    assert rater_client.link + "withdraw/" in rater_client.client.get(rater_client.link).text
    assert "您已退出" in rater_client.client.post(rater_client.link + "withdraw/", follow=True).text
    assert not list(results.rows(rater_client.rater.study))
    assert Rater.objects.get().background == ""
    assert {item.open_slot_count for item in rater_client.rater.study.items.all()} == {3}


def test_staff_can_rate_own_study_and_stay_signed_in(staff_client):
    study = make_study()
    links = {staff_client.post(reverse("studies:rate_myself", args=[study.pk])).url for _ in range(2)}
    assert links == {Rater.objects.get().get_absolute_url()}
    staff_client.post(raters.invite(study).get_absolute_url(), {"background": "court", "agree": "on"}, follow=True)
    assert staff_client.get(study.get_absolute_url()).status_code == 200
