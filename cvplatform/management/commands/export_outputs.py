"""Write the outputs of a system's newest finished run as JSON Lines, with people as <name>."""

from typing import Any

from django.core.management import CommandParser

from annotation.cases.models import Corpus
from annotation.runs.exporting import export_outputs, find_run
from cvplatform.command import CourtViewCommand


class Command(CourtViewCommand):
    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--corpus", required=True)
        parser.add_argument("--system", required=True, help="a system, or a run's display name")
        parser.add_argument("--original", action="store_true", help="add each text as it was before the cleanup")

    def handle(self, corpus: str, system: str, original: bool, **options: Any) -> None:
        run = find_run(Corpus.get_by_name(corpus), system)
        if run.name != system:
            self.monitor.log(f"Exporting run {run.pk}, whose display name in tables and score files is {run.name!r}.")
        self.stdout.writelines(export_outputs(run, original))
