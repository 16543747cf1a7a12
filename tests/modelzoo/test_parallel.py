import os
from itertools import count, islice

import loky
import pytest

from modelzoo.parallel import MAX_PROCESSES, map_in_parallel


@pytest.mark.skipif(loky.cpu_count() < 2, reason="needs two cores")
def test_results_are_ordered_and_tasks_are_consumed_lazily():
    tasks = count()
    results = map_in_parallel(lambda task: (task, os.getpid()), tasks, inline_count=3)
    numbers, pids = zip(*islice(results, 20), strict=True)
    results.close()
    assert numbers == tuple(range(20))
    assert [pid == os.getpid() for pid in pids] == [True] * 3 + [False] * 17
    assert next(tasks) <= 21 + 2 * MAX_PROCESSES


@pytest.mark.skipif(loky.cpu_count() < 2, reason="needs two cores")
def test_workers_use_one_blas_thread():
    assert list(map_in_parallel(os.getenv, ["OPENBLAS_NUM_THREADS"], inline_count=0)) == ["1"]
