"""Correlations between metrics and ratings: the paper's Figure 7, and its robustness."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from annotation.runs.metric_titles import get_metric_title
from annotation.studies.models import Criterion
from cvplatform.reports.document import Blocks, FigureBlock, HeadingBlock, ParagraphBlock, TableBlock, TableCell
from cvplatform.reports.figures.charts import DotChart, IntervalChart, RegressionChart, RegressionPanel
from cvplatform.reports.formatting import POINTS, format_list, format_p_statement, join_sentences, make_p_cell
from cvplatform.reports.sections.breakdowns import describe_grounded_bias
from cvplatform.reports.sections.findings import get_number_format, get_title_with_unit, sort_criteria
from cvplatform.reports.sections.ranking import PairwiseTests
from cvplatform.reports.study import StudyReport
from modelzoo.metrics import METRICS
from modelzoo.stats.correlation import MIN_POINTS
from modelzoo.stats.inference import ALPHA, is_significant
from modelzoo.stats.records import Record

METHOD_TITLES = {"pearson": _("Pearson's r"), "spearman": _("Spearman's ρ"), "kendall": _("Kendall's τ")}
LEVEL_TITLES = {
    "system": _("By system"),
    "output": _("By output"),
    "within_system": _("Within a system"),
    "within_case": _("Within a case"),
}
MAX_PLOTTED_METRICS = 4
MAX_PLOTTED_CRITERIA = 6


def build_regressions(report: StudyReport) -> Blocks:
    criteria = sort_criteria(report)[:MAX_PLOTTED_CRITERIA]
    by_name = _group_by_metric(report, report.leave_one_system_out(criteria[0].name))
    scored = _group_by_metric(report, report.list_system_points(criteria[0].name))
    metrics = sorted(scored, key=lambda metric: by_name[metric][0]["value"] is None)[:MAX_PLOTTED_METRICS]
    if not metrics:
        return
    yield HeadingBlock(gettext("Metrics against ratings"))
    estimates = by_name[metrics[0]]
    yield ParagraphBlock(
        join_sentences(_describe_system_correlation(get_study_metric_title(report, metrics[0]), criteria[0], estimates))
    )
    if estimates[0]["n"] >= MIN_POINTS:
        panels = [list(_build_panels(report, criterion, metrics)) for criterion in criteria]
        chart = RegressionChart(
            list(map(get_title_with_unit, criteria)), [get_study_metric_title(report, name) for name in metrics], panels
        )
        caption = gettext(
            "Each system's score on its rated cases against its mean rating, with the least-squares line."
        )
        yield FigureBlock("regressions", caption, chart)


def build_correlations(report: StudyReport) -> Blocks:
    if not any(report.compute_correlations(criterion.name, "raw") for criterion in report.criteria):
        yield ParagraphBlock(
            gettext("No metric has scored these outputs. Scores computed elsewhere can be added."), "quiet"
        )
        return
    yield ParagraphBlock(
        gettext(
            "A metric can put systems in the right order and still say little about a single text. “By output” pools "
            "all rated outputs, counting a shared text once. “Within a system” asks whether it finds one system's good "
            "and bad outputs, and “within a case” whether it picks the better text for one case. Intervals resample "
            "cases, and take these systems as given."
        )
    )
    if any(system.run and system.run.system == "grounded" for system in report.systems.values()):
        yield ParagraphBlock(describe_grounded_bias(), "warning")
    for number, criterion in enumerate(report.criteria, 1):
        records = [
            record
            for record in report.compute_correlations(criterion.name, "raw")
            if record["method"] == report.options.method
        ]
        yield HeadingBlock(criterion.title)
        yield ParagraphBlock(join_sentences(_describe_best_metric(report, criterion)))
        yield _build_correlations_table(report, criterion, _group_by_metric(report, records), number)
        yield from _build_leave_one_out(report, criterion, number)


def _group_by_metric(report: StudyReport, records: Iterable[Record]) -> dict[str, list[Record]]:
    """Group `records` by metric, without the built-in metrics of the token unit that is not selected."""
    other = {"characters": "words", "words": "characters"}[report.options.tokens]
    grouped = defaultdict(list)
    for record in records:
        if not (
            report.has_built_in_scores() and record["metric"] in METRICS and METRICS[record["metric"]].group == other
        ):
            grouped[record["metric"]].append(record)
    return grouped


def _find_weakest_correlation(estimates: Sequence[Record]) -> Record | None:
    """Return the leave-one-out estimate with the weakest correlation. `estimates[0]` includes all systems."""
    overall, *leave_one_out = estimates
    defined = [estimate for estimate in leave_one_out if estimate["value"] is not None and overall["value"] is not None]
    return min(defined, key=lambda estimate: estimate["value"] * overall["value"], default=None)


def _describe_system_correlation(metric: str, criterion: Criterion, estimates: Sequence[Record]) -> Iterator[str]:
    overall, weakest = estimates[0], _find_weakest_correlation(estimates)
    parameters = {"metric": metric, "criterion": criterion.title, "n": overall["n"]}
    if overall["value"] is None:
        sentence = gettext("The correlation of %(metric)s with “%(criterion)s” over systems is undefined: %(reason)s.")
        yield sentence % (parameters | {"reason": gettext(overall["reason"])})
        return
    sentence = gettext("Over %(n)s systems, %(metric)s and “%(criterion)s” correlate at r = %(r)s (%(p)s).")
    yield sentence % (parameters | {"r": POINTS(overall["value"]), "p": format_p_statement(overall["p"])})
    if overall["p"] >= ALPHA:
        yield gettext("That could be chance.")
    elif weakest:
        parameters = {
            "system": weakest["without"],
            "r": POINTS(weakest["value"]),
            "p": format_p_statement(weakest["p"]),
        }
        if weakest["p"] >= ALPHA:
            yield (
                gettext("That rests on one system: without %(system)s, r = %(r)s (%(p)s), which could be chance.")
                % parameters
            )
        else:
            yield (
                gettext("It survives leaving out any one system; at worst, without %(system)s, r = %(r)s.") % parameters
            )


def _build_panels(report: StudyReport, criterion: Criterion, metrics: Sequence[str]) -> Iterator[RegressionPanel]:
    points = _group_by_metric(report, report.list_system_points(criterion.name))
    estimates = _group_by_metric(report, report.leave_one_system_out(criterion.name))
    for metric in metrics:
        overall, factor = estimates[metric][0], get_number_format(criterion).factor
        title = (
            "" if overall["value"] is None else f"r = {POINTS(overall['value'])}, {format_p_statement(overall['p'])}"
        )
        yield RegressionPanel(
            title, {point["system"]: (point["mean"] * factor, point["score"]) for point in points[metric]}
        )


def _describe_best_metric(report: StudyReport, criterion: Criterion) -> Iterator[str]:
    """Describe the metric with the largest absolute Pearson's r: at output level if defined, else at system level."""
    defined = [
        record
        for record in report.compute_correlations(criterion.name, "raw")
        if record["method"] == "pearson" and record["value"]
    ]
    level = "output" if any(record["level"] == "output" for record in defined) else "system"
    by_name = {
        name: record
        for name, (record,) in _group_by_metric(
            report, (record for record in defined if record["level"] == level)
        ).items()
    }
    if not any(record["low"] and record["low"] * record["high"] > 0 for record in by_name.values()):
        yield gettext("%(level)s, no metric is shown to track these ratings.") % {"level": LEVEL_TITLES[level]}
        return
    best, *others = sorted(by_name, key=lambda name: -abs(by_name[name]["value"]))
    parameters = {
        "level": LEVEL_TITLES[level],
        "metric": get_study_metric_title(report, best),
        "r": POINTS(by_name[best]["value"]),
    }
    yield gettext("%(level)s, %(metric)s has the strongest correlation with these ratings (r = %(r)s).") % parameters
    tests = PairwiseTests(test for test in report.compare_metrics(criterion.name) if test["level"] == level)
    outperformed = [
        other
        for other in others
        if (test := tests.get(best, other)) and is_significant(test) and test["difference"] > 0
    ]
    if outperformed:
        yield gettext("It is significantly stronger than that of %(metrics)s.") % {
            "metrics": _format_metric_titles(report, outperformed)
        }
    if indistinguishable := [other for other in others if other not in outperformed]:
        yield gettext("It cannot be told apart from that of %(metrics)s.") % {
            "metrics": _format_metric_titles(report, indistinguishable)
        }


def get_study_metric_title(report: StudyReport, metric: str) -> str:
    """Return the title of `metric`. An imported study's "bleu" keeps its name, since it may not be our BLEU-4."""
    return get_metric_title(metric) if report.has_built_in_scores() else metric


def _format_metric_titles(report: StudyReport, metrics: Iterable[str]) -> str:
    return format_list([get_study_metric_title(report, metric) for metric in metrics])


def _get_cases_url(report: StudyReport, criterion: Criterion, metric: str, without: str | None = None) -> str:
    """Return the URL of the cases sorted by residual, or an empty string if `metric` has only system-level scores."""
    records = report.compute_correlations(criterion.name, "raw")
    if not any(record["metric"] == metric and record["level"] == "output" and record["n"] for record in records):
        return ""
    return report.get_cases_url(criterion=criterion.name, tracked=metric, without_system=without)


def _build_correlations_table(
    report: StudyReport, criterion: Criterion, by_metric: dict[str, list[Record]], number: int
) -> TableBlock:
    table = {metric: {record["level"]: record for record in records} for metric, records in by_metric.items()}
    levels = [level for level in LEVEL_TITLES if any(row[level]["value"] is not None for row in table.values())] or [
        "system"
    ]
    rows = []
    for metric, row in table.items():
        url = _get_cases_url(report, criterion, metric)
        rows.append(
            [
                TableCell(get_study_metric_title(report, metric)),
                *(POINTS.make_cell(row[level], url=url) for level in levels),
            ]
        )
    plotted_level, method = "output" if "output" in levels else levels[0], str(METHOD_TITLES[report.options.method])
    intervals = [
        POINTS.make_interval(get_study_metric_title(report, metric), row[plotted_level])
        for metric, row in table.items()
    ]
    chart = IntervalChart(intervals, f"{method} · {LEVEL_TITLES[plotted_level]}", has_zero_line=True)
    caption = gettext("%(method)s with “%(criterion)s” on the rated cases, with 95%% intervals.")
    caption %= {"method": method, "criterion": criterion.title}
    header = [gettext("Metric"), *(str(LEVEL_TITLES[level]) for level in levels)]
    return TableBlock(caption, header, rows, FigureBlock(f"correlations-{number}", "", chart))


def _build_leave_one_out(report: StudyReport, criterion: Criterion, number: int) -> Blocks:
    by_metric = _group_by_metric(report, report.leave_one_system_out(criterion.name))
    by_name = {
        name: (estimates[0], weakest)
        for name, estimates in by_metric.items()
        if (weakest := _find_weakest_correlation(estimates))
    }
    if not by_name:
        return
    rows = [
        [
            TableCell(get_study_metric_title(report, metric)),
            TableCell(weakest["without"]),
            POINTS.make_cell(overall, url=_get_cases_url(report, criterion, metric)),
            make_p_cell(overall, "p"),
            POINTS.make_cell(weakest, url=_get_cases_url(report, criterion, metric, weakest["without"])),
            make_p_cell(weakest, "p"),
        ]
        for metric, (overall, weakest) in by_name.items()
    ]
    all_title, without_title = gettext("r, all systems"), gettext("r, without it")
    series = {
        all_title: [pair[0]["value"] for pair in by_name.values()],
        without_title: [pair[1]["value"] for pair in by_name.values()],
    }
    caption = gettext(
        "Pearson's r with “%(criterion)s” by system, and without the one system that it owes most to. These p-values "
        "treat systems as a sample, and are not corrected."
    ) % {"criterion": criterion.title}
    titles = [get_study_metric_title(report, metric) for metric in by_name]
    figure = FigureBlock(f"without-one-{number}", "", DotChart(titles, dict(series), str(METHOD_TITLES["pearson"])))
    yield TableBlock(
        caption,
        [gettext("Metric"), gettext("Left out"), all_title, "p", without_title, "p"],
        rows,
        figure,
        label_columns=2,
    )
