"""Views of one case."""

from collections.abc import Iterator

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from annotation.cases.corrections import correct_case, set_excluded
from annotation.cases.forms import CorrectionForm
from annotation.cases.models import Case
from annotation.translation import translate_message
from modelzoo.errors import InputError


def show_case(request: HttpRequest, pk: int) -> HttpResponse:
    case = get_object_or_404(Case, pk=pk)
    versions = list(case.corpus.cases.filter(key=case.key).values_list("pk", flat=True))
    siblings = case.judgment.cases.filter_current().exclude(key=case.key).order_by("pk") if case.judgment else None
    context = {
        "versions": versions,
        "siblings": siblings,
        "newest": max(versions),
    }
    return render(request, "cases/case.html", {"case": case, **context})


@never_cache
def edit_case(request: HttpRequest, pk: int) -> HttpResponse:
    """Show the raw judgment next to the correction form."""
    case = get_object_or_404(Case, pk=pk)
    initial = {
        "defendant": case.defendant,
        "charge": case.charge,
        "fact": case.raw_fact,
        "rationale": case.raw_rationale,
    }
    form = CorrectionForm(request.POST or None, initial=initial)
    if form.is_valid():
        if not form.has_changed():
            return redirect(case)
        try:
            corrected = correct_case(case, **form.cleaned_data)
        except InputError as error:
            form.add_error(None, translate_message(error))
        else:
            messages.success(request, _("Corrected. Finished runs and existing studies keep the earlier version."))
            return redirect(corrected)
    return render(request, "cases/raw.html", {"case": case, "form": form, "segments": list(_segment_judgment(case))})


@require_POST
def exclude_case(request: HttpRequest, pk: int) -> HttpResponse:
    case = get_object_or_404(Case, pk=pk)
    set_excluded(case, request.POST.get("excluded") == "yes")
    return redirect(case)


def _segment_judgment(case: Case) -> Iterator[tuple[str, str]]:
    """Yield the judgment in consecutive segments, each with its kind: "fact", "rationale" or ""."""
    if not case.judgment:
        return
    text, position = case.judgment.text, 0
    spans = [(span, "fact") for span in case.fact_spans]
    spans += [(span, "rationale") for span in case.rationale_spans]
    for (start, end), kind in sorted(spans):
        yield text[position:start], ""
        yield text[max(start, position) : end], kind
        position = max(position, end)
    yield text[position:], ""
