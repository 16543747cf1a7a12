"""Restore a backup into an empty site, on SQLite or PostgreSQL."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from cvplatform.backups import summarize_manifest
from cvplatform.backups.restoring import restore_backup
from cvplatform.command import CourtViewCommand


class Command(CourtViewCommand):
    migrates_first = False  # it creates the backup's own schema, and migrates afterwards

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")

    def handle(self, *, file: Path, **options: Any) -> str:
        return f"Restored {summarize_manifest(restore_backup(file, self.monitor))} from {file}."
