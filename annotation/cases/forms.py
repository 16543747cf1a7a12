from collections.abc import Iterable
from typing import Any

from django import forms
from django.conf import settings
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from annotation.cases.form_fields import MultipleFileField, MultipleFileInput, NameField, PassageField
from annotation.cases.importing import validate_name
from annotation.cases.models import CaseQuerySet, Split
from modelzoo.io.cases import MAX_NAME_LENGTH
from modelzoo.text.charges import has_multiple_charges, normalize_charge

TOO_MANY_FILES = _("These are too many files for one upload. Zip them first.")
FIELD_LABELS = {
    "text": _("Whole judgment"),
    "fact": _("Fact"),
    "charge": _("Charge"),
    "rationale": _("Rationale"),
    "view": _("Whole court view"),
    "defendant": _("Defendant"),
    "id": _("Case id"),
    "split": _("Split"),
}
KIND_FILTERS = {
    "": (_("All in use"), Q(excluded=False)),
    "single": (_("One defendant and charge"), Q(excluded=False, single=True)),
    "several": (_("Several defendants or charges"), Q(excluded=False, single=False)),
    "unreasoned": (_("Without a rationale"), Q(excluded=False, rationale_length=0)),
    "excluded": (_("Excluded"), Q(excluded=True)),
}


class CaseFilterForm(forms.Form):
    q = forms.CharField(label=_("Words or an id"), max_length=255, required=False, widget=forms.SearchInput)
    charge = forms.ChoiceField(label=_("Charge"), required=False)
    split = forms.ChoiceField(label=_("Split"), choices=[("", _("Any")), *Split.choices], required=False)
    kind = forms.ChoiceField(
        label=_("Cases"), choices={name: kind[0] for name, kind in KIND_FILTERS.items()}, required=False
    )

    def __init__(self, data: Any, charges: Iterable[str]) -> None:
        super().__init__(data)
        self.fields["charge"].choices = [("", _("Any")), *((name, name) for name in charges)]  # type: ignore[attr-defined]

    def filter_cases(self, cases: CaseQuerySet) -> CaseQuerySet:
        if not self.is_valid():
            return cases.none()
        filters = {name: self.cleaned_data[name] for name in ("charge", "split") if self.cleaned_data[name]}
        return cases.filter(KIND_FILTERS[self.cleaned_data["kind"]][1], **filters)


class CorrectionForm(forms.Form):
    defendant = forms.CharField(label=_("Defendant"), max_length=MAX_NAME_LENGTH, required=False)
    charge = forms.CharField(label=_("Charge"), max_length=MAX_NAME_LENGTH - 1)
    fact = PassageField(9, label=_("Fact"))
    rationale = PassageField(3, label=_("Rationale"), required=False)

    def clean_charge(self) -> str:
        if not (charge := normalize_charge(self.cleaned_data["charge"])):
            raise forms.ValidationError(self.fields["charge"].error_messages["required"])
        if has_multiple_charges(self.cleaned_data["charge"]):
            raise forms.ValidationError(_("A case has one charge."))
        return charge


class CaseUploadForm(forms.Form):
    documents = MultipleFileField(
        widget=MultipleFileInput(
            {"data-max-files": settings.DATA_UPLOAD_MAX_NUMBER_FILES, "data-too-many": TOO_MANY_FILES}
        ),
        label=_("Files"),
        help_text=_(
            "txt, html, docx, pdf, csv, xlsx, json or jsonl, also packed as zip, gz or xz. Zip a directory first."
        ),
    )
    corpus = NameField(
        validate_name,
        label=_("Corpus"),
        help_text=_("A new name makes a new corpus. The name of an existing one adds to it."),
        widget=forms.TextInput({"list": "corpora", "autocomplete": "off"}),
    )
    split = forms.ChoiceField(
        label=_("Split"),
        choices=[("", _("Automatic")), *Split.choices],
        required=False,
        help_text=_("Automatic keeps a file's own split column, and otherwise draws train, dev and test at 8:1:1."),
    )
