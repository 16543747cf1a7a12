import hashlib
import secrets
from typing import Self

from django.contrib.auth.models import User
from django.db import models
from django.utils.translation import gettext_lazy as _


class Token(models.Model):
    """An API token of a staff user. Only a hash of the secret is stored, so a database leak does not expose it."""

    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(_("name"), max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    prefix = models.CharField(max_length=8)  # a prefix of the secret, for display
    restricted = models.BooleanField(default=False)  # read-only, with no access to raw text or raters' names
    created = models.DateTimeField(auto_now_add=True)
    revoked = models.DateTimeField(null=True)
    # The rate limit's window and request count, shared by all web processes.
    window_start = models.DateTimeField(null=True)
    requests = models.PositiveIntegerField(default=0)

    def __str__(self) -> str:
        return self.name

    @classmethod
    def issue(cls, user: User, name: str, restricted: bool = False) -> tuple[Self, str]:
        """Create a token and return it with its secret, which cannot be recovered later."""
        secret = f"cv_{secrets.token_hex(24)}"
        fields = {"digest": _hash_secret(secret), "prefix": secret[:7], "restricted": restricted}
        return cls.objects.create(user=user, name=name, **fields), secret

    @classmethod
    def find_valid(cls, secret: str) -> Self | None:
        active = cls.objects.filter(revoked=None, user__is_active=True, user__is_staff=True)
        return active.select_related("user").filter(digest=_hash_secret(secret)).first()


def _hash_secret(secret: str) -> str:
    """Return the SHA-256 of `secret`. It has 192 random bits, so a slow password hash is unnecessary."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
