"""Inter-rater agreement and statistical power."""

from collections.abc import Iterator

from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from annotation.studies.models import Criterion, ScaleType
from cvplatform.reports import formatting
from cvplatform.reports.document import Blocks, FigureBlock, HeadingBlock, ParagraphBlock, TableBlock, TableCell
from cvplatform.reports.figures.charts import DotChart, IntervalChart
from cvplatform.reports.formatting import POINTS, NumberFormat, join_sentences
from cvplatform.reports.sections.findings import get_number_format, get_title_with_unit, rank_by_criterion
from cvplatform.reports.sections.human import bin_rating_counts, format_bin
from cvplatform.reports.study import StudyReport
from modelzoo.stats.agreement import ALL_RATERS, MAX_RATER_PAIRS
from modelzoo.stats.inference import is_significant
from modelzoo.stats.records import Record

ALPHA_BY_SCALE = {
    ScaleType.BINARY: "alpha_nominal",
    ScaleType.ORDINAL: "alpha_ordinal",
    ScaleType.INTERVAL: "alpha_interval",
}
MIN_RELIABLE_ALPHA, MIN_TENTATIVE_ALPHA = 0.8, 0.667  # Krippendorff's customary thresholds
STATISTIC_TITLES = {
    "alpha_nominal": _("Krippendorff's α, nominal"),
    "alpha_ordinal": _("Krippendorff's α, ordinal"),
    "alpha_interval": _("Krippendorff's α, interval"),
    "raw_agreement": _("Raw agreement"),
    "fleiss_kappa": _("Fleiss' κ"),
    **{f"icc{form}{mean}": f"ICC({form},{mean or 1})" for mean in ("", "k") for form in "123"},
}
MIN_DOMINANT_SHARE = 0.75
MAX_DISPLAYED_PAIRS = 10


def build_agreement(report: StudyReport) -> Blocks:
    yield ParagraphBlock(
        gettext(
            "Raw agreement is how often two raters give an output the very same rating. α and κ discount what chance "
            "would give: 1 is perfect and 0 is chance. ICC(·,1) is the reliability of one rater, and ICC(·,k) that of "
            "the raters' mean. A text that several systems wrote counts once."
        )
    )
    for number, criterion in enumerate(report.criteria, 1):
        records = report.compute_agreement(criterion.name)
        overall = {record["statistic"]: record for record in records if record["raters"] == ALL_RATERS}
        yield HeadingBlock(criterion.title)
        yield ParagraphBlock(join_sentences(_describe_agreement(report, criterion, overall)))
        if overall["raw_agreement"]["value"] is not None:
            pairs = [record for record in records if record["raters"] != ALL_RATERS]
            yield _build_agreement_table(report, criterion, overall, pairs, number)


def build_planning(report: StudyReport) -> Blocks:
    yield ParagraphBlock(
        gettext(
            # xgettext:no-python-format
            "For neighbours in the ranking: the smallest difference that this study has an 80% chance to detect, and "
            "how many more cases would give that chance if the true difference is the one seen so far. A pilot's "
            "differences are rough, so take these as orders of magnitude. Fix the number of cases beforehand: stopping "
            "as soon as a result is significant makes false findings likelier."
        )
    )
    for number, criterion in enumerate(report.criteria, 1):
        if pairs := report.estimate_power(criterion.name):
            yield HeadingBlock(criterion.title)
            yield _build_planning_table(report, criterion, pairs, number)


def _describe_agreement(report: StudyReport, criterion: Criterion, overall: dict[str, Record]) -> Iterator[str]:
    alpha, raw = overall[ALPHA_BY_SCALE[ScaleType(criterion.scale)]], overall["raw_agreement"]["value"]
    if alpha["value"] is None:
        yield gettext("Agreement is undefined: %(reason)s.") % {"reason": gettext(alpha["reason"])}
    else:
        yield _get_alpha_template(alpha["value"]) % {"alpha": POINTS(alpha["value"])}
    bins = bin_rating_counts(report.count_distinct_text_values(criterion.name), criterion)
    counts = {format_bin(value_bin): by_system.total() for value_bin, by_system in bins.items()}
    if raw is not None:
        yield gettext("Two raters give the same rating %(share)s%% of the time.") % {"share": NumberFormat(0, 100)(raw)}
        if (
            min(raw, max(counts.values()) / sum(counts.values())) >= MIN_DOMINANT_SHARE
            and (alpha["value"] or 0) < MIN_TENTATIVE_ALPHA
        ):
            yield gettext("Both can be true: where nearly all ratings are alike, chance alone would agree as often.")
    frequencies = [gettext("%(value)s (×%(n)s)") % {"value": value, "n": f"{n:,}"} for value, n in counts.items() if n]
    yield gettext("Ratings given: %(counts)s.") % {"counts": formatting.format_list(frequencies, len(frequencies))}


def _get_alpha_template(alpha: float) -> str:
    if alpha >= MIN_RELIABLE_ALPHA:
        return gettext("Raters agree well (α = %(alpha)s).")
    if alpha >= MIN_TENTATIVE_ALPHA:
        return gettext("Raters agree fairly well (α = %(alpha)s).")
    return gettext("Agreement is below the customary 0.667 (α = %(alpha)s), so rely on averages, not single ratings.")


def _build_agreement_table(
    report: StudyReport, criterion: Criterion, overall: dict[str, Record], pairs: list[Record], number: int
) -> TableBlock:
    statistics = [
        name
        for name in STATISTIC_TITLES
        if name == ALPHA_BY_SCALE[ScaleType(criterion.scale)] or not name.startswith("alpha")
    ]
    records = {str(STATISTIC_TITLES[name]): overall[name] for name in statistics}
    for pair in sorted(pairs, key=lambda pair: -pair["n"])[:MAX_DISPLAYED_PAIRS]:
        records[gettext("Cohen's κ, %(raters)s") % {"raters": pair["raters"].replace("|", " · ")}] = pair
    rows = []
    for label, record in records.items():
        url = report.get_cases_url(criterion=criterion.name, raters=record["raters"])
        rows.append([TableCell(label), POINTS.make_cell(record, url=url), formatting.make_count_cell(record["n"])])
    caption = [
        gettext("%(criterion)s: agreement, with 95%% intervals. Cohen's κ has quadratic weights.")
        % {"criterion": criterion.title}
    ]
    if len(pairs) > MAX_DISPLAYED_PAIRS:
        caption.append(
            gettext("The pairs of raters who share most outputs are shown; the JSON has up to %(n)s.")
            % {"n": MAX_RATER_PAIRS}
        )
    chart = IntervalChart(
        [POINTS.make_interval(*item) for item in records.items()], criterion.title, has_zero_line=True
    )
    header = [gettext("Statistic"), gettext("Value"), gettext("Outputs")]
    return TableBlock(join_sentences(caption), header, rows, FigureBlock(f"agreement-{number}", "", chart))


def _build_planning_table(report: StudyReport, criterion: Criterion, pairs: list[Record], number: int) -> TableBlock:
    tests, number_format = rank_by_criterion(report, criterion).pairs, get_number_format(criterion)

    def make_more_cases_cell(pair: Record) -> TableCell:
        if (test := tests.get(pair["a"], pair["b"])) and is_significant(test):
            return TableCell("–", gettext("told apart already"))
        if pair["more_cases"] is None:
            return formatting.make_undefined_cell(pair)
        return formatting.make_count_cell(float(f"{pair['more_cases']:.2g}"))

    rows = []
    for pair in pairs:
        url = report.get_cases_url(criterion=criterion.name, system=pair["a"], versus=pair["b"])
        cells = [
            number_format.make_cell(pair, "difference", url=url),
            number_format.make_cell(pair, "detectable"),
            make_more_cases_cell(pair),
        ]
        rows.append([TableCell(pair["a"]), TableCell(pair["b"]), *cells])
    fields = {gettext("Difference"): "difference", gettext("Detectable"): "detectable"}
    series = {
        title: [pair[field] and pair[field] * number_format.factor for pair in pairs] for title, field in fields.items()
    }
    chart = DotChart([f"{pair['a']}\n− {pair['b']}" for pair in pairs], dict(series), get_title_with_unit(criterion))
    header = [gettext("Ahead"), gettext("Behind"), *fields, gettext("More cases")]
    caption = gettext("%(criterion)s: what the study can detect.") % {"criterion": get_title_with_unit(criterion)}
    return TableBlock(caption, header, rows, FigureBlock(f"planning-{number}", "", chart), label_columns=2)
