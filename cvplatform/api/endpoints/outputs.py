from django.db.models import Prefetch, QuerySet
from django.http import HttpResponse
from django.utils.translation import gettext_lazy as _
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import mixins, serializers
from rest_framework.request import Request

from annotation.cases.models import Case
from annotation.runs.models import Output, Run
from annotation.runs.tasks import validate_and_start_output_import
from cvplatform.api.access import CaseKeyField, is_restricted
from cvplatform.api.endpoints.base import BaseViewSet
from cvplatform.api.endpoints.jobs import ACCEPTED_RESPONSES, UploadSerializer, make_accepted_response
from cvplatform.api.fields import ColumnMapField, IdFilter, make_corpus_field
from modelzoo.io.outputs import OUTPUT_LAYOUT


class OutputSerializer(serializers.ModelSerializer[Output]):
    """`text` has people as <name>. `masked` is what metrics read."""

    system = serializers.CharField(source="run.name")
    key = CaseKeyField(source="case.key")
    removed = serializers.ListField(
        child=serializers.CharField(), help_text="The kinds of text that the cleanup removed."
    )
    original = serializers.SerializerMethodField(
        help_text="The raw text before the cleanup. Null if nothing was removed, and for a restricted token."
    )

    class Meta:
        model = Output
        fields = ["id", "run", "system", "case", "key", "text", "masked", "predicted_charge", "removed", "original"]

    def get_original(self, output: Output) -> str | None:
        return None if is_restricted(self.context["request"]) else output.original or None


class ImportOutputsSerializer(UploadSerializer):
    corpus = make_corpus_field()
    system = serializers.CharField(max_length=100, help_text="Its display name in tables and studies.")
    map = ColumnMapField(OUTPUT_LAYOUT)


class OutputFilters(filters.FilterSet):
    run = IdFilter()
    corpus = IdFilter(method="filter_by_corpus")
    system = filters.CharFilter(method="filter_by_system", help_text="The name of its run.")
    case = IdFilter()
    key = filters.CharFilter(method="filter_by_key", help_text="The key of its case.")

    # These use subqueries: with a join, the database reads and sorts every output to return one page.
    def filter_by_corpus(self, outputs: QuerySet[Output], name: str, corpus: int) -> QuerySet[Output]:
        return outputs.filter(run__in=Run.objects.filter(corpus=corpus))

    def filter_by_system(self, outputs: QuerySet[Output], name: str, system: str) -> QuerySet[Output]:
        return outputs.filter(run__in=Run.objects.filter_by_name(system))

    def filter_by_key(self, outputs: QuerySet[Output], name: str, key: str) -> QuerySet[Output]:
        return outputs.filter(case__in=Case.objects.with_key(key))


@extend_schema_view(list=extend_schema(summary=_("List outputs")), retrieve=extend_schema(summary=_("One output")))
class OutputViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, BaseViewSet):
    queryset = Output.objects.filter(run__in=Run.objects.filter_finished()).prefetch_related(
        Prefetch("run", Run.objects.defer("scores")), Prefetch("case", Case.objects.only("key"))
    )
    serializer_class = OutputSerializer
    filterset_class = OutputFilters

    @extend_schema(
        summary=_("Upload an external system's outputs"), request=ImportOutputsSerializer, responses=ACCEPTED_RESPONSES
    )
    def create(self, request: Request) -> HttpResponse:
        """Columns id and text, with a row for each test case or for some. They become a finished, scored run."""
        body = self.validate_body(ImportOutputsSerializer)
        return make_accepted_response(request, validate_and_start_output_import(overrides=body.pop("map", {}), **body))
