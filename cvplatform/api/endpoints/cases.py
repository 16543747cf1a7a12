from typing import Any

from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import mixins, serializers

from annotation.cases.models import Case, CaseQuerySet
from cvplatform.api.access import CaseKeyField, require_full_access
from cvplatform.api.endpoints.base import BaseViewSet
from cvplatform.api.fields import IdFilter, StrictBooleanFilter


class CaseSerializer(serializers.ModelSerializer[Case]):
    """Anonymized. `key` is the `id` column of imported and exported files."""

    key = CaseKeyField()

    class Meta:
        model = Case
        fields = ["id", "corpus", "key", "split", "charge", "single", "excluded", "fact", "rationale"]


class RawCaseSerializer(CaseSerializer):
    """The raw text, including people's names."""

    fact = serializers.CharField(source="raw_fact")
    rationale = serializers.CharField(source="raw_rationale")

    class Meta(CaseSerializer.Meta):
        fields = [*CaseSerializer.Meta.fields, "defendant"]


class CaseQuery(serializers.Serializer[Any]):
    raw = serializers.BooleanField(default=False, help_text="The texts as written, and the `defendant`.")


class CaseFilters(filters.FilterSet):
    corpus = IdFilter()
    key = filters.CharFilter(method="filter_by_key")
    single = StrictBooleanFilter(help_text="Its judgment has one defendant and one charge.")
    excluded = StrictBooleanFilter(help_text="Excluded cases are listed only if this is true.")

    class Meta:
        model = Case
        fields = ["corpus", "split", "charge", "key", "single", "excluded"]

    def filter_by_key(self, cases: CaseQuerySet, name: str, key: str) -> CaseQuerySet:
        return cases.with_key(key)

    def filter_queryset(self, queryset: Any) -> Any:
        if self.form.cleaned_data["excluded"]:  # excluded cases are rare, and the subquery uses their index
            return super().filter_queryset(queryset.filter(pk__in=Case.objects.filter_current().filter(excluded=True)))
        return super().filter_queryset(queryset.filter_usable())


@extend_schema(parameters=[CaseQuery])
@extend_schema_view(list=extend_schema(summary=_("List cases")), retrieve=extend_schema(summary=_("One case")))
class CaseViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, BaseViewSet):
    filterset_class = CaseFilters
    query_class = CaseQuery

    def get_queryset(self) -> QuerySet[Case]:
        return Case.objects.only(*(str(field.source) for field in self.get_serializer_class()().fields.values()))

    def get_serializer_class(self) -> type[CaseSerializer]:
        if not self.query.get("raw"):
            return CaseSerializer
        require_full_access(self.request, "read raw texts")
        return RawCaseSerializer
