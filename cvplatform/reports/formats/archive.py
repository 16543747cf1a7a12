"""A zip archive of the report, with each list of records as CSV and each figure as SVG."""

import io
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from defusedcsv import csv

from cvplatform.reports.document import ReportDocument
from cvplatform.reports.figures.svg import render_svg
from modelzoo.stats.records import Record


def build_archive(files: dict[str, str], records: dict[str, list[Record]], document: ReportDocument) -> bytes:
    tables = {f"tables/{name}.csv": render_csv(rows, document.stamp) for name, rows in records.items() if rows}
    figures = {
        f"figures/{figure.name}.svg": render_svg(figure.chart, document.stamp) for figure in document.list_figures()
    }
    archive = io.BytesIO()
    with ZipFile(archive, "w") as zipped:
        for name, text in (files | tables | figures).items():
            zipped.writestr(ZipInfo(name), text, ZIP_DEFLATED)  # no timestamp, so the bytes are reproducible
    return archive.getvalue()


def render_csv(records: list[Record], stamp: str) -> str:
    """Return CSV for Excel: with a byte order mark, and with cells that resemble formulas escaped."""
    records = [record | {"note": stamp} for record in records] if stamp else records
    file = io.StringIO()
    writer = csv.DictWriter(file, list(dict.fromkeys(field for record in records for field in record)))
    writer.writeheader()
    writer.writerows(records)
    return "\ufeff" + file.getvalue()
