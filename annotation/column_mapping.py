"""The preview page of an upload, on which the user corrects the column mapping before the import starts."""

import secrets
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from django import forms
from django.contrib import messages
from django.core.files.uploadedfile import UploadedFile
from django.http import HttpRequest, HttpResponse, QueryDict
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from annotation.jobs import uploads
from annotation.jobs.models import Job, JobState
from annotation.jobs.views import redirect_to_job
from modelzoo.errors import InputError
from modelzoo.io import ColumnMapping, TableLayout

if TYPE_CHECKING:
    from django_stubs_ext import StrOrPromise

FORM_PREFIX = "map"
AUTOMATIC, COLUMN_PREFIX = "", "="  # the value of a choice is "=COLUMN", and "=" means no column


class MappingRow(NamedTuple):
    field: forms.BoundField
    name: str
    samples: list[str]


class ColumnMappingForm(forms.Form):
    """One select per field in `labels`, whose choices are the columns that `mapping` has seen."""

    def __init__(self, mapping: ColumnMapping, labels: Mapping[str, StrOrPromise]) -> None:
        initial = {field: COLUMN_PREFIX + column for field, column in mapping.overrides.items()}
        super().__init__(prefix=FORM_PREFIX, initial=initial)
        self.mapping = mapping
        columns = dict.fromkeys([*mapping.samples, *filter(None, mapping.overrides.values())])
        choices = [(COLUMN_PREFIX, _("No such column")), *((COLUMN_PREFIX + column, column) for column in columns)]
        for field, label in labels.items():
            used = ", ".join(mapping.used_columns.get(field, [])) or _("no column")
            automatic = _("Automatic") if field in mapping.overrides else _("Automatic: %(column)s") % {"column": used}
            self.fields[field] = forms.ChoiceField(
                label=label, choices=[(AUTOMATIC, automatic), *choices], required=False
            )

    @property
    def rows(self) -> list[MappingRow]:
        return [MappingRow(self[field], field, self._get_samples(field)) for field in self.fields]

    @property
    def other_columns(self) -> list[tuple[str, list[str]]]:
        """The samples of each column that is read for a field without a select."""
        used = self.mapping.used_columns
        columns = (column for field in used if field not in self.fields for column in used[field])
        return [(column, self.mapping.samples.get(column, [])) for column in columns]

    @property
    def ignored_columns(self) -> list[tuple[str, list[str]]]:
        return [(column, self.mapping.samples[column]) for column in self.mapping.ignored_columns]

    def _get_samples(self, field: str) -> list[str]:
        columns = self.mapping.used_columns.get(field)
        return self.mapping.samples.get(columns[0], []) if columns else []


def read_overrides(data: QueryDict, fields: Iterable[str]) -> dict[str, str]:
    """Return the overrides in a submitted `ColumnMappingForm`. The readers validate the columns."""
    choices = {field: data.get(f"{FORM_PREFIX}-{field}", AUTOMATIC) for field in fields}
    return {field: choice.removeprefix(COLUMN_PREFIX) for field, choice in choices.items() if choice != AUTOMATIC}


def stage_upload(request: HttpRequest, files: Iterable[UploadedFile[bytes]], **options: Any) -> str:
    """Store `files` and the JSON-serializable `options` for a `PreviewPage`, and return the token for its URL."""
    token = secrets.token_hex(8)
    request.session[f"upload {token}"] = options | {"files": uploads.store_files(files)}
    return token


@dataclass(frozen=True)
class PreviewPage:
    """The view logic of a preview page. `options` are the keyword arguments of `stage_upload`."""

    template: str  # includes partials/column_mapping.html
    layout: TableLayout
    labels: Mapping[str, StrOrPromise]  # of the fields that the user can map
    preview: Callable[..., Any]  # called as (inputs, mapping, **options); may raise `InputError`
    start_job: Callable[..., Job]  # called as (files, overrides=overrides, **options)

    def respond(self, request: HttpRequest, token: str, upload_url: str, **context: Any) -> HttpResponse:
        """Show the preview on GET. On POST, discard the upload, store a changed mapping, or start the job."""
        key = f"upload {token}"
        if not (upload := request.session.get(key)):
            messages.info(request, _("That upload was discarded. Choose the files again."))
            return redirect(upload_url)
        options = dict(upload)
        files, overrides = options.pop("files"), options.pop("overrides", {})
        if (job := uploads.find_upload_job(files)) and job.state != JobState.FAILED:  # a failed one can be corrected
            return redirect_to_job(job)
        if "discard" in request.POST:
            uploads.discard_files(request.session.pop(key)["files"])
            return redirect(upload_url)
        if request.method == "POST":
            submitted = read_overrides(request.POST, self.labels)
            if "remap" in request.POST or submitted != overrides:  # never import with a mapping that was not previewed
                request.session[key] = upload | {"overrides": submitted}
                return redirect(request.path)
        mapping = ColumnMapping(self.layout, overrides)
        try:
            if request.method == "POST":
                return redirect_to_job(self.start_job(files, overrides=overrides, **options))
            context["preview"] = self.preview(uploads.get_input_files(files), mapping, **options)
        except InputError as error:
            context["error"] = error
        context |= {"upload": upload, "mapping_form": ColumnMappingForm(mapping, self.labels)}
        return render(request, self.template, context)
