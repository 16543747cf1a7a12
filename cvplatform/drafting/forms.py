from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from annotation.runs.models import Run
from cvplatform.drafting.drafts import MAX_FACT_LENGTH, MAX_NAME_LENGTH, MAX_RATIONALE_LENGTH, get_drafting_runs


class RunField(forms.ModelChoiceField):  # type: ignore[type-arg]
    def label_from_instance(self, run: Run) -> str:
        return f"{run.corpus} · {run}"


class DraftForm(forms.Form):
    fact = forms.CharField(
        label=_("Fact"),
        max_length=MAX_FACT_LENGTH,
        widget=forms.Textarea({"rows": 5, "lang": "zh-hans", "class": "case-text"}),
        help_text=_(
            "What the court found, as written after 经审理查明. "
            "An anonymized copy is kept only until other systems have drafted."
        ),
    )
    defendant = forms.CharField(
        label=_("Defendant"),
        max_length=MAX_NAME_LENGTH,
        required=False,
        help_text=_("If left empty, the first defendant whom the fact names."),
    )
    run = RunField(Run.objects.none(), label=_("Model"), empty_label=None)
    rationale = forms.CharField(
        label=_("A rationale of your own to check"),
        max_length=MAX_RATIONALE_LENGTH,
        required=False,
        widget=forms.Textarea({"rows": 2, "lang": "zh-hans", "class": "case-text"}),
    )
    charge = forms.CharField(label=_("Charge"), max_length=MAX_NAME_LENGTH, required=False)  # set by a charge button
    other_charge = forms.CharField(label=_("Another charge"), max_length=MAX_NAME_LENGTH, required=False)

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.fields["run"].queryset = get_drafting_runs()  # type: ignore[attr-defined]

    def get_draft_arguments(self) -> dict[str, Any]:
        """Return the keyword arguments of `drafts.create_draft`."""
        arguments = dict(self.cleaned_data)
        other_charge = arguments.pop("other_charge")
        return arguments | {"charge": arguments["charge"] or other_charge}
