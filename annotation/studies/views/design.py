"""Views that create, edit and preview a study's design."""

from collections.abc import Callable
from typing import Any

from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy

from annotation.cases.models import Corpus
from annotation.studies import designing, planning, rubrics, sampling
from annotation.studies.forms import DesignForm
from annotation.studies.models import DESIGN_FROZEN, Study, StudyState
from annotation.studies.views.rating import build_rating_context
from annotation.translation import translate_message
from modelzoo.errors import InputError

PRESET_TITLES = {
    "paper": gettext_lazy("Fluency, accuracy, adoptability"),
    "discrimination": gettext_lazy("Charge discrimination"),
    "overall": gettext_lazy("One score, 0-100"),
}


def create_design(request: HttpRequest) -> HttpResponse:
    corpora = list(Corpus.objects.filter(runs__finished__isnull=False).distinct())
    corpus_id = request.GET.get("corpus")
    if not (corpus := next((corpus for corpus in corpora if not corpus_id or str(corpus.pk) == corpus_id), None)):
        return render(request, "studies/no_runs.html")
    preset = request.GET.get("preset", "")
    preset = preset if preset in PRESET_TITLES else "paper"
    newest_runs = {run.name: run for run in corpus.runs.filter_finished().order_by("pk")}
    initial = {"rubric": rubrics.read_preset(preset), "runs": list(newest_runs.values()), **designing.PRESETS[preset]}
    form = DesignForm(corpus, request.POST or None, initial=initial)

    def save_new_study(**design: Any) -> Study:
        return designing.create_study(preset=preset, **design)

    context: dict[str, Any] = {"corpora": corpora, "corpus": corpus, "presets": PRESET_TITLES, "preset": preset}
    context["rubric"] = rubrics.parse_rubric(rubrics.read_preset(preset))
    return save_form(form, save_new_study) or render(request, "studies/design.html", {"form": form, **context})


def edit_design(request: HttpRequest, pk: int) -> HttpResponse:
    study = get_object_or_404(Study, pk=pk)
    if study.state != StudyState.DRAFT or not study.corpus:
        messages.error(request, translate_message(DESIGN_FROZEN))
        return redirect(study)
    run_ids = [system.run_id for system in study.systems.all()]
    initial = {"rubric": study.rubric, "runs": list(filter(None, run_ids)), "reference": None in run_ids}
    form = DesignForm(study.corpus, request.POST or None, instance=Study.objects.get(pk=pk), initial=initial)

    @transaction.atomic
    def save_changes(rubric: str, **design: Any) -> Study:
        rubrics.set_rubric(study, rubric)
        designing.update_design(study, **design)
        return study

    context = {"form": form, "study": study, "rubric": rubrics.parse_rubric(study.rubric)}
    return save_form(form, save_changes) or render(request, "studies/design.html", context)


def save_form(form: DesignForm, save: Callable[..., Study]) -> HttpResponse | None:
    """Pass a valid form's data to `save` and redirect to the study. Return None if the form must be rendered."""
    if form.is_valid():
        try:
            return redirect(save(**form.cleaned_data | {"runs": list(form.cleaned_data["runs"])}))
        except InputError as error:
            form.add_error(None, translate_message(error))
    return None


def preview_study(request: HttpRequest, pk: int) -> HttpResponse:
    study = get_object_or_404(Study, pk=pk, imported=False)
    if not (preview := planning.build_preview(study)):
        messages.error(request, translate_message(sampling.NO_ELIGIBLE_CASES))
        return redirect(study)
    return render(
        request, "studies/rating/page.html", {"preview": preview, "study": study, **build_rating_context(study)}
    )
