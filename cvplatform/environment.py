"""Parses environment variables into settings. An invalid value raises `InputError` with the variable's name."""

import math
import os
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from zoneinfo import ZoneInfo

import environ
from tzlocal import get_localzone_name

from modelzoo.errors import InputError


def parse_host(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.path:
        raise InputError(f"COURTVIEW_URL must look like https://courtview.example.org, with no path, not {url!r}.")
    return f"[{parts.hostname}]" if ":" in parts.hostname else parts.hostname


def parse_database_url(url: str) -> dict[str, Any]:
    """Return the `DATABASES` entry for `url`. The error message omits `url`, which may contain a password."""
    try:
        if urlsplit(url).scheme in environ.Env.DB_SCHEMES:
            return dict(environ.Env.db_url_config(url))
    except ValueError:
        pass
    raise InputError(
        "DATABASE_URL must look like postgres://USER:PASSWORD@HOST/NAME, with special characters percent-encoded."
    )


def parse_storage_config(location: str) -> dict[str, Any]:
    """Return the `STORAGES` entry for a directory, or for s3://BUCKET/PREFIX with the standard AWS_* variables."""
    if location.startswith("s3://"):
        bucket, _, prefix = location.removeprefix("s3://").partition("/")
        options = {"bucket_name": bucket, "location": prefix, "file_overwrite": False, "max_memory_size": 2**24}
        return {"BACKEND": "storages.backends.s3.S3Storage", "OPTIONS": options}
    directory = Path(location).expanduser().resolve()
    return {"BACKEND": "django.core.files.storage.FileSystemStorage", "OPTIONS": {"location": directory}}


def parse_time_zone(name: str) -> str:
    try:
        return ZoneInfo(name).key if name else get_localzone_name() or "UTC"
    except KeyError, ValueError, OSError:
        raise InputError(f"COURTVIEW_TIME_ZONE must name a zone such as Asia/Shanghai, not {name!r}.") from None


def read_positive_number(variable: str, default: float) -> float:
    """Return the value of `variable` as a finite positive number. django-environ would parse "5m" as 5."""
    text = os.environ.get(variable) or default
    try:
        if 0 < float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise InputError(f"{variable} must be a number above 0, with no unit, not {text!r}.")
