"""POST views that open, extend, pause, close and delete a study. Large samples are stored by a background job."""

from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotation.jobs.queueing import submit_job_once
from annotation.jobs.views import redirect_to_job
from annotation.studies import designing
from annotation.studies.forms import AddCasesForm
from annotation.studies.models import Study, StudyState
from annotation.studies.tasks import CASES_ADDED
from annotation.studies.views.decorators import study_action
from annotation.translation import translate_message
from modelzoo.errors import InputError

MAX_INLINE_OUTPUTS = 10_000  # storing this many takes about a second
STATE_TRANSITIONS = {"pause": designing.pause_study, "close": designing.close_study}


@study_action("studies:study")
def open_study(request: HttpRequest, study: Study) -> HttpResponse | None:
    if study.state == StudyState.DRAFT and _needs_job(study, study.size):
        return redirect_to_job(submit_job_once("open_study", study.name, study=study.pk))
    designing.open_study(study)
    return None


@study_action("studies:study")
def add_cases(request: HttpRequest, study: Study) -> HttpResponse | None:
    form = AddCasesForm(request.POST)
    if not form.is_valid():
        raise InputError(form.errors["size"][0])
    if _needs_job(study, count := form.cleaned_data["size"]):
        return redirect_to_job(submit_job_once("add_cases", study.name, study=study.pk, size=study.size + count))
    messages.success(request, translate_message(CASES_ADDED.format(count=designing.add_cases(study, count))))
    return None


@study_action("studies:study")
def change_state(request: HttpRequest, study: Study, change: str) -> None:
    if change not in STATE_TRANSITIONS:
        raise Http404
    STATE_TRANSITIONS[change](study)


@study_action("studies:study")
def delete_study(request: HttpRequest, study: Study) -> HttpResponse:
    designing.delete_study(study)
    return redirect("studies:list")


def _needs_job(study: Study, size: int) -> bool:
    return size * (len(study.charges) or 1) * study.systems.count() > MAX_INLINE_OUTPUTS
