"""Requests every page and endpoint of a site built by `benchmarks.scale_site`, and prints the costs as JSON."""

import json
import re
import sys
import time
from collections.abc import Iterator
from typing import Any, NamedTuple

from django.conf import settings
from django.contrib.admindocs.views import extract_views_from_urlpatterns
from django.contrib.auth.models import User
from django.core import signing
from django.core.cache import cache
from django.core.files.base import ContentFile
from django.db import connection, transaction
from django.test import Client
from django.urls import get_resolver

from annotation.cases.models import Case
from annotation.jobs.models import Job, JobState
from annotation.studies import rater_session
from annotation.studies.models import Rater, Study
from cvplatform.drafting.drafts import get_drafting_runs
from cvplatform.reports import contents
from cvplatform.reports.large_studies import is_large_study
from cvplatform.reports.models import CacheEntry

MAX_REPEAT_SECONDS = 0.7  # of CPU time; a slower request is measured only once
# Routes that only redirect or return an error, and Django's built-in routes that the site does not use.
SKIPPED_ROUTES = {"admin:autocomplete", "admin:view_on_site", "admin:None", "admin:app_list", "admin_app", "api:None"}
EXPECTED_ERROR_URLS = {"/accounts/sign-in/1/", "/admin/auth/user/1/delete/"}  # invalid link; self-deletion


class RequestSpec(NamedTuple):
    query: str = ""
    form: dict[str, Any] | None = None  # POST body, form-encoded
    json: dict[str, Any] | None = None  # POST body, as JSON
    path_args: dict[str, Any] = {}  # path parameters; each defaults to 1


def make_upload(name: str) -> ContentFile[bytes]:
    return ContentFile((settings.HOME / f"{name}.jsonl").read_bytes(), f"{name}.jsonl")


def build_custom_requests(client: Client) -> dict[str, list[RequestSpec]]:
    """Return the requests for each route that needs more than a plain GET, by route name."""
    get, post = RequestSpec(), RequestSpec(form={})
    fact, drafting_run = Case.objects.get(pk=1).fact, get_drafting_runs()[0].pk
    rater, draft = {"token": Rater.objects.get(pk=1).token}, {"pk": 2}
    run = client.post("/api/v1/runs/", {"corpus": 2, "system": "bm25"}, "application/json").json()
    preview = client.post("/corpora/upload/", {"corpus": "large", "documents": make_upload("cases")})["Location"]
    score_preview = client.post("/reports/outside/corpus/1/", {"file": make_upload("scores")})["Location"]
    outputs_preview = client.post("/corpora/1/outputs/", {"system": "new", "file": make_upload("outputs")})["Location"]
    current_case = rater_session.get_case(rater["token"])["case"]
    payload = {
        "number": current_case["number"],
        "key": "new",
        "answers": [{"values": [5, 4, 1]}] * len(current_case["candidates"]),
    }
    formats = [RequestSpec(path_args={"format": format}) for format in ("json", "latex", "zip")]
    return {
        **{name: [post] for name in ("set_language", "accounts:sign_out", "admin:logout", "accounts:revoke_token")},
        **{name: [post] for name in ("jobs:cancel", "jobs:retry", "cases:exclude")},
        **{f"studies:{name}": [post] for name in ("rate_myself", "set_aside", "delete")},
        "cases:corpus": [get, RequestSpec("dictionaries")],
        "cases:cases": [get, *map(RequestSpec, ["page=200", "charge=盗窃罪", "q=case-7", "q=轻伤", "q=鲸落 轻伤"])],
        "cases:raw": [get, RequestSpec(form={"charge": "盗窃罪", "fact": fact})],
        "cases:upload": [get, RequestSpec(form={"corpus": "large", "documents": make_upload("cases")})],
        "cases:preview": [RequestSpec(path_args={"token": preview.split("/")[-2]})],
        "runs:import_outputs": [get, RequestSpec(form={"system": "outside", "file": make_upload("outputs")})],
        "runs:preview": [RequestSpec(path_args={"token": outputs_preview.split("/")[-2]})],
        "admin:runs_run_decode": [RequestSpec(form={"corpus": 1}, path_args={"pk": drafting_run})],
        "admin:runs_run_rename": [RequestSpec(form={"name": "renamed"}, path_args={"pk": run["id"]})],
        "admin:runs_run_model": [RequestSpec(path_args={"pk": drafting_run})],
        "admin:runs_run_reproduce": [get, RequestSpec(form={"corpus": 1, "preset": "small", "seeds": 1})],
        "studies:study": [get, RequestSpec(path_args=draft)],
        "studies:import_preview": [RequestSpec(path_args={"token": "expired"})],
        "reports:study_scores_preview": [RequestSpec(path_args={"token": "expired"})],
        "reports:corpus_scores_preview": [RequestSpec(path_args={"token": score_preview.split("/")[-2]})],
        "studies:edit": [RequestSpec(path_args=draft)],
        "studies:preview": [get, RequestSpec(path_args=draft)],
        "studies:change_state": [RequestSpec(form={}, path_args={"change": change}) for change in ("pause", "close")],
        "studies:open": [RequestSpec(form={}, path_args=draft)],
        "studies:add_cases": [RequestSpec(form={"size": 5})],
        "studies:cases": [get, RequestSpec("only=remarked"), RequestSpec("only=skipped")],
        "studies:exclude": [RequestSpec(form={"reason": "a trial"})],
        "studies:change_rater": [
            RequestSpec(form={}, path_args={"change": change}) for change in ("include", "revoke")
        ],
        "rate:page": [RequestSpec(path_args=rater)],
        "rate:case": [RequestSpec(json={}, path_args=rater)],
        "rate:keep": [RequestSpec(json={}, path_args=rater)],
        "rate:save": [RequestSpec(json=payload, path_args=rater)],
        "rate:withdraw": [RequestSpec(form={}, path_args=rater)],
        "reports:corpus_section": [RequestSpec(path_args={"section": section}) for section in contents.CORPUS_SECTIONS],
        "reports:study_section": [RequestSpec(path_args={"section": section}) for section in contents.STUDY_SECTIONS],
        "reports:corpus_download": formats,
        "reports:study_download": formats,
        "reports:study_cases": [get, RequestSpec("tracked=bleu")],
        "drafting:page": [get, RequestSpec(form={"fact": fact, "run": drafting_run})],
        "drafting:others": [RequestSpec(form={"case": signing.dumps([drafting_run, "盗窃罪", fact], salt="drafting")})],
        "api:draft-list": [RequestSpec(json={"fact": fact})],
        "api:system-detail": [RequestSpec(path_args={"name": "bm25"})],
        "api:case-list": [
            get,
            *map(RequestSpec, ["corpus=1&split=test", "charge=贪污罪", "key=case-7", "excluded=true"]),
        ],
        "api:output-list": [get, *map(RequestSpec, ["run=12", "corpus=1", "system=ras", "key=case-18"])],
        "api:job-cancel": [RequestSpec(form={}, path_args={"pk": run["job"]["id"]})],
        "api:run-cancel": [RequestSpec(form={}, path_args={"pk": run["id"]})],
        "api:run-decode": [RequestSpec(json={"corpus": 1}, path_args={"pk": drafting_run})],
        "api:corpus-metrics": [RequestSpec(form={"file": make_upload("scores")})],
        "api:study-ratings": [get, *map(RequestSpec, ["item=case-18", "rater=R2", "system=ras", "format=csv"])],
    }


def get_routes() -> dict[str, str]:
    """Return each route's pattern by route name."""
    views = extract_views_from_urlpatterns(get_resolver().url_patterns)
    return {":".join([*(namespaces or []), str(name)]): f"/{pattern}" for _view, pattern, namespaces, name in views}


def iter_requests(client: Client) -> Iterator[tuple[str, str, RequestSpec]]:
    """Yield the title, URL and specification of each request."""
    custom_requests, patterns = build_custom_requests(client), get_routes()
    for name in sorted(patterns.keys() - SKIPPED_ROUTES):
        for spec in custom_requests.get(name, [RequestSpec()]):
            url = fill_pattern(patterns[name], spec.path_args) + "?" * bool(spec.query) + spec.query
            method = "GET" if spec.form is None and spec.json is None else "POST"
            yield f"{method} {re.sub('[0-9a-f]{16,}', 'TOKEN', url)}", url, spec


def fill_pattern(pattern: str, path_args: dict[str, Any]) -> str:
    return re.sub(r"<\w+:(\w+)>", lambda match: str(path_args.get(match[1], 1)), pattern)


def send_request(client: Client, url: str, spec: RequestSpec) -> int:
    """Send the request, consume the whole response and return its status code."""
    if spec.form is not None:
        for value in spec.form.values():
            if isinstance(value, ContentFile):
                value.seek(0)
        response = client.post(url, spec.form)
    else:
        response = client.get(url) if spec.json is None else client.post(url, spec.json, "application/json")
    for _chunk in getattr(response, "streaming_content", ()):
        pass
    return response.status_code


def clear_caches() -> None:
    """Delete everything that a request can compute. A large study's report stays, since only a worker computes it."""
    cache.clear()
    large_studies = [study for study in Study.objects.all() if is_large_study(study)]
    CacheEntry.objects.exclude(study__in=large_studies).delete()


def measure_request(client: Client, url: str, spec: RequestSpec) -> dict[str, float]:
    """Measure one request with an empty cache, and roll back its changes."""
    queries: list[str] = []

    def record_query(execute: Any, sql: str, *rest: Any) -> Any:
        queries.append(sql)
        return execute(sql, *rest)

    clear_caches()
    with transaction.atomic():
        sign_in(client)
        start, cpu = time.perf_counter(), time.process_time()
        with connection.execute_wrapper(record_query):
            status = send_request(client, url, spec)
        cost = {"seconds": time.perf_counter() - start, "cpu": time.process_time() - cpu, "queries": len(queries)}
        transaction.set_rollback(True)
    return cost | {"failed": status >= 400 and url not in EXPECTED_ERROR_URLS}


def sign_in(client: Client) -> None:
    client.force_login(User.objects.get(pk=1), "django.contrib.auth.backends.ModelBackend")


def main(title_pattern: str) -> None:
    if (job := Job.objects.get(pk=1)).state != JobState.DONE:
        sys.exit(f"The report job failed: {job.error}")
    client, costs = Client(headers={"Host": "localhost"}), {}
    sign_in(client)
    for title, url, spec in iter_requests(client):
        if re.search(title_pattern, title):
            first = measure_request(client, url, spec)  # may include import time
            costs[title] = measure_request(client, url, spec) if first["cpu"] < MAX_REPEAT_SECONDS else first
    print(json.dumps(costs))
