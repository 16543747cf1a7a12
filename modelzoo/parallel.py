"""A lazy, order-preserving `map` over a process pool."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future
from itertools import islice
from time import sleep

import loky

MAX_PROCESSES = 6  # with more, the consumer of the results is the bottleneck
# The pool already uses every core, and idle BLAS and OpenMP threads busy-wait.
WORKER_ENVIRONMENT = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def map_in_parallel[Task, Result](
    function: Callable[[Task], Result], tasks: Iterable[Task], inline_count: int
) -> Generator[Result, None, None]:
    """Yield `map(function, tasks)` in bounded memory.

    The first `inline_count` tasks run in the calling process, so a small job starts no pool.
    """
    tasks = iter(tasks)
    process_count = 1 if multiprocessing.current_process().daemon else min(loky.cpu_count(), MAX_PROCESSES)
    yield from map(function, islice(tasks, inline_count if process_count > 1 else None))
    pending: deque[Future[Result]] = deque()
    pool = None
    try:
        for task in tasks:
            pool = pool or loky.ProcessPoolExecutor(
                process_count, initializer=_init_worker, initargs=[os.getpid()], env=WORKER_ENVIRONMENT
            )
            pending.append(pool.submit(function, task))
            if len(pending) > 2 * process_count:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        if pool:
            pool.shutdown()


def _init_worker(parent_pid: int) -> None:
    """Ignore SIGINT, which the parent handles, and exit if the parent is killed."""

    def poll_parent() -> None:
        while os.getppid() == parent_pid:
            sleep(1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=poll_parent, daemon=True).start()
