from django.db.models import Count, Q
from django.http import HttpResponse
from django.utils.translation import gettext_lazy as _
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request

from annotation.cases import importing
from annotation.cases.models import Corpus, Split
from annotation.cases.tasks import start_case_import
from annotation.jobs import uploads
from cvplatform.api.endpoints import reports
from cvplatform.api.endpoints.base import BaseViewSet
from cvplatform.api.endpoints.jobs import ACCEPTED_RESPONSES, UploadSerializer, make_accepted_response
from cvplatform.api.endpoints.scores import ImportScoresSerializer, queue_score_import
from cvplatform.api.fields import ColumnMapField
from cvplatform.reports.base import ReportOptions
from modelzoo.io.document_columns import DOCUMENT_LAYOUT


class CorpusSerializer(serializers.ModelSerializer[Corpus]):
    cases = serializers.SerializerMethodField(help_text="The number of usable cases in each split.")

    class Meta:
        model = Corpus
        fields = ["id", "name", "seed", "synthetic", "created", "cases"]

    def get_cases(self, corpus: Corpus) -> dict[str, int]:
        return corpus.cases.filter_usable().aggregate(
            **{split: Count("pk", filter=Q(split=split)) for split in Split.values}
        )


class ImportCasesSerializer(UploadSerializer):
    name = serializers.CharField(
        max_length=importing.MAX_NAME_LENGTH, help_text="The name of a new or existing corpus."
    )
    split = serializers.ChoiceField(Split.choices, required=False, help_text="One split for all the file's cases.")
    map = ColumnMapField(DOCUMENT_LAYOUT)


class CorpusFilters(filters.FilterSet):
    class Meta:
        model = Corpus
        fields = ["name"]


@extend_schema_view(list=extend_schema(summary=_("List corpora")), retrieve=extend_schema(summary=_("One corpus")))
class CorpusViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, BaseViewSet):
    queryset = Corpus.objects.all()
    serializer_class = CorpusSerializer
    filterset_class = CorpusFilters

    @extend_schema(summary=_("Import cases"), request=ImportCasesSerializer, responses=ACCEPTED_RESPONSES)
    def create(self, request: Request) -> HttpResponse:
        """Whole judgments or pre-extracted cases, in any file that `import_cases` reads."""
        body = self.validate_body(ImportCasesSerializer)
        name = importing.validate_name(body["name"])
        job = start_case_import(uploads.store_files([body["file"]]), name, body.get("split", ""), body.get("map"))
        return make_accepted_response(request, job)

    @extend_schema(
        summary=_("Add external scores to a corpus"), request=ImportScoresSerializer, responses=ACCEPTED_RESPONSES
    )
    @action(detail=True, methods=["post"])
    def metrics(self, request: Request, pk: int) -> HttpResponse:
        """Columns item, system, metric and value. A score of a whole system has no item."""
        corpus = self.get_object()
        return make_accepted_response(request, queue_score_import(self.validate_body(ImportScoresSerializer), corpus))

    @extend_schema(summary=_("The report on a corpus"), parameters=[reports.ReportQuery], responses=reports.RESPONSES)
    @action(detail=True, renderer_classes=reports.RENDERERS, query_class=reports.ReportQuery)
    def report(self, request: Request, pk: int) -> HttpResponse:
        """Its runs' automatic scores, with intervals and paired tests."""
        return reports.make_report_response(request, self.get_object(), ReportOptions(**self.query))
