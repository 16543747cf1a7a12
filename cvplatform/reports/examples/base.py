from collections.abc import Collection, Iterable, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from django import forms
from django.utils.translation import gettext as _

from annotation.studies.models import ErrorCategory
from modelzoo.arrays import Bools, Floats
from modelzoo.errors import InputError
from modelzoo.i18n import Message
from modelzoo.metrics import METRICS
from modelzoo.text.tokens import tokenize_words


class ExampleFilterForm(forms.Form):
    system = forms.CharField(required=False)
    versus = forms.CharField(required=False)  # sort by the difference from this system
    metric = forms.ChoiceField(choices=[(name, name) for name in METRICS], required=False)
    criterion = forms.CharField(required=False)
    charge = forms.CharField(required=False)
    length = forms.CharField(required=False)
    fault = forms.ChoiceField(choices=ErrorCategory, required=False)
    value = forms.FloatField(required=False)
    above = forms.FloatField(required=False)
    upper_bound = forms.FloatField(required=False)  # an inclusive upper bound; `above` is an exclusive lower bound
    raters = forms.CharField(required=False)  # sort by the disagreement among these raters
    tracked = forms.CharField(required=False)  # sort by this metric's residual against the ratings
    seeds = forms.BooleanField(required=False)  # sort by the range over the system's seeds
    without_rater = forms.CharField(required=False)
    without_system = forms.CharField(required=False)
    reverse = forms.BooleanField(required=False)  # otherwise the worst come first


class ExampleOutput(NamedTuple):
    system: str
    segments: list[tuple[str, bool]]  # (text, whether it differs from the reference)
    score: str
    is_highlighted: bool  # this output determines the case's position in the list
    remarks: Sequence[str] = ()
    attention_url: str = ""


class CaseExample(NamedTuple):
    key: str
    charge: str
    fact: str
    reference: str
    outputs: list[ExampleOutput]


def mark_differences(output: str, reference: str) -> list[tuple[str, bool]]:
    """Split `output` into (text, differs) segments, where `differs` is true if `reference` lacks the text."""
    if not reference:
        return [(output, False)]
    tokens = tokenize_words(output)
    blocks = SequenceMatcher(None, tokens, tokenize_words(reference), autojunk=False).get_matching_blocks()
    shared = {position for start, _start, size in blocks for position in range(start, start + size)}
    spans = groupby(range(len(tokens)), lambda position: position not in shared)
    return [("".join(tokens[position] for position in span), differs) for differs, span in spans]


def sort_by_score(
    keys: Sequence[str], scores: dict[str, Floats], system: str, mask: Bools, filters: dict[str, Any]
) -> list[str]:
    measure = scores[system] - (scores[require_name(filters["versus"], scores)] if filters["versus"] else 0)
    return sort_keys(keys, np.where(mask, measure, np.nan), filters["reverse"])


def describe_score_order(measure: str, system: str, filters: dict[str, Any]) -> str:
    """Describe the order that `sort_by_score` produces."""
    names = {"measure": measure, "system": system, "versus": filters["versus"]}
    if filters["versus"]:
        return _("Cases in order of %(measure)s: %(system)s minus %(versus)s.") % names
    return _("Cases in order of %(measure)s for %(system)s.") % names


def sort_keys(keys: Sequence[str], measure: Floats, highest_first: bool) -> list[str]:
    """Sort `keys` by `measure`, dropping those whose measure is NaN."""
    order = np.argsort(-measure if highest_first else measure, kind="stable")
    return [keys[row] for row in order[np.isfinite(measure)[order]]]


def order_systems(highlighted: Sequence[str], systems: Collection[str]) -> list[str]:
    """Return `systems` with the `highlighted` ones first."""
    return [system for system in dict.fromkeys([*highlighted, *systems]) if system in systems]


def require_name(name: str, names: Iterable[str]) -> str:
    if name not in names:
        raise InputError(
            Message("report.unknown_name", "The report has no system, criterion or metric {name!r}.").format(name=name)
        )
    return name
