from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from django.urls import reverse
from django.utils.translation import gettext as _

from annotation.cases.models import Case
from annotation.runs.metric_titles import get_metric_title
from annotation.runs.models import Output
from annotation.studies.blinding import normalize_candidate
from cvplatform.reports.attention import has_attention
from cvplatform.reports.corpus import CorpusReport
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
from cvplatform.reports.formatting import SCORE
from cvplatform.reports.sections.automatic import rank_by_primary_metric
from cvplatform.reports.sections.breakdowns import get_kind_title
from modelzoo.metrics import METRICS, details
from modelzoo.text.details import DetailKind

KIND_METRICS = {details.format_metric_name(ratio, kind): kind for ratio in details.RATIOS for kind in DetailKind}


class CorpusExamples:
    """Lists outputs of each system's first run or, with the filter `seeds`, of each run of one system."""

    def __init__(self, report: CorpusReport, filters: dict[str, Any]) -> None:
        self.report, self.filters, self.metric = report, filters, filters["metric"] or "bleu"
        self.case_keys, self.measure_title = list(report.shared_cases), _get_metric_title(self.metric)
        self.system = require_name(filters["system"] or rank_by_primary_metric(report).systems[0], report.runs)
        if filters["seeds"]:
            seeds = report.runs[self.system]
            self.runs = {_("Seed %(seed)s") % {"seed": run.settings.get("seed")}: run for run in seeds}
            self.scores = dict(zip(self.runs, report.score_by_seed(self.metric, self.system), strict=True))
        else:
            self.runs = {system: seeds[0] for system, seeds in report.runs.items()}
            self.scores = report.score_by_case(self.metric)

    def describe_order(self) -> str:
        if self.filters["seeds"]:
            sentence = _("Cases in order of how far the seeds of %(system)s differ on %(measure)s.")
            return sentence % {"measure": self.measure_title, "system": self.system}
        return describe_score_order(self.measure_title, self.system, self.filters)

    def get_keys(self) -> list[str]:
        if self.filters["seeds"]:
            return sort_keys(self.case_keys, -np.ptp(list(self.scores.values()), axis=0), self.filters["reverse"])
        cases = self.report.shared_cases.values()
        mask = [
            all(self.filters[field] in ("", getattr(case, field)) for field in ("charge", "length")) for case in cases
        ]
        direction = 1 if METRICS[self.metric].higher_is_better else -1
        scores = {system: direction * values for system, values in self.scores.items()}
        return sort_by_score(self.case_keys, scores, self.system, np.array(mask), self.filters)

    def iter_examples(self, keys: Sequence[str]) -> Iterable[CaseExample]:
        highlighted = self.system, self.filters["versus"]
        runs = {name: self.runs[name] for name in order_systems(highlighted, self.runs)}
        cases = Case.objects.in_bulk([self.report.shared_cases[key].pk for key in keys])
        outputs = Output.objects.filter(run__in=runs.values(), case__in=cases)
        texts = {(run, key): text for run, key, text in outputs.values_list("run", "case__key", "masked")}
        for key in keys:
            case, row = cases[self.report.shared_cases[key].pk], self.case_keys.index(key)
            reference = normalize_candidate(case.masked_rationale)
            example_outputs = [
                ExampleOutput(
                    name,
                    mark_differences(normalize_candidate(texts[run.pk, key]), reference),
                    SCORE(score) if np.isfinite(score := self.scores[name][row]) else "",
                    name in highlighted,
                    attention_url=reverse("reports:attention", args=[run.pk, case.pk]) if has_attention(run) else "",
                )
                for name, run in runs.items()
            ]
            yield CaseExample(key, case.charge, case.fact, reference, example_outputs)


def _get_metric_title(metric: str) -> str:
    if kind := KIND_METRICS.get(metric):
        return f"{get_metric_title(metric.removesuffix(f'_{kind}'))} · {get_kind_title(kind)}"
    return get_metric_title(metric)
