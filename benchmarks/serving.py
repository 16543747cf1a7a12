"""Local installations and servers for benchmarks, and an HTTP client with a persistent connection."""

import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

HOST = "127.0.0.1"
COURTVIEW = [sys.executable, "-m", "cvplatform"]


class BenchmarkHome:
    """An isolated installation that is controlled through `courtview` commands."""

    def __init__(self, directory: str | Path) -> None:
        self.directory = Path(directory)
        service_variables = ["DATABASE_URL", "CELERY_BROKER_URL", "COURTVIEW_URL", "COURTVIEW_FILES"]
        self.environment = os.environ | dict.fromkeys(service_variables, "") | {"COURTVIEW_HOME": str(directory)}

    def run(self, *arguments: str | Path) -> str:
        return subprocess.check_output([*COURTVIEW, *arguments], env=self.environment, text=True)

    def measure(self, *arguments: str | Path, output: str | Path = os.devnull) -> dict[str, float]:
        """Return a command's wall time, CPU time and peak RSS. Keep this process small: the child inherits its RSS."""
        start = time.perf_counter()
        with Path(output).open("wb") as file:
            process = subprocess.Popen([*COURTVIEW, *arguments], env=self.environment, stdout=file)
            _, status, usage = os.wait4(process.pid, 0)
        if status:
            sys.exit(f"The command failed: {' '.join(map(str, arguments))}")
        return {
            "seconds": time.perf_counter() - start,
            "cpu": usage.ru_utime + usage.ru_stime,
            "megabytes": usage.ru_maxrss // (2**20 if sys.platform == "darwin" else 2**10),
        }


@contextmanager
def run_server(command: Sequence[str | Path], environment: Mapping[str, str]) -> Iterator[int]:
    """Run `command` with a free `--port`, and yield the port once it accepts connections."""
    with socket.create_server((HOST, 0)) as probe:
        port = probe.getsockname()[1]
    process = subprocess.Popen([*command, "--port", str(port)], env=environment, stdout=subprocess.DEVNULL)
    try:
        while not is_listening(port):
            if process.poll() is not None:
                sys.exit(f"The server stopped: {' '.join(map(str, command))}")
            time.sleep(0.1)
        yield port
    finally:
        process.terminate()
        process.wait()


def is_listening(port: int) -> bool:
    with suppress(OSError), socket.create_connection((HOST, port), timeout=1):
        return True
    return False


class HttpClient:
    def __init__(self, port: int) -> None:
        self.connection = HTTPConnection(HOST, port, timeout=120)
        self.headers = {"Content-Type": "application/json"}

    def fetch(self, path: str, content: Any = None) -> bytes:
        """Send a GET request, or POST `content` as JSON, and return the response body."""
        body = None if content is None else json.dumps(content).encode()
        self.connection.request("POST" if body else "GET", path, body, self.headers)
        self.response = self.connection.getresponse()
        response_body = self.response.read()
        if self.response.status != 200:
            raise RuntimeError(f"Status {self.response.status}: {response_body[:200]!r}")
        return response_body
