"""Print a link that signs a researcher in and lets them choose a new password."""

from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User

from cvplatform.accounts.links import get_or_create_passwordless_admin, get_sign_in_path
from cvplatform.command import CourtViewCommand
from modelzoo.errors import InputError


class Command(CourtViewCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("username", nargs="?", default="admin")
        parser.add_argument(
            "--site",
            default=settings.SITE_URL or "http://127.0.0.1:8000",
            help="the site's URL (default: %(default)s)",
        )

    def handle(self, *, username: str, site: str, **options: Any) -> None:
        get_or_create_passwordless_admin()
        if not (user := User.objects.filter(username=username, is_staff=True, is_active=True).first()):
            raise InputError(f"There is no active researcher called {username!r}.")
        self.stdout.write(site.rstrip("/") + get_sign_in_path(user))
