"""The forms that start runs. A system's fields come from its typed settings."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from annotation.cases.form_fields import NameField
from annotation.cases.importing import MAX_NAME_LENGTH
from annotation.cases.models import Corpus
from annotation.runs.importing import validate_imported_name
from annotation.runs.models import Run
from annotation.translation import translate_message
from modelzoo.systems.registry import SYSTEMS
from modelzoo.systems.spec import InvalidSettingsError, SystemSpec

PRESET_CHOICES = [
    ("small", _("small: minutes on a CPU, and the better choice for a few thousand cases")),
    ("paper", _("paper: the paper's sizes and schedule, for a GPU")),
]


class CorpusForm(forms.Form):
    corpus = forms.ModelChoiceField(Corpus.objects.all(), empty_label=None, label=_("Corpus"))


class DecodeForm(CorpusForm):
    predicted_charges = forms.BooleanField(required=False, label=_("Use predicted charges, not the courts'"))


class RunForm(DecodeForm):
    system = forms.ChoiceField(
        choices=[(name, f"{name} · {spec.title}") for name, spec in SYSTEMS.items()], label=_("System")
    )
    preset = forms.ChoiceField(
        choices=PRESET_CHOICES, initial="small", widget=forms.RadioSelect, label=_("Sizes of the neural systems")
    )
    name = forms.CharField(
        required=False,
        max_length=MAX_NAME_LENGTH,
        label=_("Name in tables"),
        help_text=_("By default, the system and any settings that you change."),
    )
    single_only = forms.BooleanField(
        required=False, initial=True, label=_("Only judgments with one defendant and one charge, as in the paper")
    )


class NameForm(forms.Form):
    name = forms.CharField(
        max_length=MAX_NAME_LENGTH, label=_("Name in tables"), help_text=_("Its other seeds and its studies follow.")
    )


class ReproduceForm(CorpusForm):
    preset = RunForm.base_fields["preset"]
    seeds = forms.IntegerField(
        min_value=1,
        max_value=10,
        initial=1,
        label=_("Seeds"),
        help_text=_("Each system runs once for each seed. With several, the report shows the spread."),
    )


class SettingsForm(forms.Form):
    """An empty field takes the preset's value, shown as its placeholder. The settings model validates the values."""

    prefix = "settings"

    def __init__(self, spec: SystemSpec, preset: str, data: Any, initial_values: Mapping[str, str]) -> None:
        """`initial_values` holds the user's input from before the system or preset was changed."""
        super().__init__(data)
        self.spec, self.preset = spec, preset
        defaults = spec.configure(preset).model_dump(mode="json")
        for name, schema in spec.settings.model_json_schema()["properties"].items():
            help_text = gettext(schema["description"]) if "description" in schema else ""
            self.fields[name] = forms.CharField(
                required=False,
                label=name,
                initial=initial_values.get(self.add_prefix(name)),
                help_text=help_text,
                widget=_make_widget(schema, defaults[name]),
            )

    def clean(self) -> None:
        try:
            self.spec.configure(self.preset, **self.get_changes())
        except InvalidSettingsError as error:
            for name, cause in error.causes.items():
                self.add_error(name, translate_message(cause))

    @property
    def has_values(self) -> bool:
        return any(field.value() for field in self)

    def get_changes(self) -> dict[str, str]:
        return {name: value for name, value in self.cleaned_data.items() if value}


def build_form_query(run: Run) -> dict[str, Any]:
    """Return the query parameters that prefill `RunForm` and `SettingsForm` with the options of `run`."""
    preset = run.preset or SYSTEMS[run.system].default_preset
    defaults = SYSTEMS[run.system].configure(preset).model_dump(mode="json")
    changes = {
        f"{SettingsForm.prefix}-{key}": value for key, value in run.settings.items() if value != defaults.get(key)
    }
    checkboxes = {name: "on" * getattr(run, name) for name in ("single_only", "predicted_charges")}
    return {"corpus": run.corpus_id, "system": run.system, "preset": preset, **checkboxes, **changes}


def _make_widget(schema: dict[str, Any], default: Any) -> forms.Widget:
    choices = schema.get("enum") or ([True, False] if schema.get("type") == "boolean" else [])
    if choices:
        return forms.Select(
            choices=[("", default), *((str(choice), choice) for choice in choices if choice != default)]
        )
    return forms.TextInput({"placeholder": "" if default is None else str(default), "inputmode": "decimal"})


class OutputsForm(forms.Form):
    file = forms.FileField(
        label=_("File"),
        help_text=_("Columns id and text in jsonl, csv or xlsx, or a txt with one text a line in the export's order."),
    )
    system = NameField(
        validate_imported_name, label=_("System"), help_text=_("What tables and studies should call it.")
    )
