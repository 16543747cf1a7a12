from collections.abc import Collection, Iterator
from typing import Any

from django.http import StreamingHttpResponse
from rest_framework.request import Request
from rest_framework.serializers import Serializer
from rest_framework.viewsets import GenericViewSet

from annotation.downloads import make_attachment_headers
from cvplatform.api.negotiation import make_renderer
from modelzoo.errors import InputError

TABLE_RENDERERS = [
    make_renderer("csv", "text/csv"),
    make_renderer("jsonl", "application/jsonl"),
    make_renderer("xlsx", "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"),
]


class BaseViewSet(GenericViewSet[Any]):
    lookup_value_converter = "int"
    filterset_class: Any = None
    query_class: type[Serializer[Any]] = Serializer  # query parameters other than list filters
    query: dict[str, Any] = {}

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        query = self.query_class(data=request.GET.dict())
        reject_unknown_names(request.GET, ["format", *query.fields, *self.get_list_parameters()], "parameter")
        if repeated := [name for name, values in request.GET.lists() if len(values) > 1]:
            raise InputError(f"The parameter {repeated[0]!r} is given more than once; it takes one value.")
        query.is_valid(raise_exception=True)
        self.query = query.validated_data

    def get_list_parameters(self) -> list[str]:
        filters = self.filterset_class.base_filters if self.filterset_class and self.action == "list" else []
        return [*filters, *["cursor", "page_size"] * bool(self.paginator and self.action in ("list", "ratings"))]

    def filter_queryset(self, queryset: Any) -> Any:
        return super().filter_queryset(queryset) if self.action == "list" else queryset

    def validate_body(self, serializer_class: type[Serializer[Any]]) -> dict[str, Any]:
        serializer = serializer_class(data=self.request.data)
        if isinstance(self.request.data, dict):
            reject_unknown_names(self.request.data, serializer.fields.keys(), "field")
        serializer.is_valid(raise_exception=True)
        return dict(serializer.validated_data)

    def stream_download(self, chunks: Iterator[bytes], name: str) -> StreamingHttpResponse:
        renderer = self.request.accepted_renderer
        media_type = renderer.media_type + "; charset=utf-8" * (renderer.format != "xlsx")
        return StreamingHttpResponse(
            chunks, content_type=media_type, headers=make_attachment_headers(name, renderer.format)
        )


def reject_unknown_names(names: Collection[str], allowed: Collection[str], kind: str) -> None:
    """Raise `InputError` for a name outside `allowed`. Ignoring a mistyped filter would give a wrong result."""
    if unknown := [name for name in names if name not in allowed]:
        raise InputError(f"There is no {kind} {unknown[0][:100]!r} here; choose from {', '.join(allowed)}.")
