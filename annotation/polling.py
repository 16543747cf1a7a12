"""Pages whose `live` template partial polls with htmx."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.cache import patch_vary_headers


def is_poll(request: HttpRequest) -> bool:
    return "HX-Request" in request.headers


def render_live(request: HttpRequest, template_name: str, context: dict[str, Any]) -> HttpResponse:
    """Render the whole template, or only its `live` partial for a poll."""
    response = render(request, f"{template_name}#live" if is_poll(request) else template_name, context)
    patch_vary_headers(response, ["HX-Request"])  # otherwise the Back button could show the cached partial
    return response
