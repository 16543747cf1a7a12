"""The methods section, for use in a paper, with signatures, seeds and exclusions."""

from collections.abc import Iterator

from django.utils.translation import gettext as _

from annotation.runs.metric_titles import get_metric_title
from cvplatform.reports import formatting
from cvplatform.reports.corpus import CorpusReport
from cvplatform.reports.document import Blocks, HeadingBlock, ParagraphBlock, TableBlock, TableCell
from cvplatform.reports.formatting import append_parenthetical, format_list, join_sentences
from cvplatform.reports.sections.automatic import describe_coverage
from cvplatform.reports.study import StudyReport
from modelzoo import __version__
from modelzoo.metrics.registry import SCORERS
from modelzoo.stats.resampling import RESAMPLES, SEED

RESAMPLING = {"resamples": f"{RESAMPLES:,}", "seed": SEED}


def build_corpus_methods(report: CorpusReport) -> Blocks:
    yield ParagraphBlock(join_sentences([*_describe_automatic_scoring(report), _describe_software()]))
    yield from _build_signatures()
    yield from _build_runs(report)


def build_study_methods(report: StudyReport) -> Blocks:
    yield ParagraphBlock(join_sentences([*_describe_design(report), *describe_exclusions(report)]))
    yield ParagraphBlock(join_sentences([*_describe_analysis(report), _describe_software()]))
    if report.automatic:
        yield ParagraphBlock(join_sentences(_describe_automatic_scoring(report.automatic)))
    if report.has_built_in_scores():
        yield from _build_signatures()
    if report.automatic:
        yield from _build_runs(report.automatic)


def describe_exclusions(report: StudyReport) -> Iterator[str]:
    metadata = report.get_metadata()
    kinds = {
        "excluded_raters": _("raters who were excluded or withdrew"),
        "cases_set_aside": _("cases set aside"),
        "practice": _("practice cases"),
        "checks": _("hidden checks"),
        "repeats": _("repeated cases"),
        "skips": _("skips"),
        "over_quota": _("answers beyond a case's quota"),
    }
    if exclusions := [
        append_parenthetical(title, f"{metadata[kind]:,}") for kind, title in kinds.items() if metadata[kind]
    ]:
        yield _("Left out of every figure: %(kinds)s.") % {"kinds": format_list(exclusions, max_items=len(kinds))}


def _describe_design(report: StudyReport) -> Iterator[str]:
    study, metadata = report.study, report.get_metadata()
    criteria = [
        append_parenthetical(criterion.title, f"{criterion.low:g}–{criterion.high:g}") for criterion in report.criteria
    ]
    yield _(
        "%(raters)s rated the outputs of %(systems)s systems for %(cases)s on %(criteria)s: %(ratings)s ratings."
    ) % {
        "raters": formatting.format_rater_count(metadata["raters"]),
        "systems": len(report.systems),
        "cases": formatting.format_case_count(metadata["cases"]),
        "criteria": format_list(criteria, max_items=len(criteria)),
        "ratings": f"{metadata['ratings']:,}",
    }
    if inferred := [criterion.title for criterion in report.criteria if criterion.scale_inferred]:
        yield _(
            "The scale of %(criteria)s was inferred from the values; the scale that raters saw may have been wider."
        ) % {"criteria": format_list(inferred, max_items=len(inferred))}
    if study.simulated:
        yield _("The ratings were simulated by a program.")
    if study.imported:
        yield _("They were collected elsewhere and imported.")
    else:
        yield _(
            "Cases were drawn at random with seed %(seed)s, and each was to have %(raters)s. Raters were blind to the "
            "systems, saw the outputs in balanced order, and rated identical outputs once."
        ) % {"seed": study.seed, "raters": formatting.format_rater_count(study.quota)}
        if study.charges:
            yield _("The draw was made within each of %(charges)s.") % {
                "charges": format_list(study.charges, len(study.charges))
            }
    if metadata["interim"]:
        yield _("The study had not closed, so these results are interim.")


def _describe_analysis(report: StudyReport) -> Iterator[str]:
    yield _(
        # xgettext:no-python-format
        "Means are over raters within an output, then over cases; their 95% intervals are Wilson's, with the "
        "effective sample size that the standard error over cases implies. z-scores are within rater and criterion. "
        "Systems are compared by two-sided paired t-tests on case means, which generalise to new cases for these "
        "raters. For raters in general, standard errors are clustered by case and by rater, with Banerjee's "
        "critical values. p-values are Holm-corrected over all pairs of systems within each criterion."
    )
    yield (
        _(
            "Agreement and correlations by output count a text that several systems wrote once; their 95%% intervals "
            "are percentiles of %(resamples)s bootstrap resamples of cases (seed %(seed)s)."
        )
        % RESAMPLING
    )
    if report.compare_metrics(report.criteria[0].name):
        yield _(
            "Metrics are compared on the size of Pearson's r, by a paired bootstrap over cases for outputs and by "
            "Williams's test for systems, Holm-corrected."
        )


def _describe_automatic_scoring(report: CorpusReport) -> Iterator[str]:
    yield _(
        "Outputs and references of the corpus %(corpus)s were scored with names, dates and numbers masked, and with "
        "the opening subject and closing punctuation dropped."
    ) % {"corpus": report.name}
    yield describe_coverage(report)
    yield (
        _(
            "Standard errors come from %(resamples)s paired bootstrap resamples of cases (seed %(seed)s). They give "
            "Wilson 95%% intervals for scores and two-sided t-tests for differences, Holm-corrected over all pairs of "
            "systems within each metric."
        )
        % RESAMPLING
    )
    if any(len(seeds) > 1 for seeds in report.runs.values()):
        yield _(
            "A system with several seeds is scored by their mean; the tests hold for these runs, not for new seeds."
        )


def _describe_software() -> str:
    return _("The analysis was made with CourtView %(version)s.") % {"version": __version__}


def _build_signatures() -> Blocks:
    rows = [
        [
            TableCell(
                format_list([get_metric_title(metric.name) for metric in scorer.metrics if metric.group != "kinds"])
            ),
            TableCell(scorer.signature),
        ]
        for scorer in SCORERS
    ]
    yield HeadingBlock(_("Signatures"))
    yield TableBlock(
        _("Scores are comparable only if their signatures are the same."),
        [_("Metric"), _("Signature")],
        rows,
        label_columns=2,
    )


def _build_runs(report: CorpusReport) -> Blocks:
    rows = [
        [
            TableCell(name),
            TableCell(run.preset or "–"),
            TableCell(run.device or "–"),
            TableCell(str(run.settings.get("seed", "–"))),
            TableCell(f"#{run.pk}", url=run.get_absolute_url()),
        ]
        for name, seeds in report.runs.items()
        for run in seeds
    ]
    yield HeadingBlock(_("Runs"))
    yield TableBlock(
        _("The runs behind this report."),
        [_("System"), _("Preset"), _("Device"), _("Seed"), _("Run")],
        rows,
        label_columns=3,
    )
