from collections.abc import Callable
from typing import Any

from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.http import HttpRequest, HttpResponseBase
from django_htmx.http import HttpResponseClientRefresh

View = Callable[..., HttpResponseBase]


def get_client_ip(request: HttpRequest) -> str:
    """Return the last address in X-Forwarded-For, which our proxy appended. A client can forge the others."""
    return request.headers.get("X-Forwarded-For", request.META["REMOTE_ADDR"]).rpartition(",")[2].strip()


class StaffOnlyMiddleware(LoginRequiredMiddleware):
    """Every view is for staff, unless it is marked `login_not_required` and checks access itself."""

    def process_view(
        self, request: HttpRequest, view_func: View, view_args: tuple[Any, ...], view_kwargs: dict[Any, Any]
    ) -> HttpResponseBase | None:
        if not getattr(view_func, "login_required", True) or request.user.is_staff:
            return None
        if "HX-Request" in request.headers:  # htmx would swap a redirect's sign-in page into the target element
            return HttpResponseClientRefresh()
        return self.handle_no_permission(request, view_func)
