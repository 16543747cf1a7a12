from threadpoolctl import threadpool_limits

from modelzoo.stats.resampling import THREAD_POOLS, bootstrap_statistic


def test_bootstrap_uses_one_blas_thread_and_restores_the_limit():
    def get_thread_counts():
        return {pool["num_threads"] for pool in THREAD_POOLS.select(user_api="blas").info()}

    observed = []
    with threadpool_limits(2, "blas"):
        before = get_thread_counts()
        bootstrap_statistic(lambda weights: observed.extend(get_thread_counts()) or weights, case_count=5)
        assert get_thread_counts() == before
    assert max(observed, default=1) == 1  # some platforms' BLAS has no threads to limit
