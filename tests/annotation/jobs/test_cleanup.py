"""Expiry on the workers' timer, without any request."""

from datetime import timedelta
from unittest.mock import Mock

import pytest
from django.contrib.sessions.models import Session
from django.core.files.storage import InMemoryStorage, default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from annotation.jobs import uploads, worker
from annotation.jobs.models import Job
from annotation.jobs.registry import load_handlers

pytestmark = pytest.mark.django_db


@pytest.fixture
def run_cleanup_cycles(settings, monkeypatch):
    settings.STORAGES = settings.STORAGES | {"default": {"BACKEND": "django.core.files.storage.InMemoryStorage"}}
    load_handlers()
    monkeypatch.setattr(worker, "close_old_connections", Mock())

    def run_cleanup_cycles(count=1):
        monkeypatch.setattr(worker, "shutdown_event", Mock(wait=Mock(side_effect=[False] * count + [True])))
        worker.run_cleanup_loop()

    return run_cleanup_cycles


def store_file():
    return uploads.store_files([SimpleUploadedFile("a.txt", b"1")])


def advance_clock(monkeypatch, **duration):
    now = timezone.now() + timedelta(**duration)
    monkeypatch.setattr(timezone, "now", lambda: now)


def test_uploads_expire_unless_an_active_job_needs_them(run_cleanup_cycles, monkeypatch):
    unconfirmed, failed, queued = store_file(), store_file(), store_file()
    Job.objects.create(kind="import_cases", state="failed", arguments={"files": failed})
    Job.objects.create(kind="import_cases", arguments={"files": queued})
    for days, expected in [(6, [True, True, True]), (2, [False, False, True])]:
        advance_clock(monkeypatch, days=days)
        run_cleanup_cycles()
        assert [default_storage.exists(files[0]["path"]) for files in (unconfirmed, failed, queued)] == expected


def test_a_files_modification_time_is_requested_once(run_cleanup_cycles, monkeypatch):
    store_file()
    monkeypatch.setattr(InMemoryStorage, "get_modified_time", get_time := Mock(return_value=timezone.now()))
    run_cleanup_cycles(3)
    assert get_time.call_count == 1


def test_facts_and_sessions_expire_even_if_the_storage_is_down(run_cleanup_cycles, monkeypatch):
    Job.objects.create(kind="comparison", state="failed", arguments={"fact": "某人盗窃"})
    for key, days in [("expired", 1), ("current", 3)]:
        Session.objects.create(session_key=key, expire_date=timezone.now() + timedelta(days=days))
    monkeypatch.setattr(InMemoryStorage, "listdir", Mock(side_effect=ConnectionError))
    run_cleanup_cycles()
    assert (Job.objects.count(), Session.objects.count()) == (1, 2)
    advance_clock(monkeypatch, days=2)
    run_cleanup_cycles()
    assert (Job.objects.count(), Session.objects.get().pk) == (0, "current")
