"""A self-contained HTML file."""

from pathlib import Path

from django.contrib.staticfiles import finders
from django.template.loader import render_to_string

from cvplatform.reports.document import ReportDocument

STYLESHEETS = ["site.css", "reports/reports.css"]


def render_html(document: ReportDocument) -> str:
    styles = "".join(Path(str(finders.find(name))).read_text(encoding="utf-8") for name in STYLESHEETS)
    return render_to_string("reports/file.html", {"document": document, "styles": styles})
