"""Write the database and the files to one zip. The site may be in use."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from cvplatform.backups import summarize_manifest
from cvplatform.backups.writing import write_backup
from cvplatform.command import CourtViewCommand


class Command(CourtViewCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def handle(self, *, file: Path, **options: Any) -> str:
        return f"Wrote {summarize_manifest(write_backup(file, self.monitor))} to {file}."
