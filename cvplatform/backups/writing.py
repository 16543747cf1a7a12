import base64
import shutil
import zipfile
from collections.abc import Iterator
from itertools import batched
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, is_zipfile

import orjson
from django.apps import apps
from django.core.files.storage import FileSystemStorage, default_storage
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.db.models import Model, QuerySet
from django.utils import timezone

import modelzoo
from annotation.transactions import read_snapshot
from cvplatform.backups import FILES_PREFIX, FORMAT, MANIFEST, ROW_BATCH_SIZE, get_table_path
from modelzoo.errors import InputError
from modelzoo.i18n import serialize_message
from modelzoo.monitor import SILENT, Monitor

ROW_OPTIONS = orjson.OPT_APPEND_NEWLINE | orjson.OPT_PASSTHROUGH_SUBCLASS  # a `Message` is a subclass of `str`
TRANSIENT_MODELS = {"sessions.session", "jobs.worker", "reports.cacheentry"}


def write_backup(path: Path, monitor: Monitor = SILENT) -> dict[str, Any]:
    """Write a consistent snapshot of the site without blocking writers. `path` is replaced atomically at the end."""
    if path.exists() and not is_backup(path):
        raise InputError(f"{path} exists and is not a backup. Choose another name.")
    if not path.parent.is_dir():
        raise InputError(f"The directory {path.parent} does not exist.")
    if isinstance(default_storage, FileSystemStorage) and path.resolve().is_relative_to(default_storage.location):
        raise InputError(f"A backup copies all of {default_storage.location}, so write it somewhere else.")
    with TemporaryDirectory(dir=path.parent) as directory:
        temporary_path = Path(directory) / "backup.zip"
        temporary_path.touch(mode=0o600)  # the backup contains raw judgments
        with ZipFile(temporary_path, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            manifest = {"format": FORMAT, "version": modelzoo.__version__, "created": timezone.now()}
            with read_snapshot():
                manifest["migrations"] = MigrationLoader(connection).graph.leaf_nodes()
                manifest["tables"] = write_tables(archive, monitor)
            manifest["files"] = write_files(archive, monitor)
            archive.writestr(MANIFEST, orjson.dumps(manifest, option=orjson.OPT_INDENT_2))
        temporary_path.replace(path)
    return manifest


def is_backup(path: Path) -> bool:
    return is_zipfile(path) and zipfile.Path(path, MANIFEST).exists()


def write_tables(archive: ZipFile, monitor: Monitor) -> dict[str, Any]:
    models = [
        model for model in apps.get_models(include_auto_created=True) if model._meta.label_lower not in TRANSIENT_MODELS
    ]
    tables = {}
    for index, model in enumerate(models):
        monitor.progress("tables", index, len(models))
        tables[model._meta.label_lower] = write_table(archive, model)
    return tables


def write_table(archive: ZipFile, model: type[Model]) -> dict[str, Any]:
    fields = [field.attname for field in model._meta.concrete_fields]
    rows, row_count = QuerySet(model).order_by("pk").values_list(*fields).iterator(ROW_BATCH_SIZE), 0
    with archive.open(get_table_path(model._meta.label_lower), "w", force_zip64=True) as file:
        for batch in batched(rows, ROW_BATCH_SIZE):
            file.write(b"".join(orjson.dumps(row, serialize_value, ROW_OPTIONS) for row in batch))
            row_count += len(batch)
    return {"fields": fields, "rows": row_count}


def serialize_value(value: object) -> Any:
    """Return a JSON value that the field's `to_python` reads back."""
    return base64.b64encode(value).decode() if isinstance(value, bytes | memoryview) else serialize_message(value)


def write_files(archive: ZipFile, monitor: Monitor) -> int:
    names, file_count = list(iter_stored_files()), 0
    for index, name in enumerate(names):
        monitor.progress("files", index, len(names))
        try:
            with default_storage.open(name) as file, archive.open(FILES_PREFIX + name, "w", force_zip64=True) as copy:
                shutil.copyfileobj(file, copy)
            file_count += 1
        except FileNotFoundError:
            monitor.log(f"{name} was deleted while the backup ran.")
    return file_count


def iter_stored_files(prefix: str = "") -> Iterator[str]:
    try:
        directories, files = default_storage.listdir(prefix)
    except FileNotFoundError:
        return
    yield from (prefix + name for name in files)
    for name in directories:
        yield from iter_stored_files(f"{prefix}{name}/")
