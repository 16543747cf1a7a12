"""Write a corpus's cases as JSON Lines, anonymized."""

from typing import Any

from django.core.management import CommandParser

from annotation.cases.exporting import export_cases
from annotation.cases.models import Corpus, Split
from cvplatform.command import CourtViewCommand


class Command(CourtViewCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--corpus", required=True)
        parser.add_argument("--split", choices=Split.values, default="", help="only this split")
        parser.add_argument("--raw", action="store_true", help="as written, with people's names")

    def handle(self, corpus: str, split: str, raw: bool, **options: Any) -> None:
        self.stdout.writelines(export_cases(Corpus.get_by_name(corpus), raw, split))
