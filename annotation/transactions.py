"""Transaction modes that Django's `atomic` does not offer."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import connection, transaction


@contextmanager
def read_snapshot() -> Iterator[None]:
    """Run the block in a read-only transaction that sees one state of the database and blocks no writer.

    `atomic` would take SQLite's write lock, and on PostgreSQL it would see later commits. Inside an `atomic` block,
    as in most tests, this has no effect.
    """
    if connection.in_atomic_block:
        yield
        return
    if connection.vendor == "sqlite":
        begin, end = ["BEGIN DEFERRED", "PRAGMA query_only = ON"], ["PRAGMA query_only = OFF", "ROLLBACK"]
    else:
        begin, end = ["BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"], ["ROLLBACK"]
    _execute_statements(begin)
    try:
        yield
    finally:
        _execute_statements(end)


@contextmanager
def write_with_lock_timeout(timeout_ms: int) -> Iterator[None]:
    """Run the block atomically, but raise `OperationalError` after waiting `timeout_ms` for a lock."""
    if connection.vendor != "sqlite":
        with transaction.atomic():
            _execute_statements([f"SET LOCAL lock_timeout = {timeout_ms:d}"])
            yield
        return
    with connection.cursor() as cursor:
        (default_ms,) = cursor.execute("PRAGMA busy_timeout").fetchone()
    _execute_statements([f"PRAGMA busy_timeout = {timeout_ms:d}"])
    try:
        with transaction.atomic():
            yield
    finally:
        _execute_statements([f"PRAGMA busy_timeout = {default_ms:d}"])


def _execute_statements(statements: list[str]) -> None:
    with connection.cursor() as cursor:
        for statement in statements:
            cursor.execute(statement)
