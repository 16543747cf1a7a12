"""Create a study from ratings that were collected elsewhere."""

from pathlib import Path
from typing import Any

from bs4 import UnicodeDammit
from django.core.management.base import CommandParser

from annotation.studies import rubrics
from annotation.studies.importing.service import import_ratings
from cvplatform.command import CourtViewCommand, add_map_option
from modelzoo.io import parse_overrides
from modelzoo.io.encodings import ENCODINGS
from modelzoo.io.rating_columns import RATINGS_LAYOUT
from modelzoo.io.wide_tables import split_headers


class Command(CourtViewCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", metavar="FILE", help="csv, xlsx or jsonl: item, system, rater, criterion, value")
        parser.add_argument("--study", required=True, help="the new study's name")
        parser.add_argument("--metrics", metavar="FILE", help="scores of the same outputs, as for import_metrics")
        parser.add_argument("--rubric", default="", help="a preset such as paper, or a .toml file (default: inferred)")
        parser.add_argument(
            "--columns", type=split_headers, default=[], metavar="A,B", help="the rating columns of a wide table"
        )
        parser.add_argument(
            "--scale",
            action="append",
            default=[],
            metavar="[CRITERION=]LOW-HIGH",
            help="the scale of one criterion or of all, such as 1-5; repeatable (default: inferred from the values)",
        )
        parser.add_argument(
            "--missing",
            action="extend",
            type=split_headers,
            default=[],
            metavar="A,B",
            help="values that mean no answer, such as -99",
        )
        add_map_option(parser, RATINGS_LAYOUT)

    def handle(
        self, *, file: str, study: str, metrics: str | None, rubric: str, columns: list[str], **options: Any
    ) -> None:
        if rubric.endswith(".toml"):
            rubric = UnicodeDammit(Path(rubric).read_bytes(), user_encodings=ENCODINGS).unicode_markup or ""
        elif rubric:
            rubric = rubrics.read_preset(rubric)
        imported = import_ratings(
            file,
            study,
            scores=metrics,
            rubric=rubric,
            columns=columns,
            scale=",".join(options["scale"]),
            missing=options["missing"],
            overrides=parse_overrides(options["map"]),
            monitor=self.monitor,
        )
        self.monitor.close()
        self.stdout.write("\n".join(imported.summary))
