"""Plain-language findings on the ratings of one criterion."""

import math
from collections.abc import Iterator

from django.utils.translation import gettext as _

from annotation.studies.models import Criterion, ScaleType
from cvplatform.reports import formatting
from cvplatform.reports.formatting import PERCENT, POINTS, SCORE, NumberFormat, append_parenthetical, format_list
from cvplatform.reports.sections.ranking import PairwiseTests, SystemRanking
from cvplatform.reports.study import StudyReport
from modelzoo.stats.human import ANY_RATERS, THESE_RATERS
from modelzoo.stats.inference import is_significant


def get_number_format(criterion: Criterion) -> NumberFormat:
    if criterion.scale == ScaleType.BINARY:
        return PERCENT
    span = criterion.high - criterion.low
    if 0 < span < 1:
        return NumberFormat(POINTS.digits - math.floor(math.log10(span)))
    return SCORE if span > 20 else POINTS


def get_title_with_unit(criterion: Criterion) -> str:
    return append_parenthetical(criterion.title, "%") if criterion.scale == ScaleType.BINARY else criterion.title


def sort_criteria(report: StudyReport) -> list[Criterion]:
    """Return the criteria with binary ones first: one such as adoptability is the primary outcome."""
    return sorted(report.criteria, key=lambda criterion: criterion.scale != ScaleType.BINARY)


def rank_by_criterion(
    report: StudyReport, criterion: Criterion, scope: str = THESE_RATERS, include_reference: bool = True
) -> SystemRanking:
    means = [
        mean
        for mean in report.compute_means(criterion.name)
        if include_reference or not report.systems[mean["system"]].reference
    ]
    return SystemRanking(
        means, (test for test in report.compare_systems(criterion.name) if test["scope"] == scope), "mean"
    )


def describe_finding(report: StudyReport, criterion: Criterion) -> Iterator[str]:
    ranking = rank_by_criterion(report, criterion, include_reference=False)
    if ranking.systems:
        yield from _describe_lead(criterion, ranking)
        yield from ranking.describe_significance()
        yield _describe_disjoint_raters(report, criterion, ranking)
    if ranking.list_outperformed():
        yield _describe_generalization(report, criterion, ranking)
        yield _describe_rater_sensitivity(report, criterion, ranking)
    for mean in report.compute_means(criterion.name):
        if report.systems[mean["system"]].reference:
            yield _("The judges' own rationales get %(value)s.") % {"value": _format_value(criterion, mean["mean"])}


def describe_scope(report: StudyReport) -> Iterator[str]:
    sizes = report.get_sizes()
    yield _(
        "This rests on %(cases)s and %(raters)s. Unless it says otherwise, it tells what these same raters would say "
        "of new cases like these."
    ) % {
        "cases": formatting.format_case_count(sizes["cases"]),
        "raters": formatting.format_rater_count(sizes["raters"]),
    }
    if any(
        mean["n"] < sizes["cases"] for criterion in report.criteria for mean in report.compute_means(criterion.name)
    ):
        yield _("Not every system was rated on every case, so each test uses the cases that its two systems share.")


def _format_value(criterion: Criterion, value: float) -> str:
    return (
        NumberFormat(0, 100)(value) + "%"
        if criterion.scale == ScaleType.BINARY
        else get_number_format(criterion)(value)
    )


def _describe_lead(criterion: Criterion, ranking: SystemRanking) -> Iterator[str]:
    leaders = [system for system in ranking.systems if ranking.is_leader(system)]
    rest = ranking.systems[len(leaders) :]
    parameters = {
        "criterion": criterion.title,
        "leader": format_list(leaders),
        "value": _format_value(criterion, ranking.get_value(leaders[0])),
    }
    if len(leaders) > 1:
        yield _("On “%(criterion)s”, %(leader)s share the highest rating, %(value)s.") % parameters
    elif not rest:
        yield _("On “%(criterion)s”, %(leader)s gets %(value)s.") % parameters
    else:
        parameters |= {"next": rest[0], "next_value": _format_value(criterion, ranking.get_value(rest[0]))}
        if criterion.scale == ScaleType.BINARY:
            sentence = _(
                "On “%(criterion)s”, %(leader)s does best: raters say yes to %(value)s of its texts, against "
                "%(next_value)s for the runner-up, %(next)s."
            )
        else:
            sentence = _(
                "On “%(criterion)s”, %(leader)s is rated highest: %(value)s on a scale of %(low)s to %(high)s, against "
                "%(next_value)s for the runner-up, %(next)s."
            )
        yield sentence % (parameters | {"low": f"{criterion.low:g}", "high": f"{criterion.high:g}"})


def _describe_disjoint_raters(report: StudyReport, criterion: Criterion, ranking: SystemRanking) -> str:
    leader, *others = ranking.systems
    if not (
        disjoint := [other for other in others if other in report.find_disjoint_rater_systems(criterion.name)[leader]]
    ):
        return ""
    sentence = _("No rater of %(leader)s also rated %(systems)s, so that difference may be one between raters.")
    return sentence % {"leader": leader, "systems": format_list(disjoint)}


def _describe_generalization(report: StudyReport, criterion: Criterion, ranking: SystemRanking) -> str:
    general, outperformed = rank_by_criterion(report, criterion, ANY_RATERS), ranking.list_outperformed()
    confirmed = [
        other for other in outperformed if general.is_significantly_better(general.pairs.get(ranking.systems[0], other))
    ]
    if confirmed == outperformed:
        return _("That also holds for raters in general.")
    if confirmed:
        return _("For raters in general, only its lead over %(systems)s is shown.") % {
            "systems": format_list(confirmed)
        }
    return _("It would take more raters to show that this holds for raters in general.")


def _describe_rater_sensitivity(report: StudyReport, criterion: Criterion, ranking: SystemRanking) -> str:
    leave_one_out = PairwiseTests(report.leave_one_rater_out(criterion.name))
    tests = {
        other: test for other in ranking.list_outperformed() if (test := leave_one_out.get(ranking.systems[0], other))
    }
    if report.get_sizes()["raters"] < 2:
        return ""
    unstable = [
        other for other, test in tests.items() if not (is_significant(test) and test["smallest"] * test["largest"] > 0)
    ]
    if not unstable:
        return _("It survives leaving out any one rater.")
    return _("Its lead over %(systems)s does not survive leaving out one of the raters.") % {
        "systems": format_list(unstable)
    }
