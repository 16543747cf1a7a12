"""Serve, with invented judgments, runs and a study to try."""

from typing import Any

from cvplatform.demo.content import start_demo
from cvplatform.management.commands import serve


class Command(serve.Command):
    def handle(self, **options: Any) -> None:
        start_demo()
        super().handle(**options)
