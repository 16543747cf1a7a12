"""Text that the site translates. `modelzoo` itself produces English.

An error or a log line is a `Message`, which has a stable code and named parameters:

    Message("table.too_many_rows", "{where}: has {row_count:,} rows.").format(where=name, row_count=count)

The site stores the code and the parameters, and finds the translation by the code. The English text can therefore be
reworded without affecting stored messages. Use a new code when the meaning or the parameters change.
"""

import math
import re
from collections.abc import Iterable, Mapping
from functools import reduce
from typing import Any

_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")  # PostgreSQL rejects NUL and lone surrogates


def gettext_noop(label: str) -> str:
    """Mark a label, such as a setting's description, that is translated when shown and never stored."""
    return label


class Message(str):
    """English text that keeps its `code` and `parameters`. Any string operation on it returns a plain string."""

    __slots__ = ("code", "parameters")
    code: str
    parameters: Mapping[str, Any]

    def __new__(cls, code: str, text: str, parameters: Mapping[str, Any] | None = None) -> "Message":
        message = str.__new__(cls, text)
        message.code, message.parameters = code, parameters or {}
        return message

    def __reduce__(self) -> tuple[Any, ...]:
        return Message, (self.code, str(self), self.parameters)

    def format(self, **parameters: Any) -> "Message":  # type: ignore[override]
        """Fill the template's fields. A parameter that is itself a `Message` is translated too."""
        return Message(self.code, self.format_map(parameters), parameters)


OR = Message("list.or", "{first} or {second}")
COMMA = Message("list.comma", "{first}, {second}")
SEMICOLON = Message("list.semicolon", "{first}; {second}")
SENTENCES = Message("list.sentences", "{first} {second}")


def join_messages(parts: Iterable[str], separator: Message) -> str:
    """Join one or more `parts` with `OR`, `COMMA`, `SEMICOLON` or `SENTENCES`, keeping each part's code."""
    return reduce(lambda first, second: separator.format(first=first, second=second), parts)


def serialize_message(value: Any) -> Any:
    """Return a JSON value: an object for a `Message`, a finite number as it is, and a string for anything else."""
    if isinstance(value, Message):
        parameters = {name: serialize_message(parameter) for name, parameter in value.parameters.items()}
        return {"code": value.code, "parameters": parameters, "text": serialize_message(str(value))}
    if isinstance(value, int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return _UNSTORABLE.sub("\ufffd", str(value))


def deserialize_message(value: Any) -> Any:
    """Invert `serialize_message`."""
    if not isinstance(value, dict):
        return value
    parameters = {name: deserialize_message(parameter) for name, parameter in value["parameters"].items()}
    return Message(value["code"], value["text"], parameters)
