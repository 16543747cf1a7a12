"""Descriptive statistics of a corpus. All but the vocabulary sizes come from one database index."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from hashlib import sha256
from math import ceil
from typing import Any, NamedTuple

from django.core.cache import cache
from django.db.models import Count, F, Q, Sum

from annotation.cases.models import Corpus, Split
from annotation.transactions import read_snapshot
from modelzoo.systems.labels import MAX_LABELED_CHARGES, select_top_charges

MAX_INLINE_CASES = 3000  # up to this many cases, vocabulary sizes are computed while the page loads
BIN_COUNT = 20
FACT_BIN_WIDTH, RATIONALE_BIN_WIDTH = 50, 5  # in words


@dataclass
class CaseTotals:
    """One column of the paper's Table 1: totals over a subset of the cases."""

    splits: Counter[str] = field(default_factory=Counter)
    charges: Counter[str] = field(default_factory=Counter)
    train_charges: Counter[str] = field(default_factory=Counter)  # train cases with a rationale
    rationale_count: int = 0
    fact_words: int = 0
    rationale_words: int = 0

    @property
    def cases(self) -> int:
        return self.splits.total()

    @property
    def without_rationale(self) -> int:
        return self.cases - self.rationale_count

    @property
    def labels(self) -> int:
        return min(len(+self.train_charges), MAX_LABELED_CHARGES) + 1

    @property
    def mean_fact(self) -> float | None:
        return self.fact_words / self.cases if self.cases else None

    @property
    def mean_rationale(self) -> float | None:
        return self.rationale_words / self.rationale_count if self.rationale_count else None


class ChargeCount(NamedTuple):
    name: str
    cases: int
    has_label: bool


class HistogramBar(NamedTuple):
    low: int
    high: int | None
    cases: int
    height: int  # as a percentage of the tallest bar


class VocabularySizes(NamedTuple):
    facts: int
    rationales: int


class CorpusStatistics:
    def __init__(self, corpus: Corpus) -> None:
        self.corpus, self.cases = corpus, corpus.cases.filter_usable()
        self.all, self.single = CaseTotals(), CaseTotals()
        groups = self.cases.values_list("split", "charge", "single").annotate(
            Count("pk"),
            rationale_count=Count("pk", filter=Q(rationale_length__gt=0)),
            facts=Sum("fact_length"),
            rationales=Sum("rationale_length"),
            checksum=Sum("pk"),
        )
        for split, charge, single, count, rationale_count, facts, rationales, _checksum in groups:
            for column in [self.single, self.all] if single else [self.all]:
                column.splits[split] += count
                column.charges[charge] += count
                column.rationale_count += rationale_count
                column.fact_words += facts
                column.rationale_words += rationales
                column.train_charges[charge] += rationale_count * (split == Split.TRAIN)
        self._fingerprint = sha256(repr((corpus.pk, corpus.created, sorted(groups))).encode()).hexdigest()

    @property
    def columns(self) -> list[CaseTotals]:
        return [self.single, self.all] if self.single.cases < self.all.cases else [self.all]

    def count_charges(self) -> list[ChargeCount]:
        labeled = set(select_top_charges(self.single.train_charges.elements()))
        return [ChargeCount(name, count, name in labeled) for name, count in self.all.charges.most_common()]

    def get_length_histograms(self) -> tuple[list[HistogramBar], list[HistogramBar]]:
        """Return the histograms of fact and rationale lengths."""
        return self._get_cached("histograms") or self._compute_and_cache(
            "histograms", CorpusStatistics._build_histograms
        )

    def get_vocabulary_sizes(self, wait: bool = False) -> list[VocabularySizes] | None:
        """Return the sizes for each of `columns`.

        Counting reads every case, so above `MAX_INLINE_CASES` an uncached result is None unless `wait` is true.
        """
        sizes: list[VocabularySizes] | None = self._get_cached("vocabulary")
        if sizes is None and (wait or self.all.cases <= MAX_INLINE_CASES):
            sizes = self._compute_and_cache("vocabulary", CorpusStatistics._count_vocabulary)
        return sizes

    def _get_cached(self, name: str) -> Any:
        return cache.get(f"corpus:{self._fingerprint}:{name}")

    def _compute_and_cache[T](self, name: str, compute: Callable[[CorpusStatistics], T]) -> T:
        """Cache the result under a fingerprint from the same snapshot, since cases may change after `__init__`."""
        with read_snapshot():
            current = CorpusStatistics(self.corpus)
            result = compute(current)
        cache.set(f"corpus:{current._fingerprint}:{name}", result, None)
        return result

    def _build_histograms(self) -> tuple[list[HistogramBar], list[HistogramBar]]:
        facts = self._build_histogram("fact_length", FACT_BIN_WIDTH)
        return facts, self._build_histogram("rationale_length", RATIONALE_BIN_WIDTH)

    def _build_histogram(self, length_field: str, width: int) -> list[HistogramBar]:
        counts = [0] * (BIN_COUNT + 1)
        nonempty = self.cases.filter(**{f"{length_field}__gt": 0})
        for index, count in nonempty.values_list(F(length_field) / width).annotate(Count("pk")):
            counts[min(index, BIN_COUNT)] += count
        max_count = max(*counts, 1)
        return [
            HistogramBar(
                index * width,
                (index + 1) * width - 1 if index < BIN_COUNT else None,
                count,
                ceil(100 * count / max_count),
            )
            for index, count in enumerate(counts)
        ]

    def _count_vocabulary(self) -> list[VocabularySizes]:
        facts: set[str] = set()
        rationales: set[str] = set()
        sizes = []
        for single in (True, False):
            for fact, rationale in (
                self.cases.filter(single=single).values_list("fact_words", "rationale_words").iterator()
            ):
                facts.update(fact.split())
                rationales.update(rationale.split())
            sizes.append(VocabularySizes(len(facts), len(rationales)))
        return sizes[-len(self.columns) :]
