"""Start a worker, which executes one job at a time."""

import os
import socket
import warnings
from argparse import ArgumentParser
from typing import Any

from annotation.jobs.models import QueueName
from cvplatform.command import CourtViewCommand
from modelzoo.systems.device import require_device


class Command(CourtViewCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--queue", choices=QueueName.values, help="serve this queue only (default: both)")
        parser.add_argument("--device", help="cpu, cuda, cuda:1 and so on (default: a GPU if there is one)")

    def handle(self, *, queue: str | None, device: str | None, **options: Any) -> None:
        from celery.exceptions import SecurityWarning

        from cvplatform.celery import app

        if device:
            require_device(device)  # otherwise the worker would claim and fail every queued run
            os.environ["COURTVIEW_DEVICE"] = device
        os.environ["CELERY_SKIP_CHECKS"] = "1"
        warnings.simplefilter("ignore", SecurityWarning)  # warns about running as root; messages are JSON, not pickles
        # The solo pool executes jobs in this process, because CUDA cannot be initialized in a forked child.
        app.worker_main(
            [
                *("--quiet", "worker", "--pool=solo", "--loglevel=ERROR"),
                *("--without-gossip", "--without-mingle", "--without-heartbeat"),
                f"--queues={queue or ','.join(QueueName.values)}",
                f"--hostname={os.getpid()}@{socket.gethostname()}",
            ]
        )
