"""The download formats of a report."""

import json
from collections.abc import Callable
from typing import NamedTuple

from cvplatform.reports.base import Report
from cvplatform.reports.contents import build_document
from cvplatform.reports.formats.archive import build_archive
from cvplatform.reports.formats.html import render_html
from cvplatform.reports.formats.latex import render_latex
from cvplatform.reports.formats.text import render_text


class ReportFormat(NamedTuple):
    extension: str
    media_type: str
    write: Callable[[Report], str | bytes]


def render_json(report: Report) -> str:
    warnings = [{"system": name, "code": note.code, "text": str(note)} for name, note in report.list_run_warnings()]
    records = report.get_records() | ({"warnings": warnings} if warnings else {})
    return json.dumps(records, ensure_ascii=False, allow_nan=False, indent=1) + "\n"


def render_zip(report: Report) -> bytes:
    document = build_document(report)
    files = {
        "report.html": render_html(document),
        "report.tex": render_latex(document),
        "report.json": render_json(report),
    }
    return build_archive(files, report.get_records(), document)


FORMATS = {
    "text": ReportFormat("txt", "text/plain; charset=utf-8", lambda report: render_text(build_document(report))),
    "json": ReportFormat("json", "application/json", render_json),
    "html": ReportFormat("html", "text/html; charset=utf-8", lambda report: render_html(build_document(report))),
    "latex": ReportFormat(
        "tex", "application/x-tex; charset=utf-8", lambda report: render_latex(build_document(report))
    ),
    "zip": ReportFormat("zip", "application/zip", render_zip),
}
