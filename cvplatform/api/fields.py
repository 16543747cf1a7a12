"""Filters and fields that reject invalid values, which the libraries' versions ignore or crash on."""

import json
from typing import Any

from django import forms
from django_filters import rest_framework as filters
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from annotation.cases.models import Corpus
from modelzoo.errors import InputError
from modelzoo.io import ColumnMapping, TableLayout, parse_overrides

MAX_ID = 2**63 - 1
BOOLEAN_VALUES = {"true": True, "1": True, "false": False, "0": False}


@extend_schema_field(OpenApiTypes.INT)
class IdFilter(filters.Filter):
    field_class = forms.IntegerField

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, min_value=1, max_value=MAX_ID, **kwargs)


class StrictBooleanField(forms.Field):
    def to_python(self, value: Any) -> bool | None:
        if value and value.lower() not in BOOLEAN_VALUES:
            raise forms.ValidationError("Choose true or false.")
        return BOOLEAN_VALUES[value.lower()] if value else None


@extend_schema_field(OpenApiTypes.BOOL)
class StrictBooleanFilter(filters.Filter):
    field_class = StrictBooleanField


class ColumnMapField(serializers.ListField):
    """Parses `FIELD=COLUMN` strings, or a JSON object or list, to the overrides of a `ColumnMapping` for `layout`."""

    def __init__(self, layout: TableLayout) -> None:
        help_text = (
            "FIELD=COLUMN, repeated for each field, or a JSON object. COLUMN is a header or a dotted JSON path, and is"
            f" empty if there is no such column. The fields are {', '.join(layout.fields)}."
        )
        super().__init__(child=serializers.CharField(allow_blank=True), required=False, help_text=help_text)
        self.layout = layout

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, list) and len(data) == 1 and str(data[0]).lstrip().startswith(("{", "[")):
            try:
                data = json.loads(data[0])  # a multipart form holds JSON as a string
            except TypeError, ValueError, RecursionError:
                raise serializers.ValidationError("Not valid JSON.") from None
        if isinstance(data, dict):
            data = [f"{field}={'' if column is None else column}" for field, column in data.items()]
        try:
            return ColumnMapping(self.layout, parse_overrides(filter(None, super().to_internal_value(data)))).overrides
        except InputError as error:
            raise serializers.ValidationError(str(error)) from None


def make_corpus_field() -> serializers.PrimaryKeyRelatedField[Corpus]:
    return serializers.PrimaryKeyRelatedField(
        queryset=Corpus.objects, pk_field=serializers.IntegerField(), help_text="A corpus's id."
    )
