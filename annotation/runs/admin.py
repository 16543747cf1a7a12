"""The admin pages that start, monitor, rename and delete runs, and download their models."""

from typing import Any

from django.contrib import admin, messages
from django.db.models import ProtectedError, QuerySet
from django.db.models.deletion import Collector
from django.http import FileResponse, Http404, HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.utils.decorators import method_decorator
from django.utils.http import urlencode
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotation.cases.models import Corpus
from annotation.jobs.models import ACTIVE_STATES, Job
from annotation.jobs.queueing import mark_stale_jobs
from annotation.polling import render_live
from annotation.runs import lifecycle, notes
from annotation.runs.configurations import rename_configuration
from annotation.runs.forms import DecodeForm, NameForm, ReproduceForm, RunForm, SettingsForm, build_form_query
from annotation.runs.learning_curves import build_learning_curve
from annotation.runs.model_files import open_model
from annotation.runs.models import Run
from annotation.translation import translate_message
from modelzoo.errors import InputError
from modelzoo.systems.registry import SYSTEMS

SAMPLE_OUTPUT_COUNT = 5


@admin.register(Run)
class RunAdmin(admin.ModelAdmin[Run]):
    list_filter = ["corpus"]
    list_select_related = ["configuration", "corpus", "job"]
    list_per_page = 50
    ordering = ["-pk"]
    actions = None

    def has_view_permission(self, request: HttpRequest, obj: Run | None = None) -> bool:
        return request.user.is_staff

    def get_queryset(self, request: HttpRequest) -> QuerySet[Run]:
        return super().get_queryset(request).defer("job__log_entries", "job__curve")

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view
        return [
            path("reproduce/", view(self.reproduce_view), name="runs_run_reproduce"),
            path("<int:pk>/decode/", view(self.decode_view), name="runs_run_decode"),
            path("<int:pk>/rename/", view(self.rename_view), name="runs_run_rename"),
            path("<int:pk>/model/", view(self.download_model_view), name="runs_run_model"),
            *super().get_urls(),
        ]

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        mark_stale_jobs()
        active = Job.objects.filter(run__isnull=False, state__in=ACTIVE_STATES).exists()
        response = super().changelist_view(request, {"active": active, "corpora": Corpus.objects.all()})
        if not isinstance(response, TemplateResponse) or "cl" not in (context := response.context_data or {}):
            return response  # an invalid filter
        return render_live(request, "admin/runs/run/change_list.html", context)

    def add_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        initial = {"system": "label_s2s", "preset": ""} | (request.POST or request.GET).dict()
        spec = SYSTEMS.get(initial["system"], SYSTEMS["label_s2s"])
        form = RunForm(request.POST or None, initial=initial)
        preset = initial["preset"] if initial["preset"] in spec.presets else spec.default_preset
        form.initial["preset"] = preset
        settings = SettingsForm(spec, preset, request.POST or None, initial_values=request.GET.dict())
        if form.is_valid() and settings.is_valid():
            try:
                return redirect(lifecycle.start_run(**form.cleaned_data, changes=settings.get_changes()))
            except InputError as error:
                form.add_error(None, translate_message(error))
        context = {"form": form, "settings": settings, "corpora": Corpus.objects.exists()}
        return render(request, "admin/runs/run/add.html", context)

    def reproduce_view(self, request: HttpRequest) -> HttpResponse:
        form = ReproduceForm(request.POST or None, initial=request.GET.dict())
        if form.is_valid():
            data = form.cleaned_data
            try:
                lifecycle.reproduce_paper(data["corpus"], data["preset"], range(1, data["seeds"] + 1))
                return redirect("admin:runs_run_changelist")
            except InputError as error:
                form.add_error(None, translate_message(error))
        context = {"form": form, "specs": [spec for spec in SYSTEMS.values() if spec.in_paper]}
        return render(request, "admin/runs/run/reproduce.html", context | {"corpora": Corpus.objects.exists()})

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        mark_stale_jobs()
        run = self.get_run_or_404(request, object_id)
        job = run.job
        context = {
            "run": run,
            "job": job,
            "warnings": notes.list_warnings(run.diagnostics),
            "remarks": notes.list_remarks(run.diagnostics),
            "curve": job and build_learning_curve(job.curve),
            "outputs": run.outputs.select_related("case").order_by("pk")[:SAMPLE_OUTPUT_COUNT] if run.finished else [],
            "decode_form": DecodeForm(initial={"corpus": run.corpus}),
            "name_form": NameForm(initial={"name": run.configuration.name}),
            "rerun_query": "" if run.imported or run.trained else urlencode(build_form_query(run)),
        }
        return render_live(request, "admin/runs/run/run.html", context)

    def delete_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        run = self.get_run_or_404(request, object_id)
        in_use = _is_in_use(run)
        if request.method == "POST" and not in_use:
            lifecycle.delete_run(run)
            messages.success(request, _("The run is deleted."))
            return redirect("admin:runs_run_changelist")
        return render(request, "admin/runs/run/delete.html", {"run": run, "in_use": in_use})

    @method_decorator(require_POST)
    def decode_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        run = get_object_or_404(Run, pk=pk)
        form = DecodeForm(request.POST)
        try:
            if form.is_valid():
                run = lifecycle.start_decoding(run, **form.cleaned_data)
        except InputError as error:
            messages.error(request, translate_message(error))
        return redirect(run)

    @method_decorator(require_POST)
    def rename_view(self, request: HttpRequest, pk: int) -> HttpResponse:
        run = get_object_or_404(Run, pk=pk)
        try:
            rename_configuration(run.configuration, request.POST.get("name", ""))
        except InputError as error:
            messages.error(request, translate_message(error))
        return redirect(run)

    def download_model_view(self, request: HttpRequest, pk: int) -> HttpResponseBase:
        run = get_object_or_404(Run.objects.filter_finished().exclude(model=""), pk=pk)
        try:
            return FileResponse(open_model(run), as_attachment=True, filename=f"{run.system}-{run.pk}.safetensors")
        except InputError as error:
            messages.error(request, translate_message(error))
            return redirect(run)

    def get_run_or_404(self, request: HttpRequest, object_id: str) -> Run:
        if not (run := self.get_object(request, object_id)):
            raise Http404
        return run


def _is_in_use(run: Run) -> bool:
    """Return whether a study or another run depends on `run`."""
    try:
        Collector(using="default").collect([run])
    except ProtectedError:
        return True
    return False
