"""Authentication, permissions and rate limiting."""

from datetime import timedelta
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.contrib.auth.models import User
from django.db.models import F, Q
from django.utils import timezone
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed, PermissionDenied
from rest_framework.permissions import SAFE_METHODS, IsAdminUser
from rest_framework.request import Request
from rest_framework.serializers import CharField
from rest_framework.throttling import BaseThrottle

from annotation.studies.exporting.redaction import is_opaque_key, redact_key
from cvplatform.api.models import Token

if TYPE_CHECKING:  # DRF loads this module while it defines that class
    from rest_framework.views import APIView

THROTTLE_WINDOW = timedelta(minutes=1)
WITHHELD = "Empty for a restricted token, because free text cannot be anonymized reliably."
KEY_HELP_TEXT = "The case's key. A restricted token gets an alias, unless the key is a serial number or a digest."


class BearerTokenAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, Token] | None:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() not in ("bearer", "token"):
            return None
        if not (token := Token.find_valid(secret.strip())):
            raise AuthenticationFailed("This token is unknown or revoked. Create a new one on the API page.")
        return token.user, token

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class StaffPermission(IsAdminUser):
    def has_permission(self, request: Request, view: APIView) -> bool:
        if request.method not in SAFE_METHODS:
            require_full_access(request, "change anything")
        if (key := request.GET.get("key")) and not is_opaque_key(key):  # a match would confirm a guessed key
            require_full_access(request, "filter by this key; use the case's numeric id")
        return super().has_permission(request, view)


class CaseKeyField(CharField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(help_text=KEY_HELP_TEXT, **kwargs)

    def to_representation(self, value: str) -> str:
        return redact_key(value) if is_restricted(self.context["request"]) else value


def is_restricted(request: Request) -> bool:
    return isinstance(request.auth, Token) and request.auth.restricted


def require_full_access(request: Request, action: str) -> None:
    if is_restricted(request):
        raise PermissionDenied(f"A restricted token cannot {action}.")


class TokenThrottle(BaseThrottle):
    """Counts requests in the token's row with conditional updates. DRF's throttles lose counts across processes."""

    def allow_request(self, request: Request, view: APIView) -> bool:
        if not isinstance(request.auth, Token):
            return True
        now, self.token_row = timezone.now(), Token.objects.filter(pk=request.auth.pk)
        if request.auth.window_start is None or request.auth.window_start <= now - THROTTLE_WINDOW:
            is_expired = Q(window_start=None) | Q(window_start__lte=now - THROTTLE_WINDOW)
            self.token_row.filter(is_expired).update(window_start=now, requests=0)
        return bool(
            self.token_row.filter(requests__lt=settings.API_REQUESTS_A_MINUTE).update(requests=F("requests") + 1)
        )

    def wait(self) -> float:
        now = timezone.now()
        window_start = self.token_row.values_list("window_start", flat=True).first() or now
        return max((window_start + THROTTLE_WINDOW - now).total_seconds(), 1)
