"""Write the report on a study's ratings, or on the runs of a corpus."""

import sys
from argparse import ArgumentParser
from typing import Any

from annotation.cases.models import Corpus
from annotation.studies.models import Study
from cvplatform.command import CourtViewCommand
from cvplatform.reports.base import ReportOptions
from cvplatform.reports.formats import FORMATS
from cvplatform.reports.service import render_report
from modelzoo.errors import InputError
from modelzoo.metrics.base import UNITS
from modelzoo.stats.coefficients import METHODS


class Command(CourtViewCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        subject = parser.add_mutually_exclusive_group(required=True)
        subject.add_argument("--study")
        subject.add_argument("--corpus")
        parser.add_argument("--format", choices=FORMATS, default="text", help="zip adds CSV and SVG (default: text)")
        parser.add_argument("--against", default="", metavar="SYSTEM", help="the baseline of significance tests")
        parser.add_argument("--tokens", choices=UNITS, default=ReportOptions.tokens, help="the tables' token unit")
        parser.add_argument(
            "--method", choices=METHODS, default=ReportOptions.method, help="the tables' correlation method"
        )
        parser.add_argument("--system", action="append", default=[], help="with --corpus: only this; repeatable")

    def handle(self, *, study: str | None, corpus: str, format: str, system: list[str], **arguments: Any) -> None:
        if study is not None and system:
            raise InputError("--system chooses among the runs of a corpus; a study's systems are fixed.")
        if format == "zip" and sys.stdout.isatty():
            raise InputError("--format zip is binary. Redirect standard output to a file: > report.zip")
        options = ReportOptions(arguments["against"], arguments["tokens"], arguments["method"], tuple(system))
        owner = Corpus.get_by_name(corpus) if study is None else Study.get_by_name(study)
        content = render_report(owner, FORMATS[format].write, options, self.monitor)
        self.monitor.close()
        if isinstance(content, bytes):
            sys.stdout.buffer.write(content)
        else:
            self.stdout.write(content)
