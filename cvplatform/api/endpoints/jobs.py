from typing import Any

from django.db.models import QuerySet
from django.http import JsonResponse
from django.utils.translation import gettext_lazy as _
from django_filters import rest_framework as filters
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.jobs import queueing
from annotation.jobs.models import Job, prefetch_subjects
from cvplatform.api.access import WITHHELD, is_restricted
from cvplatform.api.endpoints.base import BaseViewSet
from cvplatform.api.errors import ConflictError


class JobSerializer(serializers.ModelSerializer[Job]):
    """A background job. Poll `url` until `state` is done, failed or cancelled."""

    url = serializers.HyperlinkedIdentityField("api:job-detail")
    subject = serializers.CharField(source="display_subject", allow_blank=True, help_text=WITHHELD)
    run = serializers.PrimaryKeyRelatedField[Any](read_only=True, allow_null=True)
    error = serializers.CharField(allow_blank=True, help_text=WITHHELD)
    log = serializers.CharField(allow_blank=True, help_text=WITHHELD)

    class Meta:
        model = Job
        fields = [
            *("id", "url", "kind", "subject", "run", "state", "stage", "done", "total", "seconds_left", "error"),
            *("log", "created", "started", "ended"),
        ]

    def to_representation(self, job: Job) -> dict[str, Any]:
        redacted = {"subject": "", "error": "", "log": ""} if is_restricted(self.context["request"]) else {}
        return super().to_representation(job) | redacted


class UploadSerializer(serializers.Serializer[Any]):
    file = serializers.FileField()


ACCEPTED_RESPONSES = {(202, "application/json"): JobSerializer}


class JobFilters(filters.FilterSet):
    class Meta:
        model = Job
        fields = ["kind", "state"]


@extend_schema_view(list=extend_schema(summary=_("List jobs")), retrieve=extend_schema(summary=_("One job")))
class JobViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, BaseViewSet):
    queryset = Job.objects.defer("curve")
    serializer_class = JobSerializer
    filterset_class = JobFilters

    def get_queryset(self) -> QuerySet[Job]:
        queueing.mark_stale_jobs()
        return super().get_queryset()

    def paginate_queryset(self, queryset: Any) -> list[Any] | None:
        page = super().paginate_queryset(queryset)
        return None if page is None else prefetch_subjects(page)

    @extend_schema(summary=_("Cancel a job"), request=None)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: int) -> Response:
        cancel_active_job(self.get_object())
        return self.retrieve(request)


def cancel_active_job(job: Job | None) -> None:
    if not (job and queueing.cancel_job(job)):
        raise ConflictError("The job has already ended, so there is nothing to cancel.")


def make_accepted_response(request: Request, job: Job) -> JsonResponse:
    """Return a 202 response that describes `job`. It is JSON regardless of the requested format."""
    data = JobSerializer(job, context={"request": request}).data
    return JsonResponse(data, status=202, headers={"Location": data["url"]}, json_dumps_params={"ensure_ascii": False})
