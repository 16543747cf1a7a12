import re
from typing import Any

from django import forms
from django.db.models import TextChoices
from django.utils.translation import gettext_lazy as _

from annotation.cases.models import Corpus
from annotation.runs.models import Run
from annotation.studies import rubrics
from annotation.studies.designing import PRESETS
from annotation.studies.importing.service import validate_study_name
from annotation.studies.models import Study
from annotation.studies.models.designs import MAX_CASES
from annotation.studies.raters import DEFAULT_LINK_DAYS
from annotation.translation import translate_message
from modelzoo.errors import InputError
from modelzoo.text.charges import normalize_charge

MAX_INVITATIONS = 500


class RaterBackground(TextChoices):
    STUDENT = "law_student", _("Law student")
    COURT = "court", _("Judge, prosecutor or clerk")
    LAWYER = "lawyer", _("Lawyer or legal adviser")
    SCHOLAR = "scholar", _("Teacher or researcher in law")
    NONE = "no_legal_training", _("No legal training")
    UNSTATED = "unstated", _("I would rather not say")


class ConsentForm(forms.Form):
    background = forms.ChoiceField(
        label=_("Your background"), choices=RaterBackground.choices, widget=forms.RadioSelect
    )
    agree = forms.BooleanField(label=_("I have read the above and agree to take part."))


class ChargesField(forms.CharField):
    """A list of charges. Many charge names contain 、, so it is a separator only after 罪."""

    def prepare_value(self, value: list[str] | str | None) -> str | None:
        return "，".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        names = re.split(r"[\s,，;；]+|(?<=罪)(?<!犯罪)、", super().clean(value))
        return list(dict.fromkeys(filter(None, map(normalize_charge, names))))


class DesignForm(forms.ModelForm[Study]):
    runs = forms.ModelMultipleChoiceField(Run.objects.none(), label=_("Runs"), widget=forms.CheckboxSelectMultiple)
    reference = forms.BooleanField(label=_("Add the courts' own rationales as a hidden system"), required=False)
    charges = ChargesField(
        label=_("Only these charges"),
        required=False,
        max_length=5000,
        help_text=_("Separate them with commas. That many cases are then drawn for each. Empty: a random sample."),
    )
    rubric = forms.CharField(
        label=_("Criteria, anchors, guidelines and practice cases, in TOML"),
        help_text=_(
            "Change the words between the quotation marks. To add a criterion, copy a [[criteria]] block and give it "
            "a new name. Only name, scale, title and anchors are needed, and a text may be in one language alone."
        ),
        widget=forms.Textarea({"rows": 24, "spellcheck": "false"}),
    )

    class Meta:
        model = Study
        fields = [
            *("name", "size", "quota", "seed", "charges", "page_size", "hold_minutes", "highlight", "consent"),
            *("practice", "check_percent", "repeat_percent"),
        ]
        widgets = {"consent": forms.Textarea({"rows": 4})}
        help_texts = {
            "page_size": _("Empty: all of a case's candidates."),
            "hold_minutes": _("After this, a case that is left open goes to another rater."),
            "highlight": _("It saves raters time, but steers them. The paper did not do this."),
            "consent": _("Raters agree to it first. Empty: a standard text in their language."),
            "check_percent": _("This share of cases gets an extra candidate with a detail made wrong."),
            "repeat_percent": _("This share of a rater's cases comes again later."),
        }

    def __init__(self, corpus: Corpus, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        runs = self.fields["runs"]
        assert isinstance(runs, forms.ModelMultipleChoiceField)
        runs.queryset = corpus.runs.filter_finished().order_by("pk")

    def clean_rubric(self) -> str:
        source: str = self.cleaned_data["rubric"].replace("\r\n", "\n")
        try:
            rubric = rubrics.parse_rubric(source)
        except InputError as error:
            raise forms.ValidationError(translate_message(error)) from None
        if self.cleaned_data.get("practice") and not rubric.practice:
            self.add_error("practice", _("This rubric has no practice cases."))
        if self.cleaned_data.get("check_percent") and all(
            criterion.spoiled_at_most is None for criterion in rubric.criteria
        ):
            self.add_error(
                "check_percent", _("No criterion of this rubric says what passes a check (spoiled_at_most).")
            )
        return source


class InviteForm(forms.Form):
    names = forms.CharField(
        label=_("Raters' names"),
        widget=forms.Textarea({"rows": 3}),
        help_text=_("One on each line. Only staff see them; reports and exports use pseudonyms."),
    )
    days = forms.IntegerField(
        label=_("Days until the links expire"), initial=DEFAULT_LINK_DAYS, min_value=1, max_value=730
    )

    def clean_names(self) -> list[str]:
        names = [name for line in self.cleaned_data["names"].splitlines() if (name := line.strip())]
        if len(names) > MAX_INVITATIONS or any(len(name) > 100 for name in names):
            message = _("Give at most %(most)d names at a time, each of at most 100 characters.")
            raise forms.ValidationError(message % {"most": MAX_INVITATIONS})
        return names


class AddCasesForm(forms.Form):
    size = forms.IntegerField(label=_("Cases to add"), min_value=1, max_value=MAX_CASES, initial=20)


class RatingOptionsForm(forms.Form):
    """The options of a ratings import, which can still be changed on the preview page."""

    rubric = forms.ChoiceField(
        label=_("Rubric"),
        choices=[("", _("Take the scales from the file")), *((name, name) for name in PRESETS)],
        required=False,
        help_text=_("With a rubric, a value that is not on its scales is an error."),
    )
    scale = forms.CharField(
        label=_("Scale (optional)"),
        required=False,
        max_length=5000,
        help_text=_("Such as 1-5, or fluency=1-5, adoptable=0-1. If empty, it is inferred from the values."),
    )
    missing = forms.CharField(
        label=_("Values that mean no answer (optional)"),
        required=False,
        max_length=500,
        help_text=_("Such as -99. Separate them with commas."),
    )
    columns = forms.CharField(
        label=_("Columns of ratings (optional)"),
        required=False,
        max_length=5000,
        help_text=_("If the file has a column for each criterion or rater: their headers, with commas between."),
    )


class RatingImportForm(RatingOptionsForm):
    field_order = ["file", "name"]

    file = forms.FileField(label=_("Ratings"), help_text=_("csv, xlsx or jsonl."))
    name = forms.CharField(label=_("Name of the new study"), max_length=100)
    metrics = forms.FileField(
        label=_("Metric scores (optional)"),
        required=False,
        help_text=_("Scores of the same outputs, in the columns item, system, metric and value."),
    )

    def clean_name(self) -> str:
        try:
            return validate_study_name(self.cleaned_data["name"])
        except InputError as error:
            raise forms.ValidationError(translate_message(error)) from None
