import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from annotation.jobs.models import Job
from cvplatform.api.models import Token
from cvplatform.api.urls import router
from tests.corpora import make_corpus
from tests.ratings import import_study

API_URLS = [
    *(reverse(f"api:{route.name}", args=[1] * len(route.pattern.converters)) for route in router.urls),
    reverse("api:schema"),
]


def make_token_client(secret):
    return Client(headers={"Authorization": f"Bearer {secret}"})


def make_session_client(user, **options):
    client = Client(**options)
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    return client


def test_every_endpoint_rejects_non_staff(db):
    outsider = User.objects.create_user("outsider")
    clients = {
        Client(): 401,
        make_token_client("cv_wrong"): 401,
        make_token_client(Token.issue(outsider, "t")[1]): 401,
        make_session_client(outsider): 403,
    }
    for url in API_URLS:
        for client, status in clients.items():
            assert client.get(url).status_code == client.post(url).status_code == status, url
    response = Client().get("/api/v1/studies/1/ratings/?format=csv")
    assert (response["WWW-Authenticate"], response.json()["code"]) == ("Bearer", "not_authenticated")


@pytest.mark.parametrize("name", ["accounts:tokens", "api:docs", "studies:import"])
def test_the_pages_are_for_signed_in_staff_and_not_for_tokens(api, staff_client, name):
    assert api.get(reverse(name)).status_code == 302
    assert staff_client.get(reverse(name)).status_code == 200


def test_a_token_is_shown_once_stored_hashed_and_revoked_on_its_page(staff_client):
    page = staff_client.post(reverse("accounts:tokens"), {"name": "<b>notebook</b>"})
    secret = re.search(r'id="secret" value="(\w+)"', page.text)[1]
    assert "no-store" in page["Cache-Control"]
    assert "&lt;b&gt;notebook" in page.text
    assert secret not in staff_client.get(reverse("accounts:tokens")).text
    assert secret[7:] not in str(list(Token.objects.values())) + str(dict(staff_client.session))
    assert make_token_client(secret).get("/api/v1/").status_code == 200
    staff_client.post(reverse("accounts:revoke_token", args=[Token.objects.get().pk]))
    assert "revoked" in make_token_client(secret).get("/api/v1/").json()["detail"]


def test_only_its_owner_or_an_administrator_revokes_a_token(api):
    revoke_url = reverse("accounts:revoke_token", args=[Token.objects.get().pk])
    assert make_session_client(User.objects.create_user("teammate", is_staff=True)).post(revoke_url).status_code == 404
    assert api.get("/api/v1/").status_code == 200
    make_session_client(User.objects.create_superuser("admin")).post(revoke_url)
    assert api.get("/api/v1/").status_code == 401


@pytest.mark.parametrize("revoked_flag", ["is_active", "is_staff"])
def test_token_is_invalid_once_its_owner_loses_access(api, revoked_flag):
    User.objects.update(**{revoked_flag: False})
    assert api.get("/api/v1/").status_code == 401


def test_restricted_token_is_read_only_and_cannot_read_names(researcher):
    client = make_token_client(Token.issue(researcher, "shared", restricted=True)[1])
    case, study = make_corpus(2).cases.first(), import_study("1,a,欧阳青,c,4")
    for url, flag in [("cases/", "raw"), (f"cases/{case.pk}/", "raw"), (f"studies/{study.pk}/ratings/", "names")]:
        assert client.get(f"/api/v1/{url}").status_code == 200
        assert client.get(f"/api/v1/{url}?{flag}=true").status_code == 403
    Job.objects.create(
        kind="import_ratings", state="failed", error="欧阳青 rated it twice", log_entries=[["", "欧阳青"]]
    )
    assert "欧阳青" not in client.get("/api/v1/jobs/").text
    assert {client.post(url).status_code for url in API_URLS} == {403}


def test_session_needs_a_csrf_token_only_to_write(researcher):
    client = make_session_client(researcher, enforce_csrf_checks=True)
    assert client.get("/api/v1/runs/").status_code == 200
    assert "CSRF" in client.post("/api/v1/runs/", {}, content_type="application/json").json()["detail"]


def test_rate_limit_is_per_token_and_per_minute(api, researcher, settings):
    settings.API_REQUESTS_A_MINUTE = 2
    responses = [api.get("/api/v1/") for _ in range(3)]
    assert [response.status_code for response in responses] == [200, 200, 429]
    assert 0 < int(responses[-1]["Retry-After"]) <= 60
    assert make_token_client(Token.issue(researcher, "other")[1]).get("/api/v1/").status_code == 200
    Token.objects.update(window_start=timezone.now() - timedelta(seconds=61))
    assert api.get("/api/v1/").status_code == 200


def test_rate_limit_is_shared_across_processes(courtview, secret):
    courtview.environment["COURTVIEW_API_REQUESTS_A_MINUTE"] = "25"
    sites = [courtview.serve("--no-workers", "--processes", 1).url for _ in range(2)]

    def get_status(number):
        request = Request(f"{sites[number % 2]}/api/v1/", headers={"Authorization": f"Bearer {secret}"})
        try:
            with urlopen(request) as response:
                return response.status
        except HTTPError as error:
            return error.code

    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(get_status, range(40))) == [200] * 25 + [429] * 15
