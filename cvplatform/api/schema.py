"""Adds token authentication and error responses to the OpenAPI schema, which cannot infer them."""

from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.openapi import AutoSchema

ERROR_SCHEMA = {
    "type": "object",
    "required": ["code", "detail"],
    "properties": {
        "code": {"type": "string", "examples": ["invalid"]},
        "detail": {"type": "string", "description": "One line that names the cause."},
    },
}
ERROR_DESCRIPTION = (
    "400 bad input, 401 no valid token, 403 not allowed, 404 not found, 409 conflict, 429 too many requests."
)


class ErrorAwareSchema(AutoSchema):
    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        if operation := super().get_operation(*args, **kwargs):
            operation["responses"]["4XX"] = {
                "description": ERROR_DESCRIPTION,
                "content": {"application/json": {"schema": ERROR_SCHEMA}},
            }
        return operation


class BearerScheme(OpenApiAuthenticationExtension):
    target_class = "cvplatform.api.access.BearerTokenAuthentication"
    name = "token"

    def get_security_definition(self, auto_schema: AutoSchema) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer", "description": "Staff make one on the site's API page."}
