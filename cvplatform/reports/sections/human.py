"""Ratings: the finding, the paper's Table 2, and for each criterion its means, distributions and pairs."""

from collections import Counter
from itertools import pairwise

import numpy as np
from django.utils.translation import gettext as _

from annotation.studies.models import Criterion, ErrorCategory, ScaleType
from cvplatform.reports import formatting
from cvplatform.reports.document import Blocks, FigureBlock, HeadingBlock, ParagraphBlock, TableBlock, TableCell
from cvplatform.reports.figures.charts import DotChart, StackedBarChart
from cvplatform.reports.figures.colors import DIVERGING
from cvplatform.reports.formatting import PERCENT, POINTS, format_stars, join_sentences, make_p_cell
from cvplatform.reports.sections import automatic, correlations, methods
from cvplatform.reports.sections.findings import (
    describe_finding,
    describe_scope,
    get_number_format,
    get_title_with_unit,
    rank_by_criterion,
    sort_criteria,
)
from cvplatform.reports.sections.grid import RecordGrid
from cvplatform.reports.sections.ranking import (
    PairwiseTests,
    SystemRanking,
    build_differences_figure,
    choose_baseline,
    describe_marks,
    resolve_requested_baseline,
)
from cvplatform.reports.study import StudyReport
from modelzoo.stats.human import ANY_RATERS
from modelzoo.stats.records import Record

BIN_COUNT = 5


def build_summary(report: StudyReport) -> Blocks:
    primary, *others = sort_criteria(report)
    yield ParagraphBlock(join_sentences(describe_finding(report, primary)), "finding")
    yield from (ParagraphBlock(join_sentences(describe_finding(report, criterion))) for criterion in others)
    yield ParagraphBlock(join_sentences([*describe_scope(report), *methods.describe_exclusions(report)]), "quiet")
    default = choose_baseline(report, rank_by_criterion(report, primary, include_reference=False))
    baseline = resolve_requested_baseline(report, rank_by_criterion(report, primary), default)
    yield HeadingBlock(_("Human judgement"))
    yield _build_overall_table(report, primary, baseline)
    if report.automatic and report.automatic.get_metadata()["compared"]:
        yield from automatic.build_overall_scores(report.automatic, baseline)
    yield from correlations.build_regressions(report)


def build_ratings(report: StudyReport) -> Blocks:
    for number, criterion in enumerate(report.criteria, 1):
        ranking = rank_by_criterion(report, criterion)
        yield HeadingBlock(criterion.title)
        yield _build_means_table(report, criterion, ranking, number)
        if criterion.scale != ScaleType.BINARY:
            yield _build_distribution_table(report, criterion, ranking, number)
        if len(ranking.systems) > 1:
            yield _build_pairs_table(report, criterion, ranking, number)


def build_breakdowns(report: StudyReport) -> Blocks:
    charges = {
        criterion: records for criterion in report.criteria if (records := report.score_by_charge(criterion.name))
    }
    if not charges and not report.count_errors():
        yield ParagraphBlock(_("This study has neither charges nor marked errors to break down."), "quiet")
    for number, (criterion, records) in enumerate(charges.items(), 1):
        yield HeadingBlock(_("%(criterion)s by charge") % {"criterion": criterion.title})
        yield _build_charge_table(
            report, criterion, RecordGrid(records, "charge", "mean", get_number_format(criterion)), number
        )
    if report.count_errors():
        yield HeadingBlock(_("Marked errors"))
        yield _build_errors_table(report)


def _build_overall_table(report: StudyReport, primary: Criterion, baseline: str) -> TableBlock:
    rankings = {criterion: rank_by_criterion(report, criterion) for criterion in report.criteria}
    rated = [system for system in report.systems if any(system in ranking.scores for ranking in rankings.values())]
    rows = [
        [
            TableCell(system),
            *(
                get_number_format(criterion).make_cell(
                    ranking.scores.get(system),
                    "mean",
                    mark=format_stars(ranking.pairs.get(system, baseline)),
                    is_bold=rank_by_criterion(report, criterion, include_reference=False).is_leader(system),
                    url=report.get_cases_url(criterion=criterion.name, system=system),
                )
                for criterion, ranking in rankings.items()
            ),
        ]
        for system in rated
    ]
    # xgettext:no-python-format
    caption = [_("Mean ratings, with 95% intervals for these raters.")]
    has_reference = any(report.systems[system].reference for system in rated)
    caption += [formatting.get_bold_note(has_reference), describe_marks(baseline)] if len(rows) > 1 else []
    figure = rankings[primary].build_figure("ratings", get_title_with_unit(primary), get_number_format(primary))
    return TableBlock(join_sentences(caption), [_("System"), *map(get_title_with_unit, rankings)], rows, figure)


def _build_means_table(report: StudyReport, criterion: Criterion, ranking: SystemRanking, number: int) -> TableBlock:
    ranked = {system: ranking.scores[system] for system in ranking.systems}
    rows = [
        [
            TableCell(system),
            formatting.make_rank_cell(mean),
            get_number_format(criterion).make_cell(
                mean, "mean", url=report.get_cases_url(criterion=criterion.name, system=system)
            ),
            TableCell(POINTS(mean["z"])),
            formatting.make_count_cell(mean["n"]),
        ]
        for system, mean in ranked.items()
    ]
    caption = _(
        "%(criterion)s. A range of ranks covers the systems that cannot be told apart. z evens out strict and lenient "
        "raters: it is the distance from a rater's own mean, in standard deviations."
    ) % {"criterion": get_title_with_unit(criterion)}
    figure = ranking.build_figure(f"means-{number}", get_title_with_unit(criterion), get_number_format(criterion))
    return TableBlock(caption, [_("System"), _("Rank"), _("Mean"), "z", _("Cases")], rows, figure)


def bin_rating_counts(records: list[Record], criterion: Criterion) -> dict[tuple[float, float], Counter[str]]:
    """Return rating counts by system for each (low, high) bin. On a short scale each value has its own bin."""
    values = {record["value"] for record in records}
    if criterion.scale != ScaleType.INTERVAL and criterion.high - criterion.low < len(DIVERGING):
        values |= set(np.arange(criterion.low, criterion.high + 1).tolist())
    bins = [(value, value) for value in sorted(values)]
    if len(values) > len(DIVERGING):
        bins = list(pairwise(np.linspace(criterion.low, criterion.high, BIN_COUNT + 1).tolist()))
    counts: dict[tuple[float, float], Counter[str]] = {value_bin: Counter() for value_bin in bins}
    for record in records:
        value_bin = next((value_bin for value_bin in bins if record["value"] <= value_bin[1]), bins[-1])
        counts[value_bin][record["system"]] += record["count"]
    return counts


def format_bin(value_bin: tuple[float, float]) -> str:
    return f"{value_bin[0]:g}" if value_bin[0] == value_bin[1] else f"≤ {value_bin[1]:.4g}"


def _build_distribution_table(
    report: StudyReport, criterion: Criterion, ranking: SystemRanking, number: int
) -> TableBlock:
    counts = bin_rating_counts(report.count_values(criterion.name), criterion)
    totals = sum(counts.values(), Counter[str]())

    def make_cell(system: str, value_bin: tuple[float, float]) -> TableCell:
        above = None if value_bin[0] in (value_bin[1], criterion.low) else value_bin[0]
        bounds = (
            {"value": value_bin[0]} if value_bin[0] == value_bin[1] else {"above": above, "upper_bound": value_bin[1]}
        )
        url = report.get_cases_url(criterion=criterion.name, system=system, **bounds)
        return TableCell(f"{counts[value_bin][system]:,}", url=url if counts[value_bin][system] else "")

    rows = [[TableCell(system), *(make_cell(system, value_bin) for value_bin in counts)] for system in ranking.systems]
    shares = {
        format_bin(value_bin): [100 * n[system] / totals[system] for system in ranking.systems]
        for value_bin, n in counts.items()
    }
    figure = FigureBlock(
        f"distribution-{number}", "", StackedBarChart(ranking.systems, dict(shares), _("Share of ratings (%)"))
    )
    caption = _("%(criterion)s: how often each rating was given.") % {"criterion": criterion.title}
    return TableBlock(caption, [_("System"), *shares], rows, figure)


def _build_pairs_table(report: StudyReport, criterion: Criterion, ranking: SystemRanking, number: int) -> TableBlock:
    tests, general = ranking.pairs.select_pairs(ranking.systems), rank_by_criterion(report, criterion, ANY_RATERS).pairs
    leave_one_out = PairwiseTests(report.leave_one_rater_out(criterion.name))

    def get_url(test: Record) -> str:
        pair = {"system": test["a"], "versus": test["b"], "without_rater": test.get("rater")}
        return report.get_cases_url(criterion=criterion.name, **pair)

    rows = [
        [
            TableCell(test["a"]),
            TableCell(test["b"]),
            get_number_format(criterion).make_cell(test, "difference", url=get_url(test)),
            make_p_cell(test),
            make_p_cell(general_test),
            make_p_cell(worst_test, url=get_url(worst_test)),
        ]
        for test, general_test, worst_test in zip(
            tests, general.select_pairs(ranking.systems), leave_one_out.select_pairs(ranking.systems), strict=True
        )
    ]
    header = [_("Ahead"), _("Behind"), _("Difference"), _("p, these raters"), _("p, any raters"), _("p, less one")]
    caption = _(
        "%(criterion)s: paired differences and Holm-corrected p-values, for these raters on new cases, for raters in "
        "general, and at worst when any one rater is left out."
    ) % {"criterion": get_title_with_unit(criterion)}
    return TableBlock(
        caption,
        header,
        rows,
        build_differences_figure(
            f"pairs-{number}", tests, get_title_with_unit(criterion), get_number_format(criterion)
        ),
        label_columns=2,
    )


def _build_charge_table(report: StudyReport, criterion: Criterion, grid: RecordGrid, number: int) -> TableBlock:
    rows = grid.build_rows(
        lambda charge, system: report.get_cases_url(criterion=criterion.name, system=system, charge=charge)
    )
    caption = _("%(criterion)s by charge, with 95%% intervals.") % {"criterion": get_title_with_unit(criterion)}
    figure = FigureBlock(
        f"charge-{number}", "", DotChart(grid.groups, grid.get_series(), get_title_with_unit(criterion))
    )
    return TableBlock(caption, [_("Charge"), _("Cases"), *grid.systems], rows, figure)


def _build_errors_table(report: StudyReport) -> TableBlock:
    grid = RecordGrid(report.count_errors(), "fault", number_format=PERCENT)
    labels = [str(ErrorCategory(fault).label) for fault in grid.groups]
    rows = grid.build_rows(lambda fault, system: report.get_cases_url(system=system, fault=fault), labels)
    caption = _(
        "The share of a system's readings (one rater, one output) in which the rater marked such an error, in "
        "per cent. Marking is optional, so these are lower bounds."
    )
    figure = FigureBlock("errors", "", DotChart(labels, grid.get_series(), _("Share of readings (%)")))
    return TableBlock(caption, [_("Error"), _("Readings"), *grid.systems], rows, figure)
