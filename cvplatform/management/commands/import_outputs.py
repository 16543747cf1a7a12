"""Import an external system's outputs for the test split as a finished run, and score it."""

from typing import Any

from django.core.management import CommandParser

from annotation.cases.models import Corpus
from annotation.runs.importing import import_outputs
from cvplatform.command import CourtViewCommand, add_map_option
from modelzoo.io import parse_overrides
from modelzoo.io.outputs import OUTPUT_LAYOUT


class Command(CourtViewCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", metavar="FILE", help="columns id and text, or one text per line in export order")
        parser.add_argument("--corpus", required=True)
        parser.add_argument("--system", required=True, metavar="NAME", help="its display name")
        add_map_option(parser, OUTPUT_LAYOUT)

    def handle(self, file: str, corpus: str, system: str, **options: Any) -> None:
        run = import_outputs(file, Corpus.get_by_name(corpus), system, self.monitor, parse_overrides(options["map"]))
        self.monitor.close()
        self.stdout.write(f"Run {run.pk}: {run.outputs.count():,} outputs of {run.name} on {run.corpus}")
