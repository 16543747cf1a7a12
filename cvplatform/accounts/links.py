"""Passwordless sign-in links for staff, used at the first start and after a forgotten password."""

from django.contrib.auth.models import User
from django.urls import reverse
from sesame.backends import ModelBackend
from sesame.utils import get_token

TOKEN_SCOPE = "staff"


def get_sign_in_path(user: User) -> str:
    """Return a path that signs `user` in. It is valid for one day, or until the password changes."""
    return reverse("accounts:link", args=[get_token(user, TOKEN_SCOPE)])


def authenticate_staff(token: str) -> User | None:
    user: User | None = ModelBackend().authenticate(None, token, scope=TOKEN_SCOPE)
    return user if user and user.is_staff else None


def get_or_create_passwordless_admin() -> User | None:
    """Return the first superuser, creating `admin` if there is none. Return None if that user has a password."""
    admin = User.objects.filter(is_superuser=True, is_active=True).order_by("pk").first()
    if admin is None and not User.objects.filter(username="admin").exists():
        admin = User.objects.create_superuser("admin")
    return admin if admin and not admin.has_usable_password() else None
