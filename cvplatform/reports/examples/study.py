import operator
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from django.db.models import QuerySet
from django.utils.translation import gettext as _

from annotation.studies import results
from annotation.studies.blinding import normalize_candidate
from annotation.studies.models import Candidate, ErrorCategory, Mark
from cvplatform.reports.examples.base import (
    CaseExample,
    ExampleOutput,
    describe_score_order,
    mark_differences,
    order_systems,
    require_name,
    sort_by_score,
    sort_keys,
)
from cvplatform.reports.formatting import format_list
from cvplatform.reports.sections.correlations import get_study_metric_title
from cvplatform.reports.sections.findings import get_number_format, rank_by_criterion, sort_criteria
from cvplatform.reports.study import StudyReport
from modelzoo.arrays import Floats
from modelzoo.stats.agreement import ALL_RATERS, compute_rating_ranges
from modelzoo.stats.correlation import MetricRatingPairs, MetricScores
from modelzoo.stats.meta_evaluation import compute_residuals
from modelzoo.stats.ratings import Ratings


class StudyExamples:
    def __init__(self, report: StudyReport, filters: dict[str, Any]) -> None:
        criteria = {criterion.name: criterion for criterion in sort_criteria(report)}
        self.report, self.filters = report, filters
        self.criterion = criteria[require_name(filters["criterion"] or next(iter(criteria)), criteria)]
        self.ratings = _filter_ratings(report.get_ratings(self.criterion.name), filters)
        self.measure_title = self.criterion.title
        self.scores = dict(zip(self.ratings.systems, self.ratings.average_by_output().T, strict=True))
        leaders = rank_by_criterion(report, self.criterion, include_reference=False).systems
        self.system = require_name(filters["system"] or next(iter([*leaders, *self.scores])), self.scores)
        self.marks: QuerySet[Any] = results.get_included_answers(Mark, report.study)
        self.metric_pairs = None
        if metric := filters["tracked"]:
            metrics = report.get_metric_names(self.criterion.name)
            scores = report.get_output_scores(self.criterion.name, require_name(metric, metrics))
            self.metric_pairs = MetricRatingPairs(self.ratings, MetricScores.from_table(scores))
            self.metric_title = get_study_metric_title(report, metric)

    @cached_property
    def discrepancies(self) -> Floats | None:
        """Metric residuals or rating ranges, of shape (case, system), if cases are sorted by their largest one."""
        if self.metric_pairs:
            return compute_residuals(self.metric_pairs)
        return compute_rating_ranges(self.ratings) if self.filters["raters"] else None

    def describe_order(self) -> str:
        if self.metric_pairs:
            sentence = _("Cases in order of how far an output's “%(measure)s” is from what %(metric)s predicts.")
            return sentence % {"measure": self.measure_title, "metric": self.metric_title}
        if self.filters["raters"]:
            raters = (
                _("the raters")
                if self.filters["raters"] == ALL_RATERS
                else format_list(self.filters["raters"].split("|"))
            )
            sentence = _("Cases in order of how far %(raters)s disagree on an output's “%(measure)s”.")
            return sentence % {"measure": self.measure_title, "raters": raters}
        return describe_score_order(self.measure_title, self.system, self.filters)

    def get_keys(self) -> list[str]:
        if self.discrepancies is None:
            return self._get_system_keys()
        return sort_keys(self.ratings.cases, -np.fmax.reduce(self.discrepancies, axis=1), self.filters["reverse"])

    def _get_system_keys(self) -> list[str]:
        ratings, filters = self.ratings, self.filters
        rows = ratings.system == ratings.systems.index(self.system)
        for name, compare in {"value": operator.eq, "above": operator.gt, "upper_bound": operator.le}.items():
            rows &= filters[name] is None or compare(ratings.value, filters[name])
        mask = np.bincount(ratings.case[rows], minlength=len(ratings.cases)) > 0
        if filters["charge"]:
            items = self.report.study.items.filter(charge=filters["charge"])
            mask &= np.isin(ratings.cases, list(items.values_list("key", flat=True)))
        if filters["fault"]:
            marks = self.marks.filter(system_id=self.report.systems[self.system].pk, fault=filters["fault"])
            mask &= np.isin(ratings.cases, list(marks.values_list("assignment__item__key", flat=True)))
        return sort_by_score(ratings.cases, self.scores, self.system, mask, filters)

    def iter_examples(self, keys: Sequence[str]) -> Iterable[CaseExample]:
        items = {item.key: item for item in self.report.study.items.filter(key__in=keys, practice=False)}
        candidates = Candidate.objects.filter(item__in=items.values()).values_list("item__key", "systems", "text")
        names = results.get_system_names(self.report.study)
        texts = {(key, names.get(system)): text for key, system, text in candidates}
        remarks = self._collect_remarks(keys)
        for key in keys:
            item, row = items[key], self.ratings.cases.index(key)
            reference, highlighted = normalize_candidate(item.reference), self._get_highlighted_systems(row)
            example_outputs = [
                ExampleOutput(
                    system,
                    mark_differences(texts[key, system], reference),
                    self._format_score(row, system),
                    system in highlighted,
                    remarks[key, system],
                )
                for system in order_systems(highlighted, self.scores)
                if np.isfinite(self.scores[system][row])
            ]
            yield CaseExample(key, item.charge, item.fact, reference, example_outputs)

    def _get_highlighted_systems(self, row: int) -> list[str]:
        if self.discrepancies is None:
            return [self.system, self.filters["versus"]]
        return [
            self.ratings.systems[column]
            for column in np.flatnonzero(self.discrepancies[row] == np.nanmax(self.discrepancies[row]))
        ]

    def _format_score(self, row: int, system: str) -> str:
        ratings, column = self.ratings, self.ratings.systems.index(system)
        mask = (ratings.case == row) & (ratings.system == column)
        pairs = zip(ratings.rater[mask], ratings.value[mask], strict=True)
        rater_values = ", ".join(f"{ratings.raters[rater]}:\N{NO-BREAK SPACE}{value:g}" for rater, value in pairs)
        score = f"{get_number_format(self.criterion)(ratings.value[mask].mean())} · {rater_values}"
        if self.metric_pairs and self.metric_pairs.complete[row, column]:
            return f"{score}\n{self.metric_title} {self.metric_pairs.automatic[row, column]:.4g}"
        return score

    def _collect_remarks(self, keys: Sequence[str]) -> dict[tuple[str, str], list[str]]:
        remarks, names = defaultdict(list), results.get_system_names(self.report.study)
        fields = "assignment__item__key", "system_id", "candidate__text", "start", "end", "fault"
        marks = self.marks.filter(assignment__item__key__in=keys).order_by("start", "end").values_list(*fields)
        for key, system, text, start, end, fault in marks:
            remarks[key, names[system]].append(
                _("“%(span)s”: %(fault)s") % {"span": text[start:end], "fault": ErrorCategory(fault).label}
            )
        return remarks


def _filter_ratings(ratings: Ratings, filters: dict[str, Any]) -> Ratings:
    """Return the ratings of the raters and systems that `filters` select."""
    selected = ratings.raters if filters["raters"] in ("", ALL_RATERS) else filters["raters"].split("|")
    raters = np.isin(ratings.raters, selected) & (np.array(ratings.raters) != filters["without_rater"])
    systems = np.array(ratings.systems) != filters["without_system"]
    mask = raters[ratings.rater] & systems[ratings.system]
    fields = {name: getattr(ratings, name)[mask] for name in ("case", "system", "rater", "value")}
    return replace(ratings, **fields)
