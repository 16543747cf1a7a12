"""Write a study's ratings with their texts, in a form that import_ratings reads."""

import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.studies.exporting.files import WRITERS, export_metrics, export_ratings
from annotation.studies.exporting.records import RatingRecords
from annotation.studies.models import Study
from cvplatform.command import CourtViewCommand
from modelzoo.errors import InputError


class Command(CourtViewCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--study", required=True)
        parser.add_argument("--format", choices=WRITERS, default="csv", help="(default: %(default)s)")
        parser.add_argument("--names", action="store_true", help="raters' names instead of their pseudonyms")
        parser.add_argument("--no-texts", action="store_true", help="omit the columns fact, reference and text")
        parser.add_argument("--metrics", type=Path, metavar="FILE", help="also write its external scores to this file")

    def handle(self, *, format: str, names: bool, no_texts: bool, metrics: Path | None, **options: Any) -> None:
        study = Study.get_by_name(options["study"])
        if format == "xlsx" and sys.stdout.isatty():
            raise InputError("--format xlsx is binary. Redirect standard output to a file: > ratings.xlsx")
        if metrics:
            if (extension := metrics.suffix.lower().removeprefix(".")) not in WRITERS:
                raise InputError(f"--metrics takes a file whose name ends in {', '.join(WRITERS)}.")
            with metrics.open("wb") as file:
                file.writelines(export_metrics(study, extension))
        sys.stdout.buffer.writelines(export_ratings(RatingRecords(study, names=names, texts=not no_texts), format))
