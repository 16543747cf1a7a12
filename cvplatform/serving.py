"""Runs the web server and the workers as child processes that start and stop together."""

import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from modelzoo.errors import InputError

Process = subprocess.Popen[bytes]
SHUTDOWN_TIMEOUT_SECONDS = 15


def build_server_command(host: str, port: int, processes: int) -> list[str]:
    options = f"--interface wsgi --http 1 --no-ws --blocking-threads 4 --log-level error --workers {processes}"
    options += " --respawn-failed-workers --workers-kill-timeout 5"
    return ["granian", *options.split(), "--host", host, "--port", str(port), "cvplatform.wsgi:application"]


def build_worker_command(queue: str) -> list[str]:
    return ["cvplatform", "worker", "--queue", queue]


def check_port(host: str, port: int) -> None:
    """Raise `InputError` if `port` is unavailable. Granian sets SO_REUSEPORT, so it would accept one in use."""
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot listen on {host} port {port} ({error}). Choose another with --port.") from None


@contextmanager
def run_child_processes(*commands: list[str]) -> Iterator[list[Process]]:
    """Run each command with `python -m` until the block exits or this process gets SIGINT, SIGTERM or SIGHUP."""
    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        signal.signal(getattr(signal, name), signal.default_int_handler)
    processes = [subprocess.Popen([sys.executable, "-m", *command]) for command in commands]
    try:
        with suppress(KeyboardInterrupt):
            yield processes
    finally:
        stop_processes(processes)


def stop_processes(processes: list[Process]) -> None:
    for process in processes:
        process.terminate()
    with suppress(subprocess.TimeoutExpired, KeyboardInterrupt):
        for process in processes:
            process.wait(SHUTDOWN_TIMEOUT_SECONDS)
    for process in processes:
        process.kill()


def wait_until_listening(host: str, port: int, processes: list[Process]) -> None:
    while True:
        check_alive(processes)
        with suppress(OSError):
            socket.create_connection((host, port), timeout=1).close()
            return
        time.sleep(0.05)


def check_alive(processes: list[Process]) -> None:
    if any(process.poll() is not None for process in processes):
        raise InputError("The web server exited. See the output above for the cause.")


def supervise_workers(server: Process, processes: list[Process]) -> None:
    """Block until `server` exits, and restart any worker that exits, for example after an out-of-memory kill."""
    while True:
        time.sleep(2)
        check_alive([server])
        for index, process in enumerate(processes):
            if process is not server and process.poll() is not None:
                processes[index] = subprocess.Popen(process.args)
