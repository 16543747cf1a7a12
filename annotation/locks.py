"""Serializes imports into a corpus. Advisory locks and file locks are both released when their process exits."""

import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import count

from django.db import DatabaseError, connection
from filelock import FileLock, Timeout

from modelzoo.i18n import Message
from modelzoo.monitor import Monitor

POLL_SECONDS = 0.2


@contextmanager
def lock_import(corpus: str, monitor: Monitor) -> Iterator[None]:
    """Hold the import lock named `corpus`, waiting until it is available."""
    for attempt in count():
        with try_lock_import(corpus) as is_acquired:
            if is_acquired:
                yield
                return
        if not attempt:
            message = Message("lock.waiting_for_import", "Waiting for another import into {corpus} to end.")
            monitor.log(message.format(corpus=corpus))
        monitor.progress("waiting", 0, None)
        time.sleep(POLL_SECONDS)


@contextmanager
def try_lock_import(corpus: str) -> Iterator[bool]:
    """Yield whether the import lock named `corpus` was acquired, without waiting."""
    make_lock = _make_advisory_lock if connection.vendor == "postgresql" else _make_file_lock
    acquire, release = make_lock(zlib.crc32(corpus.encode()))
    if not acquire():
        yield False
        return
    try:
        yield True
    finally:
        with suppress(DatabaseError):  # a lost connection has already released the lock
            release()


def _make_advisory_lock(lock_id: int) -> tuple[Callable[[], bool], Callable[[], object]]:
    def call_function(function: str) -> bool:
        with connection.cursor() as cursor:
            cursor.execute(f"SELECT {function}(%s)", [lock_id])
            return bool(cursor.fetchone()[0])

    return lambda: call_function("pg_try_advisory_lock"), lambda: call_function("pg_advisory_unlock")


def _make_file_lock(lock_id: int) -> tuple[Callable[[], bool], Callable[[], object]]:
    lock = FileLock(f"{connection.settings_dict['NAME']}-locks/{lock_id}")

    def acquire() -> bool:
        with suppress(Timeout):
            lock.acquire(blocking=False)
        return lock.is_locked

    return acquire, lock.release
