"""The `courtview` command: Django's management commands, with ours listed first."""

import ast
import os
import sys
from pathlib import Path

from django.core.management import CommandError, execute_from_command_line
from django.db.utils import OperationalError

from modelzoo.errors import InputError


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "cvplatform.settings"
    os.umask(0o077)  # the database and uploads contain raw judgments, and their directory may be world-readable
    arguments = sys.argv[1:]
    try:
        if arguments in ([], ["-h"], ["--help"]):
            print(format_usage())
        else:
            execute_from_command_line(["courtview", *arguments])
    except CommandError as error:  # invalid command-line arguments
        sys.exit(str(error))
    except (InputError, OSError, OperationalError) as error:
        sys.exit("Error: " + " ".join(str(error).split()))


def format_usage() -> str:
    """Return the usage text. Command summaries are parsed from module docstrings, to avoid importing the commands."""
    files = sorted((Path(__file__).parent / "management" / "commands").glob("[a-z]*.py"))
    docstrings = {file.stem: ast.get_docstring(ast.parse(file.read_bytes())) for file in files}
    lines = [f"  {name:16}{docstring}" for name, docstring in docstrings.items() if docstring]
    footer = "`courtview COMMAND --help` has a command's options; `courtview help` lists Django's commands too."
    return "\n".join(["Usage: courtview COMMAND [OPTIONS]", "", *lines, "", footer])
