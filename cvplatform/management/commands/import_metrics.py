"""Add scores that were computed elsewhere, such as BERTScore, to a corpus or a study."""

from typing import Any

from django.core.management.base import CommandParser

from annotation.cases.models import Corpus
from annotation.runs.external_scores import import_corpus_scores
from annotation.studies.external_scores import import_study_scores
from annotation.studies.models import Study
from cvplatform.command import CourtViewCommand, add_map_option
from modelzoo.io import parse_overrides
from modelzoo.io.rating_columns import SCORES_LAYOUT
from modelzoo.io.wide_tables import split_headers


class Command(CourtViewCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", metavar="FILE", help="csv, xlsx or jsonl: item, system, metric, value")
        owner = parser.add_mutually_exclusive_group(required=True)
        owner.add_argument("--corpus")
        owner.add_argument("--study")
        parser.add_argument(
            "--columns", type=split_headers, default=[], metavar="A,B", help="the metric columns of a wide table"
        )
        add_map_option(parser, SCORES_LAYOUT)

    def handle(self, *, file: str, corpus: str | None, study: str, columns: list[str], **options: Any) -> None:
        overrides = parse_overrides(options["map"])
        if corpus is None:
            summary = import_study_scores(file, Study.get_by_name(study), self.monitor, columns, overrides)
        else:
            summary = import_corpus_scores(file, Corpus.get_by_name(corpus), self.monitor, columns, overrides)
        self.monitor.close()
        self.stdout.write("\n".join(summary))
