"""Translatable messages for pydantic's error types."""

from collections.abc import Mapping
from typing import Any

from modelzoo.i18n import Message

_MESSAGE_BY_TYPE = {
    "greater_than": Message("validation.greater_than", "must be more than {gt:,.10g}"),
    "greater_than_equal": Message("validation.greater_than_equal", "must be at least {ge:,.10g}"),
    "less_than": Message("validation.less_than", "must be less than {lt:,.10g}"),
    "less_than_equal": Message("validation.less_than_equal", "must be at most {le:,.10g}"),
    "multiple_of": Message("validation.multiple_of", "must be a multiple of {multiple_of}"),
    "missing": Message("validation.missing", "is missing"),
    "extra_forbidden": Message("validation.unknown_key", "is not a known key"),
    "too_short": Message("validation.too_few_entries", "needs {min_length} or more entries"),
    "too_long": Message("validation.too_many_entries", "may have {max_length} entries at most"),
    "string_type": Message("validation.not_string", "must be text in quotes"),
    "string_too_long": Message("validation.string_too_long", "may have {max_length} characters at most"),
    "string_pattern_mismatch": Message("validation.pattern_mismatch", "must match {pattern}"),
    **dict.fromkeys(["list_type", "tuple_type"], Message("validation.not_list", "must be a list")),
    **dict.fromkeys(["dict_type", "model_type"], Message("validation.not_table", "must be a table")),
    **dict.fromkeys(["literal_error", "enum"], Message("validation.invalid_choice", "must be one of {options}")),
    **dict.fromkeys(
        ["int_type", "int_parsing", "int_from_float"], Message("validation.not_integer", "must be a whole number")
    ),
    **dict.fromkeys(
        ["float_type", "float_parsing", "finite_number"], Message("validation.not_number", "must be a number")
    ),
    **dict.fromkeys(["bool_type", "bool_parsing"], Message("validation.not_boolean", "must be true or false")),
}


def describe_validation_error(error: Mapping[str, Any]) -> str:
    """Return the message for one item of `pydantic.ValidationError.errors()`."""
    context = error.get("ctx", {})
    if template := _MESSAGE_BY_TYPE.get(error["type"]):
        return template.format(**context, options=context.get("expected"))
    match getattr(context.get("error"), "args", ()):
        case (Message() as message,):  # raised by a validator; pydantic's `msg` has lost the code
            return message
    return str(error["msg"]).removeprefix("Value error, ")
