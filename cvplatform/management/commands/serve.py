"""Start the site and a worker for each queue. Ctrl-C stops them all."""

from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from annotation.jobs.models import QueueName
from cvplatform import serving
from cvplatform.accounts.links import get_or_create_passwordless_admin, get_sign_in_path
from cvplatform.command import CourtViewCommand
from modelzoo.errors import InputError


class Command(CourtViewCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: this machine only)")
        parser.add_argument("--processes", type=int, default=2, help="the number of web processes (default: 2)")
        parser.add_argument("--no-workers", action="store_true", help="start only the web server")

    def handle(self, *, host: str, port: int, processes: int, no_workers: bool, **options: Any) -> None:
        if host not in ("127.0.0.1", "localhost", "::1") and not settings.SITE_URL:
            raise InputError("To serve other machines, set COURTVIEW_URL to the site's public URL.")
        serving.check_port(host, port)
        workers = [] if no_workers else [serving.build_worker_command(queue) for queue in QueueName.values]
        with serving.run_child_processes(serving.build_server_command(host, port, processes), *workers) as children:
            local_host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
            serving.wait_until_listening(local_host, port, children[:1])
            self.print_urls(
                settings.SITE_URL
                or (f"http://[{local_host}]:{port}" if ":" in local_host else f"http://{local_host}:{port}")
            )
            self.stdout.flush()
            serving.supervise_workers(children[0], children)

    def print_urls(self, url: str) -> None:
        self.stdout.write(f"CourtView is at {url}/ (Ctrl-C stops it)")
        if admin := get_or_create_passwordless_admin():
            self.stdout.write(f"Sign in as {admin}: {url}{get_sign_in_path(admin)}")
