from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.views.decorators.http import require_POST
from django_htmx.http import HttpResponseClientRedirect

from annotation.jobs import queueing
from annotation.jobs.models import Job, Worker
from annotation.jobs.registry import get_job_kind
from annotation.polling import is_poll, render_live


def redirect_to_job(job: Job) -> HttpResponse:
    """Redirect to the page of `job`, which redirects to the result when the job is done."""
    return redirect(f"{job.get_absolute_url()}?follow")


def list_jobs(request: HttpRequest) -> HttpResponse:
    queueing.mark_stale_jobs()
    page = Paginator(Job.objects.defer("log_entries", "curve"), 50).get_page(request.GET.get("page"))
    context = {"page": page, "workers": Worker.objects.filter_alive(), "active": any(job.active for job in page)}
    return render_live(request, "jobs/list.html", context)


def show_job(request: HttpRequest, pk: int) -> HttpResponse:
    """Render a job's page. With `?follow`, redirect to the job's result once there is one."""
    queueing.mark_stale_jobs()
    job = get_object_or_404(Job, pk=pk)
    if "follow" in request.GET and job.result_url:
        return HttpResponseClientRedirect(job.result_url) if is_poll(request) else redirect(job.result_url)
    recovery_links = get_job_kind(job.kind).get_recovery_links(job, request)
    return render_live(request, "jobs/job.html", {"job": job, "recovery_links": recovery_links})


@require_POST
def cancel_job(request: HttpRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(Job, pk=pk)
    queueing.cancel_job(job)
    return redirect(job)


@require_POST
def retry_job(request: HttpRequest, pk: int) -> HttpResponse:
    job = get_object_or_404(Job, pk=pk)
    queueing.retry_job(job)
    return redirect(job)
