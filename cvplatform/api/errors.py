"""Every error response is JSON with a `code` and a one-line `detail`, regardless of the requested format."""

from typing import Any

from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import SuspiciousOperation, TooManyFilesSent
from django.http import Http404, HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from rest_framework import exceptions

from annotation.translation import translate_message
from cvplatform.upload_limits import describe_file_limit
from modelzoo.errors import InputError

MISSING_TOKEN_MESSAGE = (
    "Send a token in the header 'Authorization: Bearer TOKEN'. Staff make one on the site's API page."
)


class ConflictError(exceptions.APIException):
    status_code = 409
    default_code = "conflict"


def handle_exception(error: Exception, context: dict[str, Any]) -> JsonResponse | None:
    if isinstance(error, InputError):
        return make_error_response(400, "invalid", translate_message(error))
    if isinstance(error, TooManyFilesSent):
        return make_error_response(400, "invalid", translate_message(describe_file_limit()))
    if isinstance(error, SuspiciousOperation):
        return make_error_response(400, "invalid", str(error))
    if isinstance(error, Http404):
        return make_error_response(404, "not_found", str(error) or "Not found.")
    if not isinstance(error, exceptions.APIException):
        return None
    detail = MISSING_TOKEN_MESSAGE if isinstance(error, exceptions.NotAuthenticated) else flatten_detail(error.detail)
    response = make_error_response(error.status_code, error.default_code, detail)
    if scheme := getattr(error, "auth_header", None):
        response["WWW-Authenticate"] = scheme
    if wait := getattr(error, "wait", None):
        response["Retry-After"] = str(wait)
    return response


def flatten_detail(detail: Any) -> str:
    if isinstance(detail, dict):
        return " ".join(f"{field}: {flatten_detail(errors)}" for field, errors in detail.items()).removeprefix(
            "request: "
        )
    return " ".join(map(flatten_detail, detail)) if isinstance(detail, list) else str(detail)


def make_error_response(status: int, code: str, detail: str) -> JsonResponse:
    text = detail.encode(errors="replace").decode()  # it may quote the request
    return JsonResponse({"code": code, "detail": text}, status=status, json_dumps_params={"ensure_ascii": False})


@csrf_exempt
@login_not_required
def respond_not_found(request: HttpRequest) -> JsonResponse:
    hint = "/api/v1/ lists them" if request.path.endswith("/") else "every URL ends with a slash"
    return make_error_response(404, "not_found", f"There is no endpoint {request.path}; {hint}.")
