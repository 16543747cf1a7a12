from collections.abc import Callable
from dataclasses import replace
from functools import partial, wraps
from typing import Any

from django.core.paginator import Paginator
from django.db.models import CharField, Count, Q
from django.db.models.functions import Concat
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_http_methods, require_safe

from annotation.cases.models import Corpus
from annotation.downloads import make_attachment_headers
from annotation.jobs.models import Job
from annotation.runs.models import Output
from annotation.studies.models import Study, StudyState
from cvplatform.reports import attention, contents
from cvplatform.reports.base import Report
from cvplatform.reports.examples import CorpusExamples, ExampleFilterForm, StudyExamples
from cvplatform.reports.formats import FORMATS
from cvplatform.reports.forms import OptionsForm, parse_options
from cvplatform.reports.models import Attention
from cvplatform.reports.service import serve_report
from cvplatform.reports.study import StudyReport
from modelzoo.errors import InputError

PAGE_SIZE = 10


def with_report(view: Callable[..., HttpResponse]) -> Callable[..., HttpResponse]:
    """Pass the report to `view`, which must not write to the database. An unknown system or criterion gives a 404."""

    @require_safe
    @wraps(view)
    def call_view(request: HttpRequest, subject: str, pk: int, **arguments: Any) -> HttpResponse:
        owner = get_object_or_404(Study, pk=pk) if subject == "study" else get_object_or_404(Corpus, pk=pk)
        options = parse_options(request.GET)
        if subject == "corpus" and options.systems and options.against not in options.systems:
            options = replace(options, against="")
        try:
            result = serve_report(owner, partial(view, request, **arguments), options)
        except InputError as error:
            raise Http404(str(error)) from None
        return redirect(result.get_absolute_url() + "?follow") if isinstance(result, Job) else result

    return call_view


@require_safe
def list_reports(request: HttpRequest) -> HttpResponse:
    system_count = Count(
        Concat("runs__configuration", "runs__predicted_charges", output_field=CharField()),
        filter=Q(runs__finished__isnull=False),
        distinct=True,
    )
    corpora = Corpus.objects.annotate(systems=system_count).filter(systems__gt=0).order_by("name")
    studies = Study.objects.exclude(state=StudyState.DRAFT).select_related("corpus").order_by("-pk")
    return render(request, "reports/index.html", {"corpora": corpora, "studies": studies})


@with_report
def show_section(request: HttpRequest, report: Report, section: str = "summary") -> HttpResponse:
    if not (spec := contents.get_section_specs(report).get(section)):
        raise Http404
    context = _get_base_context(report, section)
    if not context["empty_reason"]:
        context["document"] = contents.build_document(report, [section])
        context["form"] = OptionsForm(report.options, report.get_system_names(), spec.options)
    return render(request, "reports/report.html", context)


@with_report
def list_cases(request: HttpRequest, report: Report) -> HttpResponse:
    context, filters = _get_base_context(report, "cases"), ExampleFilterForm(request.GET)
    if context["empty_reason"]:
        return render(request, "reports/report.html", context)
    if not filters.is_valid():
        raise Http404
    listing = (StudyExamples if isinstance(report, StudyReport) else CorpusExamples)(report, filters.cleaned_data)  # type: ignore[arg-type]
    page = Paginator(listing.get_keys(), PAGE_SIZE).get_page(request.GET.get("page"))
    context |= {"listing": listing, "page": page, "examples": list(listing.iter_examples(list(page)))}
    return render(request, "reports/cases.html", context | {"filters": filters.cleaned_data})


@with_report
def download_report(request: HttpRequest, report: Report, format: str) -> HttpResponse:
    if not (output_format := FORMATS.get(format)):
        raise Http404
    headers = make_attachment_headers(f"{report.name}-report", output_format.extension)
    return HttpResponse(output_format.write(report), output_format.media_type, headers=headers)


@require_http_methods(["GET", "HEAD", "POST"])
def show_attention_map(request: HttpRequest, run: int, case: int) -> HttpResponse:
    output = get_object_or_404(
        Output.objects.select_related("run", "case"), run=run, case=case, run__finished__isnull=False
    )
    if not attention.has_attention(output.run):
        raise Http404
    stored = Attention.objects.filter(run=run, case=case).first()
    if request.method == "POST":
        return redirect(
            request.path
            if stored
            else attention.start_attention_job(output.run, output.case).get_absolute_url() + "?follow"
        )
    context = {"output": output, "attention": stored, "chart": stored and attention.build_heat_map(stored)}
    return render(request, "reports/attention.html", context)


def _get_base_context(report: Report, section: str) -> dict[str, Any]:
    """Return the context that `frame.html` needs."""
    return {
        "report": report,
        "empty_reason": report.get_empty_reason(),
        "notice": contents.format_notice(report),
        "sections": contents.get_section_specs(report),
        "section": section,
        "query": report.options.to_query_string(),
    }
