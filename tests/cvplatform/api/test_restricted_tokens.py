"""Planted free text must not reach a restricted token through any route or format."""

import io
import zipfile

import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from annotation.jobs.models import Job
from annotation.studies.exporting.redaction import redact_key
from annotation.studies.models import Assignment, Note
from cvplatform.api.models import Token
from cvplatform.api.urls import router
from cvplatform.reports.formats import FORMATS
from tests.corpora import import_rows, make_ready_case
from tests.ratings import HEADER, import_study, make_input, make_rated_study
from tests.runs import create_run

NAME, IDENTITY_NUMBER, PHONE = "欧阳青", "110101199003070011", "13912345678"
PLANTED = f"{NAME} {IDENTITY_NUMBER} {PHONE}"
FREE_TEXT_COLUMNS = ["background", "missing", "comment", "charge", "fact", "reference", "text"]


@pytest.fixture
def restricted(researcher):
    return Client(headers={"Authorization": f"Bearer {Token.issue(researcher, 'shared', restricted=True)[1]}"})


@pytest.fixture
def imported(db):
    outputs = [(item, system) for item in ("7", f"{NAME}案", PHONE) for system in "ab"]
    rows = [
        ",".join([item, system, rater, "fluency", str(1 + index % 5), *[PLANTED] * len(FREE_TEXT_COLUMNS)])
        for index, (item, system) in enumerate(outputs)
        for rater in (NAME, PHONE)
    ]
    scores = "item,system,metric,value\n" + "".join(f"{item},{system},judge,1\n" for item, system in outputs)
    return import_study(*rows, header=",".join([HEADER, *FREE_TEXT_COLUMNS]), scores=make_input(scores, "scores.csv"))


def read_text(response):
    content = response.getvalue()
    if content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            content = b"".join(map(archive.read, archive.namelist()))
    return content.decode(errors="replace")


def find_leaking_urls(client, pk):
    """Request every route in every format, with `pk` as its id."""
    leaking_urls = []
    for route in router.urls:
        for format in dict.fromkeys(["json", "csv", "jsonl", "xlsx", *FORMATS]):
            url = reverse(f"api:{route.name}", args=[pk] * len(route.pattern.converters), query={"format": format})
            text = read_text(client.get(url))
            leaking_urls += [url] * any(planted in text for planted in PLANTED.split())
    return leaking_urls


def test_no_route_returns_imported_free_text(imported, restricted, api):
    corpus = import_rows([make_ready_case(1)]).corpus
    corpus.cases.update(key=PLANTED)
    create_run(corpus, "llm", finished=timezone.now()).outputs.create(case=corpus.cases.get(), original=PLANTED)
    Job.objects.create(kind="comparison", subject=PLANTED, error=PLANTED, log_entries=[["", PLANTED]])
    assert find_leaking_urls(restricted, imported.pk) == []
    for path in ("ratings/?format=xlsx", "metrics/?format=csv", "report/?format=json"):
        assert NAME in read_text(api.get(f"/api/v1/studies/{imported.pk}/{path}"))


def test_values_stay_and_filters_match_only_aliases(imported, restricted, api):
    def get_ratings(client, **query):
        return client.get(f"/api/v1/studies/{imported.pk}/ratings/", query).json()["results"]

    assert [(row["item"], row["rater"], row["value"]) for row in get_ratings(restricted)] == [
        (redact_key(row["item"]), row["rater"], row["value"]) for row in get_ratings(api)
    ]
    assert [len(get_ratings(restricted, item=item)) for item in ("7", redact_key(PHONE), PHONE)] == [4, 4, 0]
    assert get_ratings(restricted, rater=NAME) == []
    for path in ("cases", "outputs"):
        assert [restricted.get(f"/api/v1/{path}/", {"key": key}).status_code for key in ("c1", NAME)] == [200, 403]


def test_a_study_rated_here_keeps_its_anonymized_texts_but_not_its_notes(restricted, api):
    study = make_rated_study()
    assert Note.objects.update(missing=PLANTED, comment=PLANTED)
    Assignment.objects.update(skip_reason=PLANTED)
    url = f"/api/v1/studies/{study.pk}/ratings/"
    expected = [row | {"missing": "", "comment": ""} for row in api.get(url).json()["results"]]
    assert restricted.get(url).json()["results"] == expected
    assert all(row["fact"] and row["text"] for row in expected)
    for format in ("csv", "jsonl", "xlsx"):
        assert NAME not in read_text(restricted.get(url, {"format": format}))


@pytest.mark.parametrize("key", ["", "12", "c12", "test_0012", "0123456789abcdef#2", "c1~0a1b2c3d"])
def test_an_opaque_key_is_kept(key):
    assert redact_key(key) == key


@pytest.mark.parametrize("key", [NAME, IDENTITY_NUMBER, PHONE, "139-1234-5678", "ouyangqing1", "(2020)京01刑初1号"])
def test_another_key_gets_an_alias(key):
    assert redact_key(key).startswith("hidden-")
