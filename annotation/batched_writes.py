"""Splits a long write into short transactions, since SQLite's single write lock would otherwise block raters."""

import time
from collections.abc import Iterator

from django.db import transaction

from modelzoo.monitor import Monitor

TRANSACTION_SECONDS = 0.5
PAUSE_SECONDS = 0.11  # a blocked writer retries every 0.1 s


def write_in_batches(steps: Iterator[int], total: int, monitor: Monitor) -> None:
    """Consume `steps`, each of which writes rows and yields their count. A failure keeps the committed rows."""
    done = 0
    while True:
        deadline = time.monotonic() + TRANSACTION_SECONDS
        with transaction.atomic():
            for row_count in steps:
                done += row_count
                if time.monotonic() >= deadline:
                    break
            else:
                return
        monitor.progress("storing", done, total)
        time.sleep(PAUSE_SECONDS)
