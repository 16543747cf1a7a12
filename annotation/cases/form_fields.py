"""Form fields for uploads, names and case text."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.core.files.uploadedfile import UploadedFile

from annotation.cases import importing
from annotation.translation import translate_message
from modelzoo.errors import InputError
from modelzoo.io.limits import MAX_DOCUMENT_LENGTH


class MultipleFileInput(forms.FileInput):
    allow_multiple_selected = True


class MultipleFileField(forms.FileField):
    def clean(self, data: Any, initial: Any = None) -> list[UploadedFile[bytes]]:
        clean_file = super().clean
        return [clean_file(file, initial) for file in data or [None]]


class NameField(forms.CharField):
    def __init__(self, check: Callable[[str], str], **options: Any) -> None:
        super().__init__(max_length=importing.MAX_NAME_LENGTH, **options)
        self.check = check

    def validate(self, value: str) -> None:
        super().validate(value)
        try:
            self.check(value)
        except InputError as error:
            raise forms.ValidationError(translate_message(error)) from None


class PassageField(forms.CharField):
    def __init__(self, rows: int, **options: Any) -> None:
        widget = forms.Textarea({"rows": rows, "class": "case-text", "lang": "zh-hans"})
        super().__init__(max_length=MAX_DOCUMENT_LENGTH, widget=widget, **options)

    def to_python(self, value: Any) -> str:
        return (super().to_python(value) or "").replace("\r\n", "\n")  # browsers submit CRLF
