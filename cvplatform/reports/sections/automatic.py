"""Automatic scores: the finding, the paper's Tables 2 and 3, and the tests of all pairs."""

from collections.abc import Iterator, Sequence

from django.utils.translation import gettext as _

from annotation.runs.metric_titles import get_metric_title
from cvplatform.reports import formatting
from cvplatform.reports.corpus import CorpusReport
from cvplatform.reports.document import Blocks, FigureBlock, HeadingBlock, ParagraphBlock, TableBlock, TableCell
from cvplatform.reports.figures.charts import IntervalChart, IntervalRow
from cvplatform.reports.formatting import SCORE, NumberFormat, format_stars, join_sentences, make_p_cell
from cvplatform.reports.sections.ranking import (
    SystemRanking,
    build_differences_figure,
    choose_baseline,
    describe_marks,
    resolve_requested_baseline,
)
from modelzoo.metrics import METRICS
from modelzoo.stats.records import Record

ABLATIONS = ["label_s2s", "label_s2s_no_softmax", "label_s2s_no_hidden", "label_s2s_no_charge"]


def rank_by_metric(report: CorpusReport, group: str = "") -> dict[str, SystemRanking]:
    scores, tests = report.compare_on_metric_group(group or report.options.tokens)
    return {
        metric: SystemRanking(
            (score for score in scores if score["metric"] == metric),
            (test for test in tests if test["metric"] == metric),
            higher_is_better=METRICS[metric].higher_is_better,
        )
        for metric in dict.fromkeys(score["metric"] for score in scores)
    }


def rank_by_primary_metric(report: CorpusReport) -> SystemRanking:
    """Rank on the first metric, which determines the leader."""
    return next(iter(rank_by_metric(report).values()))


def build_summary(report: CorpusReport) -> Blocks:
    by_metric = rank_by_metric(report)
    yield ParagraphBlock(join_sentences(_describe_finding(report, by_metric)), "finding")
    yield ParagraphBlock(
        join_sentences(
            [_describe_contradictions(report), _("Only a rating study can say whether a judge would adopt them.")]
        )
    )
    yield from build_overall_scores(report, resolve_requested_baseline(report, rank_by_primary_metric(report)))
    yield from _build_ablation(report, by_metric)
    yield from _build_predicted_charges(report, by_metric)
    yield from _build_seed_spread(report, by_metric)
    yield from _build_external_scores(report)


def build_overall_scores(report: CorpusReport, baseline: str) -> Blocks:
    yield HeadingBlock(_("Automatic evaluation"))
    # xgettext:no-python-format
    caption = join_sentences([_("Scores out of 100, with 95% intervals."), describe_coverage(report)])
    baseline = choose_baseline(report, rank_by_primary_metric(report), baseline)
    yield build_scores_table(report, "scores", caption, rank_by_metric(report), baseline)


def build_pairwise_tests(report: CorpusReport) -> Blocks:
    yield ParagraphBlock(
        _(
            "Each pair of systems is compared on the same resamples of the test cases. The more pairs are tested, the "
            "likelier it is that one looks different by chance, so go by the corrected p-value."
        )
    )
    for metric, ranking in (rank_by_metric(report) | rank_by_metric(report, "details")).items():
        if not (tests := ranking.pairs.select_pairs(ranking.systems)):
            continue
        rows = [
            [
                TableCell(test["a"]),
                TableCell(test["b"]),
                SCORE.make_cell(
                    test, "difference", url=report.get_cases_url(metric=metric, system=test["a"], versus=test["b"])
                ),
                make_p_cell(test, "p"),
                make_p_cell(test),
            ]
            for test in tests
        ]
        title = get_metric_title(metric)
        yield HeadingBlock(title)
        header = [_("Ahead"), _("Behind"), _("Difference"), "p", _("Corrected p")]
        caption = _("Paired bootstrap tests on %(metric)s, Holm-corrected.") % {"metric": title}
        yield TableBlock(
            caption, header, rows, build_differences_figure(f"pairs-{metric}", tests, title, SCORE), label_columns=2
        )


def build_scores_table(
    report: CorpusReport, name: str, caption: str, by_metric: dict[str, SystemRanking], baseline: str
) -> TableBlock:
    metric, first = next(iter(by_metric.items()))
    rows = [
        [
            TableCell(system),
            *(
                SCORE.make_cell(
                    ranking.scores[system],
                    mark=format_stars(ranking.pairs.get(system, baseline)),
                    is_bold=ranking.is_leader(system),
                    url=report.get_cases_url(metric=metric, system=system),
                )
                for metric, ranking in by_metric.items()
            ),
        ]
        for system in first.scores
    ]
    header = [_("System"), *map(get_metric_title, by_metric)]
    if len(first.systems) > 1:
        caption = join_sentences([caption, formatting.get_bold_note(), describe_marks(baseline)])
    return TableBlock(caption, header, rows, first.build_figure(name, get_metric_title(metric), SCORE))


def describe_coverage(report: CorpusReport) -> str:
    metadata = report.get_metadata()
    exclusions = {
        _("Left out for lack of a reference: %(cases)s."): metadata["without_reference"],
        _("Left out because not every run has them, or has them as corrected: %(cases)s."): metadata["not_shared"],
    }
    compared = _("Runs are compared on the test cases that they share: %(cases)s.")
    return join_sentences(
        text % {"cases": formatting.format_case_count(n)}
        for text, n in {compared: metadata["compared"], **exclusions}.items()
        if n
    )


def _describe_finding(report: CorpusReport, by_metric: dict[str, SystemRanking]) -> Iterator[str]:
    (metric, ranking), *others = by_metric.items()
    leader, *rest = ranking.systems
    parameters = {
        "leader": leader,
        "cases": formatting.format_case_count(report.get_metadata()["compared"]),
        "score": SCORE(ranking.get_value(leader)),
        "metric": get_metric_title(metric),
    }
    if not rest:
        yield _("Over %(cases)s, %(leader)s scores %(score)s out of 100 on %(metric)s.") % parameters
        yield _("There is no other system to compare it with yet.")
        return
    yield _(
        "Over %(cases)s, %(leader)s comes closest to the judges' own wording: it scores %(score)s out of 100 on "
        "%(metric)s, against %(next_score)s for %(next)s."
    ) % (parameters | {"next": rest[0], "next_score": SCORE(ranking.get_value(rest[0]))})
    yield from ranking.describe_significance()
    spread = max(ranking.scores[system].get("seed_sd", 0) for system in (leader, rest[0]))
    if ranking.get_value(leader) - ranking.get_value(rest[0]) < 2 * spread:
        yield _("The lead is within the variation between random seeds, so training again could reverse it.")
    for metric, other in others:
        if not other.is_leader(leader):
            yield _("On %(metric)s, %(leader)s is first.") % {
                "metric": get_metric_title(metric),
                "leader": other.systems[0],
            }


def _describe_contradictions(report: CorpusReport) -> str:
    leader = rank_by_primary_metric(report).systems[0]
    ranking = rank_by_metric(report, "details")["detail_contradiction"]
    if leader not in ranking.systems:
        return ""
    return _(
        "Close wording is not the same as being right: where they can be checked, %(rate)s%% of the rationales of "
        "%(leader)s contradict the judge on a detail, such as the degree of injury or the tier of an amount."
    ) % {"leader": leader, "rate": SCORE(ranking.get_value(leader))}


def _build_ablation(report: CorpusReport, by_metric: dict[str, SystemRanking]) -> Blocks:
    """Yield a table for each no-charge model, with the models that have the same training setup."""
    runs = {name: report.get_run(name) for name in rank_by_primary_metric(report).systems}
    baselines = [name for name, run in runs.items() if run.system == ABLATIONS[-1]]
    for number, baseline in enumerate(baselines, 1):
        training_setup = runs[baseline].configuration.training_setup
        comparable = {
            name: run
            for name, run in runs.items()
            if run.configuration.training_setup == training_setup and not run.predicted_charges
        }
        systems = [name for system in ABLATIONS for name, run in comparable.items() if run.system == system]
        if len(systems) > 1:
            caption = _("What the charge label adds in the output layer and in the decoder's state.")
            subset = {metric: _select_systems(ranking, systems) for metric, ranking in by_metric.items()}
            yield HeadingBlock(_("Ablation"))
            yield build_scores_table(report, f"ablation-{number}", caption, subset, baseline)


def _select_systems(ranking: SystemRanking, systems: Sequence[str]) -> SystemRanking:
    return SystemRanking((ranking.scores[system] for system in systems), ranking.pairs.tests.values())


def _build_predicted_charges(report: CorpusReport, by_metric: dict[str, SystemRanking]) -> Blocks:
    if not (predicted := report.evaluate_predicted_charges()):
        return
    first = next(iter(by_metric))
    rankings = {first: by_metric[first], "detail_f1": rank_by_metric(report, "details")["detail_f1"]}

    def make_change_cell(record: Record, metric: str) -> TableCell:
        test = rankings[metric].pairs.get(record["system"], record["twin"])
        url = report.get_cases_url(metric=metric, system=record["system"], versus=record["twin"])
        return SCORE.make_cell(test, "difference", mark=format_stars(test), url=url)

    rows = [
        [
            TableCell(record["system"]),
            TableCell(SCORE(record["right_charges"])),
            *(make_change_cell(record, metric) for metric in rankings),
        ]
        for record in predicted
    ]
    tests = [test for record in predicted if (test := rankings[first].pairs.get(record["system"], record["twin"]))]
    caption = _("How scores change when a system is given the predicted charge in place of the court's.")
    header = [_("System"), _("Right charges (%)"), *map(get_metric_title, rankings)]
    yield HeadingBlock(_("The cost of predicting the charge"))
    yield TableBlock(
        caption, header, rows, build_differences_figure("predicted-charges", tests, get_metric_title(first), SCORE)
    )


def _build_seed_spread(report: CorpusReport, by_metric: dict[str, SystemRanking]) -> Blocks:
    metric, first = next(iter(by_metric.items()))
    if not (multi_seed := {system: score for system, score in first.scores.items() if "seed_sd" in score}):
        return

    def make_spread_cell(system: str, metric: str) -> TableCell:
        score, url = by_metric[metric].scores[system], report.get_cases_url(metric=metric, system=system, seeds="yes")
        span = f"{SCORE(score['seed_min'])}–{SCORE(score['seed_max'])}"
        return TableCell(f"{SCORE(score['value'])} ± {SCORE(score['seed_sd'])}", span, url=url)

    rows = [
        [
            TableCell(system),
            formatting.make_count_cell(score["seeds"]),
            *(make_spread_cell(system, metric) for metric in by_metric),
        ]
        for system, score in multi_seed.items()
    ]
    ranges = [
        IntervalRow(system, score["value"], score["seed_min"], score["seed_max"])
        for system, score in multi_seed.items()
    ]
    figure = FigureBlock(
        "seeds", _("The mean and the range over seeds."), IntervalChart(ranges, get_metric_title(metric))
    )
    caption = _("Mean ± standard deviation, and range, over seeds. The other tables and the tests use the mean.")
    yield HeadingBlock(_("Spread over seeds"))
    yield TableBlock(caption, [_("System"), _("Seeds"), *map(get_metric_title, by_metric)], rows, figure)


def _describe_unequal_cases(scores: Sequence[Record], tests: Sequence[Record]) -> Iterator[str]:
    if len({score["n"] for score in scores if score["n"]} | {test["n"] for test in tests}) > 1:
        yield _(
            "The systems have scores on different cases. Each mean is over that system's own cases, so the means are "
            "not directly comparable. Each paired test uses the cases that both systems have."
        )
        if unpaired := [f"{test['a']} – {test['b']}" for test in tests if test["n"] < 2]:
            yield _("Too few shared cases for a test: %(pairs)s.") % {"pairs": formatting.format_list(unpaired)}


def _build_external_scores(report: CorpusReport) -> Blocks:
    for number, (scores, tests) in enumerate(report.compare_on_external_metrics(), 1):
        if not scores:
            continue
        metric, ranking = scores[0]["metric"], SystemRanking(scores, tests)
        baseline = choose_baseline(report, ranking, report.options.against)
        number_format = NumberFormat(1 if max(abs(score["value"]) for score in scores) >= 10 else 3)
        rows = [
            [
                TableCell(system),
                number_format.make_cell(score, mark=format_stars(ranking.pairs.get(system, baseline))),
                formatting.make_count_cell(score["n"]) if score["n"] else TableCell("–"),
            ]
            for system, score in ranking.scores.items()
        ]
        sentences = [_("Computed elsewhere, so it has no signature here."), *_describe_unequal_cases(scores, tests)]
        caption = join_sentences([*sentences, describe_marks(baseline)])
        yield HeadingBlock(metric)
        figure = ranking.build_figure(f"outside-{number}", metric, number_format)
        yield TableBlock(caption, [_("System"), metric, _("Cases")], rows, figure)
