"""Requests every route anonymously, as a rater, as another study's rater and as staff. An unlisted route fails."""

import re

import pytest
from django.conf import settings
from django.test import Client
from django.urls import URLResolver, get_resolver

from annotation.runs.lifecycle import start_run
from annotation.studies.designing import create_study, open_study
from cvplatform.api.models import Token
from tests.corpora import make_corpus
from tests.studies import RaterClient, make_study

SECRET = "confidential"  # in the names of the corpus, the run and the study
PUBLIC_ROUTES = {"health", "set_language", "accounts:sign_in", "accounts:link", "accounts:sign_out", "api:None"}
RATER_ROUTES = {"rate:page", "rate:case", "rate:save", "rate:keep", "rate:withdraw"}
STAFF_ROUTES = {
    "": "home admin_index admin_app admin_login admin_password",
    "accounts": "account tokens revoke_token",
    "drafting": "page others",
    "jobs": "list job cancel retry",
    "cases": "corpora corpus cases export imports import notes case raw exclude upload preview delete",
    "runs": "import_outputs preview",
    "studies": """list design study edit preview change_state delete rate_myself raters timesheet exclude change_rater
        disputes cases case set_aside import import_preview open add_cases""",
    "reports": """index corpus corpus_cases corpus_download corpus_section study study_cases study_download
        study_section attention study_scores corpus_scores study_scores_preview corpus_scores_preview""",
    "api": """docs schema api-root corpus-list corpus-detail corpus-metrics corpus-report case-list
        case-detail system-list system-detail run-list run-detail run-cancel run-decode output-list output-detail
        study-list study-detail study-metrics study-ratings study-report job-list job-detail job-cancel
        draft-list export_ratings""",
    "admin": """index login logout password_change password_change_done autocomplete jsi18n view_on_site app_list None
        runs_run_changelist runs_run_add runs_run_change runs_run_history runs_run_delete runs_run_reproduce
        runs_run_decode runs_run_rename runs_run_model auth_user_changelist auth_user_add auth_user_change
        auth_user_history auth_user_delete""",
}
STAFF_ROUTES = {f"{app}:{name}".lstrip(":") for app, names in STAFF_ROUTES.items() for name in names.split()}
# An example URL for each route whose pattern is a regular expression.
EXAMPLE_URLS = {"admin_app": "/admin/auth/", "admin:app_list": "/admin/runs/", "api:None": "/api/v9/"}
PATH_ARGUMENTS = {"format": "json", "section": "methods", "name": "bm25", "change": "pause"}


def iter_routes(patterns=None, prefix="/", namespace=""):
    for pattern in get_resolver().url_patterns if patterns is None else patterns:
        route = prefix + str(pattern.pattern)
        if isinstance(pattern, URLResolver):
            child_namespace = f"{pattern.namespace}:" if pattern.namespace else namespace
            yield from iter_routes(pattern.url_patterns, route, child_namespace)
        else:
            yield f"{namespace}{pattern.name}", route


def iter_urls(names, token="unknown"):
    """Yield a URL for each route in `names`. The `rater` fixture creates one row of each model, so every id is 1."""
    for name, route in iter_routes():
        if name in names:
            path = re.sub(r"<\w+:(\w+)>", lambda match: (PATH_ARGUMENTS | {"token": token}).get(match[1], "1"), route)
            yield EXAMPLE_URLS.get(name, path.replace("(?P<url>.*)$", "anything"))


@pytest.fixture
def rater(django_db_reset_sequences, execute_queued_jobs, researcher):
    run = start_run(make_corpus(100, SECRET), "bm25", name=SECRET)
    execute_queued_jobs()
    study = create_study(SECRET, [run], size=3)
    open_study(study)
    Token.issue(researcher, SECRET)
    rater = RaterClient(study)
    rater.rate_case()
    return rater


def send_requests(client, url):
    return [client.get(url), client.post(url), client.post(url, {}, content_type="application/json")]


def test_every_route_is_listed():
    assert {name for name, _ in iter_routes()} == PUBLIC_ROUTES | RATER_ROUTES | STAFF_ROUTES


def test_each_route_allows_only_its_roles(rater, researcher):
    outsider = RaterClient(make_study(name="another"))
    outsider.rate_case()
    for client, token in [
        (Client(), "unknown"),
        (outsider.client, outsider.rater.token),
        (rater.client, rater.rater.token),
    ]:
        client.defaults["HTTP_AUTHORIZATION"] = f"Bearer {token}"
        for url in iter_urls(STAFF_ROUTES, token):
            for response in send_requests(client, url):
                redirects_to_sign_in = response.status_code == 302 and response.url.startswith(
                    ("/accounts/sign-in/", "/admin/login/")
                )
                assert redirects_to_sign_in or response.status_code == 401, url
        for url in iter_urls(PUBLIC_ROUTES | RATER_ROUTES, token):
            for response in send_requests(client, url):
                assert response.status_code < 500, url
                assert SECRET not in response.text, url
    for url in iter_urls(RATER_ROUTES):
        assert {response.status_code for response in send_requests(Client(), url)} <= {400, 403, 404, 405}, url


@pytest.mark.parametrize("language", [code for code, _ in settings.LANGUAGES])
def test_staff_get_every_page_with_a_strict_csp(rater, staff_client, researcher, language):
    researcher.is_superuser = True
    researcher.save()
    successful_urls = set()
    for url in iter_urls(STAFF_ROUTES):
        response = staff_client.get(url, headers={"Accept-Language": language}, follow=True)
        assert response.status_code in (200, 403, 404, 405), url
        assert "unsafe" not in response["Content-Security-Policy"], url
        assert "/accounts/sign-in/" not in response.request["PATH_INFO"], url
        successful_urls |= {url} if response.status_code == 200 else set()
    assert {"/", "/corpora/cases/1/raw/", "/reports/studies/1/", "/api/v1/studies/1/ratings/"} <= successful_urls


@pytest.mark.slow
@pytest.mark.parametrize("language", ["en", "zh-CN"])
def test_every_page_fits_a_small_phone_and_has_no_script_errors(rater, researcher, live_server, staff_page, language):
    researcher.is_superuser = True
    researcher.save()
    page, widths = staff_page(live_server.url, locale=language, viewport={"width": 320, "height": 600}), {}
    for url in iter_urls(STAFF_ROUTES):
        response = page.request.get(url)
        if response.status in (200, 403, 404) and response.headers["content-type"].startswith("text/html"):
            page.goto(url)
            widths[url] = page.evaluate("document.documentElement.scrollWidth")
    assert len(widths) > 40
    assert {url: width for url, width in widths.items() if width > 320} == {}
