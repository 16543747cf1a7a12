"""The ranking of systems on one metric or criterion, with pairwise significance tests."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations

from django.utils.translation import gettext as _

from annotation.runs.models import Run
from cvplatform.reports.base import Report
from cvplatform.reports.document import FigureBlock
from cvplatform.reports.figures.charts import IntervalChart
from cvplatform.reports.formatting import NumberFormat, format_list
from modelzoo.errors import InputError
from modelzoo.i18n import Message
from modelzoo.stats.inference import EPSILON, is_significant
from modelzoo.stats.records import Record

PAPER_SYSTEM = "label_s2s"
MAX_PLOTTED_PAIRS = 66
MARK_LEGEND = ", ".join(mark.replace(" ", "\N{NO-BREAK SPACE}") for mark in ["* p < .05", "** p < .01"])


class PairwiseTests:
    """Paired tests, indexed by their two systems in either order."""

    def __init__(self, tests: Iterable[Record]) -> None:
        self.tests = {(test["a"], test["b"]): test for test in tests}

    def get(self, a: str, b: str) -> Record | None:
        """Return the test of `a` minus `b`."""
        if (b, a) not in self.tests:
            return self.tests.get((a, b))
        test = self.tests[b, a]
        mirrored = {"difference": "difference", "low": "high", "high": "low"}
        return (
            test
            | {"a": a, "b": b}
            | {target: test[source] and -test[source] for target, source in mirrored.items() if source in test}
        )

    def select_pairs(self, systems: Sequence[str]) -> list[Record]:
        return [test for a, b in combinations(systems, 2) if (test := self.get(a, b))]


class SystemRanking:
    def __init__(
        self, scores: Iterable[Record], tests: Iterable[Record], field: str = "value", higher_is_better: bool = True
    ) -> None:
        self.scores, self.pairs, self.field = {score["system"]: score for score in scores}, PairwiseTests(tests), field
        defined = [system for system, score in self.scores.items() if score[field] is not None]
        self.systems = sorted(defined, key=self.get_value, reverse=higher_is_better)  # best first
        self.direction = 1 if higher_is_better else -1

    def get_value(self, system: str) -> float:
        return float(self.scores[system][self.field])

    def is_leader(self, system: str) -> bool:
        """Return whether `system` ranks first, possibly tied."""
        return system in self.systems and abs(self.get_value(system) - self.get_value(self.systems[0])) < EPSILON

    def is_significantly_better(self, test: Record | None) -> bool:
        """Return whether the test's system `a` is significantly better than its `b`."""
        return test is not None and is_significant(test) and test["difference"] * self.direction > 0

    def list_outperformed(self) -> list[str]:
        return [
            other for other in self.systems[1:] if self.is_significantly_better(self.pairs.get(self.systems[0], other))
        ]

    def describe_significance(self) -> Iterator[str]:
        """Yield sentences on whether the leader's advantage is significant."""
        leader, *others = self.systems
        outperformed = self.list_outperformed()
        untested = [other for other in others if (test := self.pairs.get(leader, other)) is None or test["p"] is None]
        indistinguishable = [other for other in others if other not in outperformed + untested]
        if untested:
            yield from _describe_partial_tests(leader, outperformed, indistinguishable, untested)
        elif outperformed and not indistinguishable:
            yield _("Its lead over every other system is too large to be chance.")
        elif outperformed:
            names = {"leader": leader, "beaten": format_list(outperformed), "close": format_list(indistinguishable)}
            yield _("%(leader)s is clearly ahead of %(beaten)s, but cannot be told apart from %(close)s.") % names
        elif indistinguishable:
            yield _("That may be chance: %(leader)s cannot be told apart from any other system.") % {"leader": leader}

    def build_figure(self, name: str, axis: str, number_format: NumberFormat) -> FigureBlock:
        rows = [number_format.make_interval(system, self.scores[system], self.field) for system in self.systems]
        return FigureBlock(name, "", IntervalChart(rows, axis))


def _describe_partial_tests(
    leader: str, outperformed: list[str], indistinguishable: list[str], untested: list[str]
) -> Iterator[str]:
    """Describe the `untested` systems separately, since a missing test is not a non-significant one."""
    sentences = [
        (outperformed, _("%(leader)s is clearly ahead of %(systems)s.")),
        (indistinguishable, _("%(leader)s cannot be told apart from %(systems)s.")),
        (untested, _("%(leader)s shares too few cases with %(systems)s for a paired test.")),
    ]
    return (
        sentence % {"leader": leader, "systems": format_list(systems)} for systems, sentence in sentences if systems
    )


def choose_baseline(report: Report, ranking: SystemRanking, requested: str = "") -> str:
    """Return the system that significance marks refer to: `requested`, else the paper's model, else the leader."""
    paper_systems = [name for name in ranking.systems if _is_paper_system(name, report.get_run(name))]
    return requested if requested in ranking.scores else next(iter(paper_systems + ranking.systems), "")


def resolve_requested_baseline(report: Report, ranking: SystemRanking, default: str = "") -> str:
    """Like `choose_baseline`, but raise `InputError` if the option `against` names an unknown system."""
    if (requested := report.options.against) and requested not in ranking.scores:
        raise InputError(
            Message("report.unknown_system", "The report has no system {name!r}; it has {systems}.").format(
                name=requested, systems=", ".join(ranking.scores)
            )
        )
    return choose_baseline(report, ranking, requested or default)


def _is_paper_system(name: str, run: Run | None) -> bool:
    """Identify the paper's model. An imported system has only a `name`, with any settings in parentheses."""
    if run and not run.imported:
        return run.system == PAPER_SYSTEM and not run.predicted_charges
    return name.partition(" (")[0] == PAPER_SYSTEM


def describe_marks(baseline: str) -> str:
    note = _("Marks compare with %(system)s: %(marks)s, Holm-corrected over all pairs.")
    return note % {"system": baseline, "marks": MARK_LEGEND}


def build_differences_figure(
    name: str, tests: Sequence[Record], axis: str, number_format: NumberFormat
) -> FigureBlock | None:
    if not 0 < len(tests) <= MAX_PLOTTED_PAIRS:
        return None
    rows = [
        number_format.make_interval(f"{test['a']}\n− {test['b']}", test, "difference", is_significant(test))
        for test in tests
    ]
    # xgettext:no-python-format
    caption = _("Differences with uncorrected 95% intervals. A filled dot is significant after correction.")
    return FigureBlock(name, caption, IntervalChart(rows, axis, has_zero_line=True))
