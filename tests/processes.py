"""Runs the `courtview` command in child processes that share the tests' database and home directory."""

import os
import re
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

from django.db import connection

ROOT = Path(__file__).parent.parent


def wait_until(condition, timeout=120, interval=0.05):
    """Poll `condition` and return its first truthy value. Fail after `timeout` seconds."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Timed out after {timeout} s"
        time.sleep(interval)
    return value


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def get_database_url():
    name = connection.settings_dict["NAME"]
    if connection.vendor == "sqlite":
        return f"sqlite:///{name}"
    return urlsplit(os.environ["DATABASE_URL"])._replace(path=f"/{name}").geturl()


class CourtViewRunner:
    def __init__(self, program=(sys.executable, "manage.py"), working_directory=ROOT, **environment):
        self.program, self.working_directory = program, working_directory
        self.environment = os.environ | environment
        del self.environment["DJANGO_ALLOW_ASYNC_UNSAFE"]
        self.processes = []

    def run(self, *arguments, check=True):
        command = [*self.program, *map(str, arguments)]
        result = subprocess.run(
            command, cwd=self.working_directory, env=self.environment, capture_output=True, encoding="utf-8"
        )
        assert not (check and result.returncode), result.stderr
        return result

    def start(self, *arguments, stderr=None, **environment):
        command = [*self.program, *map(str, arguments)]
        options = {"stdout": subprocess.PIPE, "stderr": stderr, "encoding": "utf-8", "start_new_session": True}
        self.processes.append(
            subprocess.Popen(command, cwd=self.working_directory, env=self.environment | environment, **options)
        )
        return self.processes[-1]

    def serve(self, *arguments, command="serve", port=None):
        """Start the server and return its process, with an added `url` attribute."""
        process = self.start(command, "--port", port or find_free_port(), *arguments)
        process.url = re.search(r"http://[\d.:]+", process.stdout.readline())[0]
        return process

    def kill(self, process):
        """Send SIGKILL to `process` and its children."""
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()
        self.processes.remove(process)

    def close(self):
        for process in list(self.processes):
            self.kill(process)
