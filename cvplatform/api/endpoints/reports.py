"""Parameters, renderers and responses shared by the corpus and study report endpoints."""

from functools import partial
from typing import Any

from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers
from rest_framework.request import Request

from annotation.cases.models import Corpus
from annotation.downloads import make_attachment_headers
from annotation.jobs.models import Job
from annotation.studies.models import Study
from cvplatform.api.access import is_restricted
from cvplatform.api.endpoints.jobs import make_accepted_response
from cvplatform.api.negotiation import make_renderer
from cvplatform.reports.base import Report, ReportOptions
from cvplatform.reports.formats import FORMATS
from cvplatform.reports.service import serve_report
from cvplatform.reports.study import StudyReport
from modelzoo.metrics.base import UNITS
from modelzoo.stats.coefficients import METHODS

_MEDIA_TYPES = {name: FORMATS[name].media_type.partition(";")[0] for name in ["json", *FORMATS]}
_LISTS_OF_RECORDS = {"type": "object", "additionalProperties": {"type": "array", "items": {"type": "object"}}}

RENDERERS = [make_renderer(name, media_type) for name, media_type in _MEDIA_TYPES.items()]
RESPONSES = {
    (200, media_type): _LISTS_OF_RECORDS if name == "json" else OpenApiTypes.BINARY
    for name, media_type in _MEDIA_TYPES.items()
}


class ReportQuery(serializers.Serializer[Any]):
    """Options for the tables of a document. The JSON format always includes every figure."""

    against = serializers.CharField(required=False, help_text="The system that significance marks refer to.")
    tokens = serializers.ChoiceField(UNITS, default=ReportOptions.tokens)
    method = serializers.ChoiceField(list(METHODS), default=ReportOptions.method, help_text="The correlation method.")


def make_report_response(request: Request, owner: Corpus | Study, options: ReportOptions) -> HttpResponse:
    """Return the report, or the job that computes it if a large study has no results yet."""
    result = serve_report(owner, partial(_build_response, request), options)
    return make_accepted_response(request, result) if isinstance(result, Job) else result


def _build_response(request: Request, report: Report) -> HttpResponse:
    if is_restricted(request) and isinstance(report, StudyReport) and report.study.imported:
        report.score_by_charge = lambda criterion: []  # type: ignore[method-assign]  # imported charges are free text
    report_format = FORMATS[request.accepted_renderer.format]
    headers = (
        {}
        if report_format.extension in ("json", "txt")
        else make_attachment_headers(f"{report.name}-report", report_format.extension)
    )
    return HttpResponse(report_format.write(report), report_format.media_type, headers=headers)
