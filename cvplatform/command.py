"""The base class of `courtview` commands: it migrates the database, shows progress and handles a broken pipe."""

import os
import sys
from typing import TYPE_CHECKING, Any

from django.core.management import BaseCommand, CommandParser
from tqdm import tqdm

from cvplatform.home import migrate_database
from modelzoo.monitor import Monitor

if TYPE_CHECKING:
    from modelzoo.io import TableLayout


class TerminalMonitor(Monitor):
    """Shows one progress bar per stage on standard error, if that is a terminal."""

    def __init__(self) -> None:
        self.stage: str | None = None
        self.bar: Any = None

    def progress(self, stage: str, done: int, total: int | None) -> None:
        if stage != self.stage:
            self.close()
            self.stage, self.bar = stage, tqdm(desc=stage, total=total, initial=done, leave=False, disable=None)
        self.bar.total = total
        self.bar.update(done - self.bar.n)

    def log(self, message: str) -> None:
        tqdm.write(message, file=sys.stderr)

    def close(self) -> None:
        if self.bar is not None:
            self.bar.close()


def add_map_option(parser: CommandParser, layout: TableLayout) -> None:
    """Add the repeatable option `--map`, whose values are the input of `parse_overrides`."""
    parser.add_argument(
        "--map",
        action="append",
        default=[],
        metavar="FIELD=COLUMN",
        help="read FIELD from COLUMN, a header or a dotted JSON path; FIELD= means that there is no such column."
        f" Repeat it for each field. The fields are {', '.join(layout.fields)}",
    )


class CourtViewCommand(BaseCommand):
    requires_system_checks: list[str] = []  # system checks import every view
    suppressed_base_arguments = {
        *("--version", "--verbosity", "--settings", "--pythonpath"),
        *("--traceback", "--no-color", "--force-color"),
    }
    migrates_first = True
    monitor: TerminalMonitor

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        self.help = sys.modules[type(self).__module__].__doc__ or ""
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        parser.called_from_command_line = False  # invalid options then exit with status 1, like other bad input
        return parser

    def execute(self, *args: Any, **options: Any) -> str | None:
        if self.migrates_first:
            migrate_database()
        self.monitor = TerminalMonitor()
        try:
            return super().execute(*args, **options)
        finally:
            self.monitor.close()

    def run_from_argv(self, argv: list[str]) -> None:
        sys.stdout.reconfigure(encoding="utf-8")  # type: ignore[union-attr]
        try:
            super().run_from_argv(argv)
            sys.stdout.flush()
        except BrokenPipeError:  # the consumer, such as `head`, closed the pipe
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        except KeyboardInterrupt:
            sys.exit(130)
