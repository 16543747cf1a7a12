"""Storing a `Message`, and showing it in the reader's language."""

from functools import cache
from pathlib import Path
from typing import Any

import polib
from django.conf import settings
from django.db import models
from django.utils.translation import get_language, to_locale

from modelzoo.errors import InputError
from modelzoo.i18n import Message, deserialize_message, serialize_message


def translate_message(message: str | InputError) -> str:
    """Return `message` in the active language. Plain text, or a code with no translation, is returned as it is."""
    if isinstance(message, InputError):
        message = message.message
    if not isinstance(message, Message) or not (template := _load_templates(get_language()).get(message.code)):
        return str(message)
    parameters = {
        name: translate_message(value) if isinstance(value, Message) else value
        for name, value in message.parameters.items()
    }
    try:
        return template.format_map(parameters)
    except KeyError, ValueError:  # stored by a version in which this code had other parameters
        return str(message)


@cache
def _load_templates(language: str | None) -> dict[str, str]:
    """Return the translated templates by code. The catalog holds a message's code as its context."""
    path = Path(settings.LOCALE_PATHS[0], to_locale(language or "en"), "LC_MESSAGES", "django.mo")
    return {entry.msgctxt: entry.msgstr for entry in polib.mofile(str(path)) if entry.msgctxt} if path.exists() else {}


class MessageField(models.JSONField):
    """Stores a `Message` as its code and parameters, and plain text as a JSON string."""

    def from_db_value(self, value: Any, expression: Any, connection: Any) -> Any:
        return deserialize_message(super().from_db_value(value, expression, connection))

    def get_prep_value(self, value: Any) -> Any:
        return serialize_message(value) if isinstance(value, str) else super().get_prep_value(value)
