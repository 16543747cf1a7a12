"""Selects the response format from `?format=` or the Accept header."""

from collections.abc import Iterable

from django.http import Http404
from rest_framework.exceptions import NotAcceptable
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request

from modelzoo.errors import InputError


class FormatNegotiation(DefaultContentNegotiation):
    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        renderers = list(renderers)
        try:
            return super().select_renderer(request, renderers)
        except Http404:
            formats = ", ".join(renderer.format for renderer in renderers)
            raise InputError(f"format: choose from {formats}.") from None
        except NotAcceptable:  # fall back to `?format=`, then to the first renderer, instead of returning 406
            matches = (renderer for renderer in renderers if renderer.format == request.GET.get("format"))
            fallback = next(matches, renderers[0])
            return fallback, fallback.media_type


def make_renderer(format: str, media_type: str) -> type[BaseRenderer]:
    """Return a stub renderer that declares `format` for negotiation and the schema. The view writes the content."""
    return type(f"{format.title()}Renderer", (BaseRenderer,), {"format": format, "media_type": media_type})
