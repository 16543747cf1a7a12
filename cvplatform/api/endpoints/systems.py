from typing import Any

from django.utils.translation import gettext_lazy as _
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from cvplatform.api.endpoints.base import BaseViewSet
from modelzoo.systems.registry import SYSTEMS
from modelzoo.systems.spec import SystemSpec


class SystemSerializer(serializers.Serializer[SystemSpec]):
    name = serializers.CharField()
    title = serializers.CharField()
    neural = serializers.BooleanField()
    labelled = serializers.BooleanField(help_text="It reads the case's charge.")
    in_paper = serializers.BooleanField()
    settings = serializers.SerializerMethodField(help_text="The JSON Schema of a run's `settings`.")
    presets = serializers.SerializerMethodField(help_text="The settings under each preset.")

    def get_settings(self, spec: SystemSpec) -> dict[str, Any]:
        return spec.settings.model_json_schema()

    def get_presets(self, spec: SystemSpec) -> dict[str, dict[str, Any]]:
        return {preset: spec.configure(preset).model_dump(mode="json") for preset in spec.presets}


class SystemViewSet(BaseViewSet):
    serializer_class = SystemSerializer
    pagination_class = None
    filter_backends = ()
    lookup_field = "name"
    lookup_value_converter = "str"

    @extend_schema(summary=_("List systems"))
    def list(self, request: Request) -> Response:
        return Response(self.get_serializer(SYSTEMS.values(), many=True).data)

    @extend_schema(summary=_("One system"), parameters=[OpenApiParameter("name", location="path", enum=[*SYSTEMS])])
    def retrieve(self, request: Request, name: str) -> Response:
        if name not in SYSTEMS:
            raise NotFound(f"There is no such system; choose from {', '.join(SYSTEMS)}.")
        return Response(self.get_serializer(SYSTEMS[name]).data)
