from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import TooManyFilesSent
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.defaults import bad_request

from annotation.cases.models import Corpus
from annotation.jobs.models import ACTIVE_STATES, Job, QueueName, Worker
from annotation.jobs.queueing import mark_stale_jobs
from annotation.polling import render_live
from annotation.runs.models import Run
from annotation.studies.models import Study, StudyState
from cvplatform.upload_limits import describe_file_limit

MAX_ITEMS_PER_CARD = 4
MAX_RECENT_JOBS = 10


def show_home(request: HttpRequest) -> HttpResponse:
    """Show the latest corpora, runs, studies, reports and jobs."""
    mark_stale_jobs()
    studies, finished_runs = Study.objects.order_by("-pk"), Run.objects.filter_finished()
    context = {
        "corpora": Corpus.objects.order_by("-pk")[:MAX_ITEMS_PER_CARD],
        "runs": finished_runs.order_by("-finished")[:MAX_ITEMS_PER_CARD],
        "studies": studies[:MAX_ITEMS_PER_CARD],
        "rated": studies.exclude(state=StudyState.DRAFT)[:MAX_ITEMS_PER_CARD],
        "scored": Corpus.objects.filter(pk__in=finished_runs.values("corpus")).order_by("-pk")[:MAX_ITEMS_PER_CARD],
        "jobs": Job.objects.defer("log_entries", "curve")[:MAX_RECENT_JOBS],
        "active": Job.objects.filter(state__in=ACTIVE_STATES).exists(),
    }
    return render_live(request, "home.html", context)


def show_bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    """The 400 handler. Django rejects an upload of too many files in the CSRF middleware, before its view."""
    if isinstance(exception, TooManyFilesSent):
        return render(request, "too_many_files.html", {"error": describe_file_limit()}, status=400)
    return bad_request(request, exception)


@login_not_required
def check_health(request: HttpRequest) -> JsonResponse:
    """Return 200 if the database responds, even with no live workers: rating does not need them."""
    try:
        worker_counts = {queue: Worker.objects.filter_alive().filter(queue=queue).count() for queue in QueueName.values}
    except DatabaseError:
        return JsonResponse({"database": False}, status=503)
    return JsonResponse({"database": True, "workers": worker_counts})
