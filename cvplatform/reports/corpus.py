"""The statistics of a corpus report: the automatic scores of its runs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

from django.db.models import Count, Max
from django.urls import reverse
from django.utils.translation import gettext as _

from annotation.cases.models import Corpus, Split
from annotation.runs.models import ExternalScore, Output, Run, RunCounts
from annotation.runs.scoring import load_run_counts
from cvplatform.reports import external_scores
from cvplatform.reports.base import Report, ReportOptions, cache_with, cached_result, get_schema_digest
from cvplatform.reports.cache import ResultCache, compute_digest
from cvplatform.reports.serialization import ARRAYS_BY_NAME
from modelzoo.arrays import Floats
from modelzoo.errors import InputError
from modelzoo.i18n import Message
from modelzoo.metrics import METRICS, OVERALL_METRICS, Counts, details
from modelzoo.metrics.registry import SCORER_BY_METRIC, get_signatures
from modelzoo.monitor import SILENT, Monitor
from modelzoo.stats import automatic
from modelzoo.stats.records import Record
from modelzoo.systems.registry import SYSTEMS
from modelzoo.text.details import DetailKind

MAX_CHARGES = 20
LENGTH_BINS = [*(f"{start + 1}–{start + 10}" for start in range(0, 70, 10)), "71+"]  # reference length in words
BREAKDOWN_METRICS = ["bleu", "rouge2"]

ScoresAndComparisons = Sequence[list[Record]]  # a pair, which the cache returns as a list


class SharedCase(NamedTuple):
    """A test case that every run has an output for."""

    pk: int
    charge: str
    length: str


class OutdatedCountsError(Exception):
    """The stored counts of some of `runs` are missing or were computed by another version."""

    def __init__(self, runs: list[Run]) -> None:
        super().__init__(f"The stored counts of at least one of the runs {[run.pk for run in runs]} are outdated.")
        self.runs = runs


class CorpusReport(Report):
    cache_namespace = "corpus"

    def __init__(
        self,
        corpus: Corpus,
        options: ReportOptions | None = None,
        monitor: Monitor = SILENT,
        cache: ResultCache | None = None,
        runs: dict[str, list[Run]] | None = None,
    ) -> None:
        super().__init__(corpus.name, options, monitor, cache)
        self.corpus = corpus
        self.available_runs = group_latest_runs(corpus.runs.filter_finished()) if runs is None else runs
        if unknown := set(self.options.systems) - self.available_runs.keys():
            raise InputError(
                Message("report.no_finished_run", "Corpus {name!r} has no finished run of {system!r}.").format(
                    name=corpus.name, system=min(unknown)
                )
            )
        self.runs = {
            name: seeds for name, seeds in self.available_runs.items() if name in (self.options.systems or [name])
        }

    @cached_property
    def url(self) -> str:
        return reverse("reports:corpus", args=[self.corpus.pk])

    @cached_property
    def fingerprint(self) -> str:
        """Runs count by ID, since a finished run never changes: correcting a case creates a new row."""
        runs = {name: [(run.pk, run.finished) for run in seeds] for name, seeds in self.runs.items()}
        corpus = self.corpus
        identity = corpus.pk, corpus.created, corpus.name, corpus.synthetic
        scores = ExternalScore.objects.filter(configuration__corpus=corpus).aggregate(Count("pk"), Max("updated"))
        return compute_digest(identity, runs, list(scores.values()), get_schema_digest())

    @cached_property
    def counts(self) -> automatic.CountsBySystem:
        """The counts of each system's runs on the shared cases. They are too large to cache."""
        if not self.shared_cases:
            return {}
        counts = {name: list(filter(None, map(self._load_counts, seeds))) for name, seeds in self.runs.items()}
        return automatic.select_cases(counts, list(self.shared_cases))

    def _load_counts(self, run: Run) -> Counts | None:
        if not self.cache.owner:
            return load_run_counts(run)
        # A report with the shared cache is in a read-only snapshot, where `load_run_counts` cannot store new counts.
        data = RunCounts.objects.filter(run=run).values_list("data", flat=True).first()
        if not data or (counts := Counts.from_bytes(bytes(data))).signatures != get_signatures():
            raise OutdatedCountsError(list(chain(*self.runs.values())))
        return counts

    @cached_property
    def shared_cases(self) -> dict[str, SharedCase]:
        return {key: SharedCase(*fields) for key, fields in self._find_coverage()[0].items()}

    @cached_result
    def _find_coverage(self) -> tuple[dict[str, tuple[int, str, str]], Record]:
        """Return the `SharedCase` fields by case key, and the number of test cases left out for each reason."""
        runs = [run for seeds in self.runs.values() for run in seeds]
        output_counts = dict(Output.objects.filter(run__in=runs).values_list("case").annotate(Count("run")))
        cases = self.corpus.cases.filter(split=Split.TEST).values_list("key", "pk", "charge", "rationale_words")
        test_cases = sorted(case for case in cases if case[1] in output_counts)
        shared = {
            key: (pk, charge, LENGTH_BINS[min(words.count(" ") // 10, len(LENGTH_BINS) - 1)])
            for key, pk, charge, words in test_cases
            if words and output_counts[pk] == len(runs)
        }
        scorable = {key for key, *_rest, words in test_cases if words}
        unscorable = {case[0] for case in test_cases} - scorable
        return shared, {"without_reference": len(unscorable), "not_shared": len(scorable) - len(shared)}

    @cached_result
    def compare_on_metric_group(self, group: str) -> ScoresAndComparisons:
        return automatic.compare(self.counts, [name for name in OVERALL_METRICS if METRICS[name].group == group])

    @cached_result
    def score_by_kind(self) -> list[Record]:
        """Return scores for each kind of detail that the references state, most frequent first."""
        if not self.counts:
            return []
        totals = next(iter(self.counts.values()))[0].arrays[details.DETAIL_SCORER.name].sum(axis=0)
        reference_counts = {
            kind: int(totals[details.get_column_index(kind, details.IN_REFERENCE)]) for kind in DetailKind
        }
        kinds = sorted(filter(reference_counts.get, DetailKind), key=lambda kind: -reference_counts[kind])
        metrics = {details.format_metric_name(ratio, kind): (kind, ratio) for kind in kinds for ratio in details.RATIOS}
        return [
            {
                **score,
                "kind": kind.value,
                "metric": details.format_metric_name(ratio),
                "in_references": reference_counts[kind],
            }
            for score in automatic.compute_scores(self.counts, list(metrics))
            for kind, ratio in [metrics[score["metric"]]]
        ]

    @cached_result
    def score_by_charge(self) -> list[Record]:
        groups = self._group_cases("charge")
        return self._score_by_group(
            "charge", groups, sorted(groups, key=lambda name: (-len(groups[name]), name))[:MAX_CHARGES]
        )

    @cached_result
    def score_by_length(self) -> list[Record]:
        groups = self._group_cases("length")
        return self._score_by_group(
            "length", groups, [length_bin for length_bin in LENGTH_BINS if length_bin in groups]
        )

    @cached_result
    def evaluate_predicted_charges(self) -> list[Record]:
        """Return the charge accuracy of each system on predicted charges, and its `twin` on true charges."""
        records, shared = [], {case.pk: case.charge for case in self.shared_cases.values()}
        for name, seeds in self.runs.items():
            if seeds[0].predicted_charges and shared:
                outputs = Output.objects.filter(run__in=seeds).values_list("case", "predicted_charge")
                is_correct = [shared[case] == charge for case, charge in outputs if case in shared]
                accuracy = {"right_charges": 100 * sum(is_correct) / len(is_correct), "n": len(shared)}
                records.append({"system": name, "twin": self._find_true_charge_system(seeds[0]), **accuracy})
        return records

    def _find_true_charge_system(self, run: Run) -> str | None:
        return next(
            (name for name, seeds in self.runs.items() if seeds[0].group_key == (run.configuration_id, False)), None
        )

    @cache_with(ARRAYS_BY_NAME)
    def score_by_case(self, metric: str) -> dict[str, Floats]:
        """Return each system's score on each shared case, for its first run, whose outputs the pages show."""
        return {system: METRICS[metric].score(seeds[0].get_columns(metric)) for system, seeds in self.counts.items()}

    def score_by_seed(self, metric: str, system: str) -> list[Floats]:
        """Return the score on each shared case for each run of `system`."""
        return [METRICS[metric].score(counts.get_columns(metric)) for counts in self.counts[system]]

    @cached_result
    def compare_on_external_metrics(self) -> list[ScoresAndComparisons]:
        scores = external_scores.group_by_metric(
            (item, name, metric, value)
            for name, seeds in self.runs.items()
            if name == seeds[0].name  # skip a study's single-seed rows, since external scores have no seed
            for item, metric, value in seeds[0].external_scores.values_list("item", "metric", "value")
        )
        test_keys = self.corpus.cases.filter(split=Split.TEST).values_list("key", flat=True)
        cases = sorted(set(test_keys)) if scores else []
        return [
            external_scores.compare_systems(external_scores.disambiguate_metric(name), values, self.runs, cases)
            for name, values in scores.items()
        ]

    def compare_on_all_metrics(self) -> automatic.ComparisonResults:
        """Return scores and paired tests on all built-in and external metrics."""
        groups = dict.fromkeys(METRICS[name].group for name in OVERALL_METRICS)
        results = [*map(self.compare_on_metric_group, groups), *self.compare_on_external_metrics()]
        scores, comparisons = zip(*results, strict=True)
        return automatic.ComparisonResults(list(chain(*scores)), list(chain(*comparisons)))

    def get_records(self) -> dict[str, list[Record]]:
        return {
            "about": [self.get_metadata()],
            **self.compare_on_all_metrics()._asdict(),
            "details": self.score_by_kind(),
            "by_charge": self.score_by_charge(),
            "by_length": self.score_by_length(),
            "predicted_charges": self.evaluate_predicted_charges(),
            "runs": self.list_run_records(),
            "signatures": [{"metric": name, "signature": SCORER_BY_METRIC[name].signature} for name in OVERALL_METRICS],
        }

    def get_system_names(self) -> list[str]:
        return list(self.runs)

    def get_run(self, name: str) -> Run:
        return self.runs[name][0]

    def get_empty_reason(self) -> str:
        if not self.runs:
            return _("No run on this corpus has finished yet.")
        return (
            "" if self.get_metadata()["compared"] else _("The runs share no test case that has a reference rationale.")
        )

    @cached_result
    def get_metadata(self) -> Record:
        metadata = {"corpus": self.name, "synthetic": self.corpus.synthetic, "compared": len(self.shared_cases)}
        return metadata | self._find_coverage()[1]

    def list_run_records(self) -> list[Record]:
        return [
            {
                "system": name,
                "run": run.pk,
                "preset": run.preset,
                "seed": run.settings.get("seed"),
                "device": run.device,
            }
            for name, seeds in self.runs.items()
            for run in seeds
        ]

    def _group_cases(self, field: str) -> dict[str, list[str]]:
        groups = defaultdict(list)
        for key, case in self.shared_cases.items():
            groups[getattr(case, field)].append(key)
        return groups

    def _score_by_group(self, field: str, groups: dict[str, list[str]], group_names: Sequence[str]) -> list[Record]:
        return [
            {field: group, **score}
            for group in group_names
            for score in automatic.compute_scores(automatic.select_cases(self.counts, groups[group]), BREAKDOWN_METRICS)
        ]


def group_latest_runs(runs: Iterable[Run]) -> dict[str, list[Run]]:
    """Group `runs` by display name, in the paper's order of systems.

    A group has the newest run of each seed, among those that read the same cases as its newest run.
    """
    groups: dict[tuple[int, bool], list[Run]] = {}
    for run in sorted(runs, key=lambda run: -run.pk):
        seeds = groups.setdefault(run.group_key, [])
        has_seed = any(other.seed == run.seed for other in seeds)
        if not seeds or (run.fingerprint == seeds[0].fingerprint and not has_seed):
            seeds.append(run)
    by_name = {seeds[0].name: seeds for seeds in groups.values()}
    order = {system: index for index, system in enumerate(SYSTEMS)}
    return dict(sorted(by_name.items(), key=lambda item: (order.get(item[1][0].system, len(order)), item[0])))
