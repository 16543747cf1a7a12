"""Bulk inserts that bypass the ORM."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.db import connection
from django.db.models import Model


def insert_rows(model: type[Model], columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Insert `rows` of database-ready values. This is several times faster than `bulk_create`, but sets no defaults."""
    table, *names = map(connection.ops.quote_name, [model._meta.db_table, *columns])
    statement = f"INSERT INTO {table} ({', '.join(names)}) VALUES ({', '.join(['%s'] * len(names))})"
    with connection.cursor() as cursor:
        cursor.executemany(statement, list(rows))
