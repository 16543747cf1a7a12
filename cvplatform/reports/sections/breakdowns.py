"""Automatic scores by kind of detail, by charge and by the reference's length."""

from collections.abc import Sequence

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from annotation.runs.metric_titles import get_metric_title
from cvplatform.reports.corpus import BREAKDOWN_METRICS, CorpusReport
from cvplatform.reports.document import Blocks, FigureBlock, HeadingBlock, ParagraphBlock, TableBlock
from cvplatform.reports.figures.charts import Chart, DotChart, LineChart
from cvplatform.reports.sections.automatic import build_scores_table, rank_by_metric, rank_by_primary_metric
from cvplatform.reports.sections.grid import RecordGrid
from cvplatform.reports.sections.ranking import resolve_requested_baseline
from modelzoo.stats.records import Record
from modelzoo.text.details import DetailKind

KIND_TITLES = {
    DetailKind.HARM: _("Degree of harm"),
    DetailKind.HARM_GRADE: _("Grade of injury"),
    DetailKind.DEATHS: _("Number of deaths"),
    DetailKind.SERIOUSLY_INJURED: _("Number seriously injured"),
    DetailKind.LIGHTLY_INJURED: _("Number lightly injured"),
    DetailKind.SLIGHTLY_INJURED: _("Number slightly injured"),
    DetailKind.LIABILITY: _("Share of liability"),
    DetailKind.AMOUNT: _("Tier of amount"),
    DetailKind.QUANTITY: _("Tier of quantity"),
    DetailKind.GRAVITY: _("Gravity"),
    DetailKind.CONSEQUENCE: _("Consequence"),
    DetailKind.STAGE: _("Attempted or completed"),
    DetailKind.REPEATED: _("Repeatedly (多次)"),
    DetailKind.JOINTLY: _("With others"),
    DetailKind.ENTRY: _("Entering a home"),
    DetailKind.PICKPOCKETING: _("Pickpocketing"),
    DetailKind.ARMED: _("Armed"),
    DetailKind.FLIGHT: _("Fleeing the scene"),
    DetailKind.DRUNK: _("Drunk"),
    DetailKind.UNLICENSED: _("Unlicensed"),
}


def get_kind_title(kind: str) -> str:
    return str(KIND_TITLES.get(DetailKind(kind), kind))


def build_details(report: CorpusReport) -> Blocks:
    yield ParagraphBlock(
        gettext(
            "A detail decides a charge or its tier: 轻伤, 数额巨大, 多次. Precision is the share of a system's details "
            "that the reference also states, and recall the share of the reference's that the system states. The "
            "contradiction rate is the share of outputs that give another value than the reference, among those that "
            "state a kind of detail which it states too; lower is better."
        )
    )
    yield ParagraphBlock(
        gettext(
            "The checker reads the fact in place of the reference. It gives the share of a system's details that the "
            "fact supports, the share of its outputs with a detail that the fact contradicts, and the share that state "
            "the elements of their charge."
        )
    )
    if any(seeds[0].system == "grounded" for seeds in report.runs.values()):
        yield ParagraphBlock(describe_grounded_bias(), "warning")
    baseline = resolve_requested_baseline(report, rank_by_primary_metric(report))
    # xgettext:no-python-format
    caption = gettext("All kinds of detail together, in per cent, with 95% intervals.")
    yield build_scores_table(report, "details", caption, rank_by_metric(report, "details"), baseline)
    for metric in ("detail_recall", "detail_precision", "detail_contradiction"):
        yield from _build_kind_breakdown(report, metric)


def describe_grounded_bias() -> str:
    return gettext(
        "The detail scores and the checker share their notion of a detail with grounded, which may flatter it."
    )


def build_breakdowns(report: CorpusReport) -> Blocks:
    yield HeadingBlock(gettext("By charge"))
    yield _build_group_table(report, report.score_by_charge(), "charge", "bleu")
    yield HeadingBlock(gettext("By the length of the reference"))
    for metric in BREAKDOWN_METRICS:
        yield _build_group_table(report, report.score_by_length(), "length", metric)


def _build_kind_breakdown(report: CorpusReport, metric: str) -> Blocks:
    records = [record for record in report.score_by_kind() if record["metric"] == metric]
    kinds = {record["kind"] for record in records if record["value"] is not None}
    if metric == "detail_contradiction":  # a kind with one value can be missed or invented, but not contradicted
        kinds = {record["kind"] for record in records if record["value"]}
    if not kinds:
        return
    grid = RecordGrid([record for record in records if record["kind"] in kinds], "kind")
    title = get_metric_title(metric)
    labels = list(map(get_kind_title, grid.groups))
    rows = grid.build_rows(
        lambda kind, system: report.get_cases_url(metric=f"{metric}_{kind}", system=system), labels, "in_references"
    )
    caption = gettext("%(metric)s for each kind of detail, in per cent.") % {"metric": title}
    yield HeadingBlock(title)
    figure = FigureBlock(f"kinds-{metric}", "", DotChart(labels, grid.get_series(), title))
    yield TableBlock(caption, [gettext("Detail"), gettext("In references"), *grid.systems], rows, figure)


def _build_group_table(report: CorpusReport, records: Sequence[Record], field: str, metric: str) -> TableBlock:
    grid = RecordGrid([record for record in records if record["metric"] == metric], field)
    title = get_metric_title(metric)
    chart: Chart
    if field == "charge":
        x_label, caption = gettext("Charge"), gettext("%(metric)s on characters, for the commonest charges.")
        chart = DotChart(grid.groups, grid.get_series(), title)
    else:
        x_label = gettext("Words")
        caption = gettext("%(metric)s on characters, by the number of words in the reference.")
        chart = LineChart(grid.groups, grid.get_series(), x_label, title)
    caption %= {"metric": title}
    rows = grid.build_rows(lambda group, system: report.get_cases_url(metric=metric, system=system, **{field: group}))
    return TableBlock(
        caption, [x_label, gettext("Cases"), *grid.systems], rows, FigureBlock(f"{field}-{metric}", "", chart)
    )
