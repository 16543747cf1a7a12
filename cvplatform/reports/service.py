"""Reading a report through the cache, for pages, endpoints, commands and jobs.

Each function creates the report and passes it to a callback inside one read snapshot, so the report's fingerprint
describes exactly the data that it reads. The callback must not write to the database.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, cast

from django.utils import timezone

from annotation.cases.models import Corpus
from annotation.jobs.models import Job
from annotation.jobs.queueing import submit_job_once
from annotation.runs.scoring import load_run_counts
from annotation.studies.models import Study
from annotation.transactions import read_snapshot
from cvplatform.reports import large_studies
from cvplatform.reports.base import Report, ReportOptions
from cvplatform.reports.cache import ResultCache
from cvplatform.reports.corpus import CorpusReport, OutdatedCountsError
from cvplatform.reports.study import StudyReport
from modelzoo.monitor import SILENT, Monitor


def render_report[T](
    owner: Corpus | Study,
    render: Callable[[Report], T],
    options: ReportOptions | None = None,
    monitor: Monitor = SILENT,
) -> T:
    """Return `render(report)` for the current data, however long that takes."""

    def render_current(report: Report) -> T:
        report.cache.is_read_only = isinstance(report, StudyReport) and large_studies.needs_worker(report)
        return render(report)

    result, cache = _run_in_snapshot(owner, render_current, options, monitor)
    cache.try_save()
    return result


def serve_report[T](
    owner: Corpus | Study, render: Callable[[Report], T], options: ReportOptions | None = None
) -> T | Job:
    """Return `render(report)` within the time of a request.

    If a large study has changed, queue a job and render its last complete results. If it has none, return the job.
    """

    def render_available(report: Report) -> T | None:
        if isinstance(report, StudyReport) and large_studies.needs_worker(report):
            report.cache.is_read_only = True
            if not large_studies.use_last_complete_results(report):
                return None
        return render(report)

    result, cache = _run_in_snapshot(owner, render_available, options, SILENT)
    if cache.is_read_only:
        job = submit_job_once("report", owner.name, study=owner.pk)
        return job if result is None else result
    cache.try_save()
    return cast(T, result)


def store_complete_report(study: Study, monitor: Monitor = SILENT) -> None:
    """Compute and cache all results. If the data change meanwhile, the next request queues another job."""
    compute = partial(large_studies.compute_all_results, as_of=timezone.now())
    _result, cache = _run_in_snapshot(study, compute, None, monitor)
    cache.save()


def _run_in_snapshot[T](
    owner: Corpus | Study, callback: Callable[[Any], T], options: ReportOptions | None, monitor: Monitor
) -> tuple[T, ResultCache]:
    def run_callback() -> tuple[T, ResultCache]:
        cache = ResultCache(owner)
        with read_snapshot():
            if isinstance(owner, Study):
                return callback(StudyReport(owner, options, monitor, cache)), cache
            return callback(CorpusReport(owner, options, monitor, cache)), cache

    try:
        return run_callback()
    except OutdatedCountsError as error:
        for run in error.runs:
            load_run_counts(run)  # recomputes and stores them, which a snapshot does not allow
        return run_callback()
