from typing import Any

from django.http import HttpResponseBase
from django.utils.translation import gettext_lazy as _
from django_filters import rest_framework as filters
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request

from annotation.jobs import uploads
from annotation.studies.designing import PRESETS
from annotation.studies.exporting.files import export_metrics, export_ratings, serialize_ratings
from annotation.studies.exporting.records import EXPORT_FIELDS, RatingRecords
from annotation.studies.importing.service import validate_study_name
from annotation.studies.models import Criterion, Study, StudySystem
from annotation.studies.tasks import start_rating_import
from cvplatform.api.access import is_restricted, require_full_access
from cvplatform.api.endpoints import reports
from cvplatform.api.endpoints.base import TABLE_RENDERERS, BaseViewSet
from cvplatform.api.endpoints.jobs import ACCEPTED_RESPONSES, UploadSerializer, make_accepted_response
from cvplatform.api.endpoints.ratings import RatingPagination, RatingSerializer, RatingsQuery
from cvplatform.api.endpoints.scores import ImportScoresSerializer, queue_score_import
from cvplatform.api.fields import ColumnMapField, IdFilter, StrictBooleanFilter
from cvplatform.reports.base import ReportOptions
from modelzoo.io.rating_columns import RATINGS_LAYOUT

FILE_RESPONSES = {(200, renderer.media_type): OpenApiTypes.BINARY for renderer in TABLE_RENDERERS}


class CriterionSerializer(serializers.ModelSerializer[Criterion]):
    titles = serializers.DictField(child=serializers.CharField(), help_text="By language.")

    class Meta:
        model = Criterion
        fields = ["name", "titles", "scale", "low", "high", "scale_inferred"]


class StudySystemSerializer(serializers.ModelSerializer[StudySystem]):
    name = serializers.CharField()

    class Meta:
        model = StudySystem
        fields = ["name", "run", "reference"]


class StudySerializer(serializers.ModelSerializer[Study]):
    criteria = CriterionSerializer(many=True)
    systems = StudySystemSerializer(many=True)

    class Meta:
        model = Study
        fields = [
            *("id", "name", "corpus", "state", "imported", "simulated", "preset", "size", "quota", "seed"),
            *("criteria", "systems", "created", "opened", "closed"),
        ]


class ImportRatingsSerializer(UploadSerializer):
    name = serializers.CharField(max_length=100, help_text="The new study's name.")
    metrics = serializers.FileField(required=False, help_text="Scores of the same outputs.")
    rubric = serializers.ChoiceField(list(PRESETS), required=False, help_text="Without one, scales are inferred.")
    columns = serializers.CharField(
        required=False, max_length=5000, help_text="The rating columns of a wide table, separated by commas."
    )
    scale = serializers.CharField(
        required=False, max_length=5000, help_text="LOW-HIGH or CRITERION=LOW-HIGH, separated by commas."
    )
    missing = serializers.CharField(
        required=False, max_length=500, help_text="Values that mean no answer, such as -99, separated by commas."
    )
    map = ColumnMapField(RATINGS_LAYOUT)


class StudyFilters(filters.FilterSet):
    corpus = IdFilter()
    imported = StrictBooleanFilter()
    simulated = StrictBooleanFilter()

    class Meta:
        model = Study
        fields = ["name", "corpus", "state", "imported", "simulated"]


@extend_schema_view(list=extend_schema(summary=_("List studies")), retrieve=extend_schema(summary=_("One study")))
class StudyViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, BaseViewSet):
    queryset = Study.objects.prefetch_related("criteria", "systems")
    serializer_class = StudySerializer
    filterset_class = StudyFilters

    @extend_schema(summary=_("Import ratings"), request=ImportRatingsSerializer, responses=ACCEPTED_RESPONSES)
    def create(self, request: Request) -> HttpResponseBase:
        """Creates a study from a file with the columns item, system, rater, criterion and value."""
        body = self.validate_body(ImportRatingsSerializer)
        validate_study_name(body["name"])  # before any file is stored
        files = uploads.store_files([body.pop(field) for field in ("file", "metrics") if field in body])
        return make_accepted_response(request, start_rating_import(files, overrides=body.pop("map", None), **body))

    @extend_schema(
        summary=_("A study's ratings"),
        parameters=[RatingsQuery],
        filters=False,
        responses={(200, "application/json"): RatingSerializer(many=True), **FILE_RESPONSES},
    )
    @action(
        detail=True,
        renderer_classes=[JSONRenderer, *TABLE_RENDERERS],
        query_class=RatingsQuery,
        pagination_class=RatingPagination,
    )
    def ratings(self, request: Request, pk: int) -> HttpResponseBase:
        """The ratings that count in the report. JSON comes in pages; csv, jsonl and xlsx stream all of them."""
        if self.query["names"]:
            require_full_access(request, "read raters' names")
        records = RatingRecords(self.get_object(), restricted=is_restricted(request), **self.query)
        if (format := request.accepted_renderer.format) != "json":
            return self.stream_download(export_ratings(records, format), f"{records.study.name}-ratings")
        page: Any = self.paginate_queryset(records.get_queryset().values_list(*EXPORT_FIELDS, named=True))
        return self.get_paginated_response(serialize_ratings(records, page))

    @extend_schema(summary=_("A study's external scores"), responses=FILE_RESPONSES)
    @action(detail=True, renderer_classes=TABLE_RENDERERS)
    def metrics(self, request: Request, pk: int) -> HttpResponseBase:
        """The study's external scores and its corpus's scores for its runs: item, system, metric, value."""
        study = self.get_object()
        blocks = export_metrics(study, request.accepted_renderer.format, restricted=is_restricted(request))
        return self.stream_download(blocks, f"{study.name}-metrics")

    @extend_schema(
        summary=_("Add external scores to a study"), request=ImportScoresSerializer, responses=ACCEPTED_RESPONSES
    )
    @metrics.mapping.post
    def add_metrics(self, request: Request, pk: int) -> HttpResponseBase:
        """Columns item, system, metric and value. A score of a whole system has no item."""
        study = self.get_object()
        return make_accepted_response(request, queue_score_import(self.validate_body(ImportScoresSerializer), study))

    @extend_schema(
        summary=_("The report on a study"),
        parameters=[reports.ReportQuery],
        responses={**reports.RESPONSES, **ACCEPTED_RESPONSES},
    )
    @action(detail=True, renderer_classes=reports.RENDERERS, query_class=reports.ReportQuery)
    def report(self, request: Request, pk: int) -> HttpResponseBase:
        """Means, agreement, comparisons and correlations. An undefined figure is null, with a `reason`.

        A large study's report is computed by a job, which the first response returns. `about.as_of` marks stale data.
        """
        return reports.make_report_response(request, self.get_object(), ReportOptions(**self.query))
