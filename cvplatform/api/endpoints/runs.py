from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema, extend_schema_field, extend_schema_view
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.parsers import JSONParser
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.reverse import reverse

from annotation.cases.importing import MAX_NAME_LENGTH
from annotation.jobs import queueing
from annotation.runs.lifecycle import start_decoding, start_run
from annotation.runs.models import Run, RunQuerySet
from annotation.runs.notes import list_notes
from cvplatform.api.endpoints.base import BaseViewSet
from cvplatform.api.endpoints.jobs import JobSerializer, cancel_active_job
from cvplatform.api.fields import IdFilter, StrictBooleanFilter, make_corpus_field
from modelzoo.systems.registry import PRESETS, SYSTEMS


class ScoreSerializer(serializers.Serializer[Any]):
    metric = serializers.CharField()
    title = serializers.CharField()
    tokens = serializers.CharField()
    value = serializers.FloatField(allow_null=True)
    signature = serializers.CharField()
    n = serializers.IntegerField()


class RunSerializer(serializers.ModelSerializer[Run]):
    system = serializers.CharField()
    name = serializers.CharField()
    imported = serializers.BooleanField()
    single_only = serializers.BooleanField()
    settings = serializers.DictField()
    versions = serializers.DictField(child=serializers.CharField())
    scores = ScoreSerializer(many=True)
    diagnostics = serializers.DictField(
        child=serializers.IntegerField(), help_text="Nonzero counts, such as `empty`, `missing` and `removed_markdown`."
    )
    notes = serializers.SerializerMethodField(help_text="The diagnostics as sentences, warnings first.")
    job = JobSerializer(allow_null=True, help_text="The run's state and progress. Uploaded outputs have none.")

    class Meta:
        model = Run
        fields = [
            *("id", "corpus", "system", "name", "imported", "preset", "settings", "single_only", "trained"),
            "predicted_charges",
            *("fingerprint", "versions", "device", "created", "finished", "scores", "diagnostics", "notes", "job"),
        ]

    def get_notes(self, run: Run) -> list[str]:
        return list(map(str, list_notes(run.diagnostics)))


@extend_schema_field(
    {"anyOf": [model.model_json_schema() for model in dict.fromkeys(spec.settings for spec in SYSTEMS.values())]}
)
class SettingsField(serializers.DictField):
    """Validated by the system's settings model."""


class DecodeSerializer(serializers.Serializer[Any]):
    corpus = make_corpus_field()
    predicted_charges = serializers.BooleanField(default=False, help_text="Predict each test case's charge first.")


class StartRunSerializer(DecodeSerializer):
    system = serializers.ChoiceField(list(SYSTEMS))
    preset = serializers.ChoiceField(PRESETS, required=False, help_text="By default the system's first, small.")
    settings = SettingsField(default=dict, help_text="Changes to the preset. `/systems/` describes them.")
    single_only = serializers.BooleanField(
        default=True, help_text="Leave out judgments with several defendants or charges."
    )
    name = serializers.CharField(max_length=MAX_NAME_LENGTH, required=False, help_text="The run's display name.")


class RunFilters(filters.FilterSet):
    corpus = IdFilter()
    system = filters.CharFilter("configuration__system")
    name = filters.CharFilter(method="filter_by_name")
    imported = StrictBooleanFilter("configuration__imported")
    finished = StrictBooleanFilter(lookup_expr="isnull", exclude=True)

    class Meta:
        model = Run
        fields = ["corpus", "system", "name", "imported", "finished"]

    def filter_by_name(self, runs: RunQuerySet, field_name: str, name: str) -> RunQuerySet:
        return runs.filter_by_name(name)


@extend_schema_view(list=extend_schema(summary=_("List runs")), retrieve=extend_schema(summary=_("One run")))
class RunViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, BaseViewSet):
    queryset = Run.objects.select_related("corpus", "job").defer("job__curve")
    serializer_class = RunSerializer
    filterset_class = RunFilters
    parser_classes = [JSONParser]

    def get_queryset(self) -> QuerySet[Run]:
        queueing.mark_stale_jobs()
        return super().get_queryset()

    @extend_schema(summary=_("Start a run"), request=StartRunSerializer, responses={201: RunSerializer})
    def create(self, request: Request) -> Response:
        """A worker trains the system, decodes the test split and scores it."""
        body = self.validate_body(StartRunSerializer)
        return self.make_created_response(start_run(changes=body.pop("settings"), **body))

    @extend_schema(summary=_("Decode with a run's model"), request=DecodeSerializer, responses={201: RunSerializer})
    @action(detail=True, methods=["post"])
    def decode(self, request: Request, pk: int) -> Response:
        """A new run that decodes a corpus's test split without training again."""
        return self.make_created_response(start_decoding(self.get_object(), **self.validate_body(DecodeSerializer)))

    def make_created_response(self, run: Run) -> Response:
        location = reverse("api:run-detail", [run.pk], request=self.request)
        return Response(self.get_serializer(run).data, status=201, headers={"Location": location})

    @extend_schema(summary=_("Cancel a run"), request=None)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: int) -> Response:
        cancel_active_job(self.get_object().job)
        return self.retrieve(request)
