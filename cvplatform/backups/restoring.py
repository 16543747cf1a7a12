import zlib
from collections.abc import Callable
from itertools import batched
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile, ZipInfo

import orjson
from django.apps.registry import Apps
from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management.color import no_style
from django.db import connection, connections, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Field, Model

from annotation.bulk import insert_rows
from cvplatform.backups import FILES_PREFIX, FORMAT, MANIFEST, ROW_BATCH_SIZE, get_table_path
from cvplatform.home import migrate_database
from modelzoo.errors import InputError
from modelzoo.monitor import SILENT, Monitor

# Migrations populate these tables, so their rows do not count as existing data.
AUTO_POPULATED_TABLES = {"django_migrations", "django_content_type", "auth_permission"}


def restore_backup(path: Path, monitor: Monitor = SILENT) -> dict[str, Any]:
    """Restore `path` into an empty site: create the backup's schema, load the data, then migrate to this version."""
    try:
        with ZipFile(path) as archive:
            manifest = read_manifest(archive, path)
            historical_apps = build_tables([tuple(node) for node in manifest["migrations"]])
            with transaction.atomic():
                for index, (label, table) in enumerate(manifest["tables"].items()):
                    monitor.progress("tables", index, len(manifest["tables"]))
                    load_table(archive, model := historical_apps.get_model(label), table["fields"])
                    require_count(f"rows of {label}", model._base_manager.count(), table["rows"])
                require_count("files", len(list_file_members(archive)), manifest["files"])
                restore_files(archive, monitor)
    except (BadZipFile, zlib.error, orjson.JSONDecodeError) as error:
        raise InputError(f"{path} is damaged or not a backup ({error}). No data was restored.") from None
    migrate_database()
    return manifest


def read_manifest(archive: ZipFile, path: Path) -> dict[str, Any]:
    manifest: dict[str, Any] = orjson.loads(archive.read(MANIFEST)) if MANIFEST in archive.namelist() else {}
    if manifest.get("format") != FORMAT:
        raise InputError(f"{path} is not a backup in the format {FORMAT}.")
    known_migrations = MigrationExecutor(connection).loader.graph.nodes
    if any(tuple(node) not in known_migrations for node in manifest["migrations"]):
        raise InputError(f"{path} comes from a later CourtView ({manifest['version']}). Upgrade this one first.")
    return manifest


def require_count(description: str, actual: int, expected: int) -> None:
    if actual != expected:
        raise BadZipFile(f"the manifest lists {expected:,} {description}, but the archive has {actual:,}")


def build_tables(migrations: list[Any]) -> Apps:
    with connection.cursor() as cursor:
        for table in set(connection.introspection.table_names()) - AUTO_POPULATED_TABLES:
            cursor.execute(f"SELECT 1 FROM {connection.ops.quote_name(table)} LIMIT 1")
            if cursor.fetchone():
                raise InputError("This site already holds data. Restore into an empty COURTVIEW_HOME and database.")
    executor = MigrationExecutor(connection)
    executor.migrate([(app, None) for app in executor.loader.migrated_apps])
    return MigrationExecutor(connection).migrate(migrations).apps


def load_table(archive: ZipFile, model: type[Model], names: list[str]) -> None:
    """Insert the table's rows with raw SQL, because saving a model would overwrite its `auto_now` fields."""
    fields_by_name = {field.attname: field for field in model._meta.concrete_fields}
    fields = [fields_by_name[name] for name in names]
    columns, converters = [str(field.column) for field in fields], [make_converter(field) for field in fields]
    if (name := get_table_path(model._meta.label_lower)) not in archive.namelist():
        raise BadZipFile(f"{name} is missing")
    with archive.open(name) as file:
        for rows in batched(map(orjson.loads, file), ROW_BATCH_SIZE):
            insert_rows(
                model,
                columns,
                ([convert(value) for convert, value in zip(converters, row, strict=True)] for row in rows),
            )
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), [model]):
            cursor.execute(statement)


def make_converter(field: Field[Any, Any]) -> Callable[[Any], Any]:
    if field.is_relation or field.get_internal_type().endswith(("AutoField", "IntegerField", "CharField", "TextField")):
        return lambda value: value
    database = connections["default"]
    return lambda value: field.get_db_prep_save(field.to_python(value), database)


def list_file_members(archive: ZipFile) -> list[ZipInfo]:
    return [member for member in archive.infolist() if member.filename.startswith(FILES_PREFIX) and not member.is_dir()]


def restore_files(archive: ZipFile, monitor: Monitor) -> None:
    members = list_file_members(archive)
    for index, member in enumerate(members):
        monitor.progress("files", index, len(members))
        name = member.filename.removeprefix(FILES_PREFIX)
        if default_storage.exists(name):  # for example, when a site changes database and keeps its storage
            if default_storage.size(name) != member.file_size:
                raise InputError(f"The file store already holds a different {name}. Restore into an empty one.")
            continue
        try:
            with archive.open(member) as file:
                default_storage.save(name, File(file))
        except BaseException:
            default_storage.delete(name)  # a partial file would block the next restore
            raise
