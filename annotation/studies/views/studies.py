"""The list of studies, and a study's overview page."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.utils import timezone

from annotation.polling import is_poll, render_live
from annotation.studies import designing, planning, progress
from annotation.studies.forms import AddCasesForm
from annotation.studies.models import Candidate, Study


def list_studies(request: HttpRequest) -> HttpResponse:
    studies = Study.objects.select_related("corpus").prefetch_related("systems").order_by("-pk")
    page = Paginator(studies, 20).get_page(request.GET.get("page"))
    rows = [(study, progress.measure_progress(study)) for study in page]
    return render(request, "studies/list.html", {"page": page, "rows": rows})


def show_study(request: HttpRequest, pk: int) -> HttpResponse:
    study = get_object_or_404(Study, pk=pk)
    context = {"study": study, "progress": progress.measure_progress(study)}
    if is_poll(request):
        return render_live(request, "studies/study.html", context)
    context |= {
        "plan": None if study.imported else planning.plan_study(study),
        "check_count": Candidate.objects.filter(item__study=study, is_hidden_check=True).count()
        if study.check_percent
        else 0,
        "excluded_count": study.raters.filter(excluded=True).count(),
        "available_rater_count": study.raters.filter(excluded=False, expires__gt=timezone.now()).count(),
        "systems": study.systems.select_related("run"),
        "deletable": designing.can_delete_study(study),
        "add_cases_form": AddCasesForm(),
    }
    return render_live(request, "studies/study.html", context)
