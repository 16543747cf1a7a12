from typing import Any

from django import template
from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

register = template.Library()

SECTIONS = [
    ("cases:corpora", _("Corpora")),
    ("admin:runs_run_changelist", _("Runs")),
    ("studies:list", _("Studies")),
    ("reports:index", _("Reports")),
    ("drafting:page", _("Drafting")),
    ("jobs:list", _("Jobs")),
    ("accounts:tokens", _("API")),
]


@register.simple_tag
def get_navigation_links(request: HttpRequest) -> list[dict[str, Any]]:
    urls = [(reverse(name), title) for name, title in SECTIONS]
    return [{"url": url, "title": title, "current": request.path.startswith(url)} for url, title in urls]
