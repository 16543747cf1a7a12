from django import forms
from django.http import QueryDict
from django.utils.translation import gettext_lazy as _

from cvplatform.reports.base import ReportOptions
from cvplatform.reports.sections.correlations import METHOD_TITLES

TOKEN_LABELS = {"characters": _("characters"), "words": _("words")}


def parse_options(query: QueryDict) -> ReportOptions:
    defaults = ReportOptions()
    tokens, method = query.get("tokens", ""), query.get("method", "")
    return ReportOptions(
        against=query.get("against", ""),
        tokens=tokens if tokens in TOKEN_LABELS else defaults.tokens,
        method=method if method in METHOD_TITLES else defaults.method,
        systems=tuple(query.getlist("systems")),
    )


class OptionsForm(forms.Form):
    """Displays the options and is never validated. Those that do not affect the section become hidden inputs."""

    against = forms.ChoiceField(label=_("Significance baseline"), required=False)
    tokens = forms.ChoiceField(label=_("Score on"), choices=TOKEN_LABELS)
    method = forms.ChoiceField(label=_("Correlation"), choices=METHOD_TITLES)

    def __init__(self, options: ReportOptions, systems: list[str], visible_options: tuple[str, ...]) -> None:
        super().__init__(initial=vars(options))
        self.fields["against"].choices = [("", _("(default)")), *zip(systems, systems, strict=True)]  # type: ignore[attr-defined]
        for name in self.fields.keys() - set(visible_options):
            self.fields[name].widget = forms.HiddenInput()
