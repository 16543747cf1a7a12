"""Local search for the clause sequence that agrees best with the consensus of the precedents."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import fsum

import numpy as np

from modelzoo.evidence.elements import fits_charge
from modelzoo.evidence.victims import HARMS
from modelzoo.systems.grounded.adverbs import collect_adverb_contexts, iter_adverb_variants
from modelzoo.systems.grounded.consensus import Consensus
from modelzoo.systems.grounded.editor import Clause, ClauseEditor
from modelzoo.systems.grounded.ngrams import are_similar, count_characters, extract_bigrams
from modelzoo.systems.grounded.statute_wording import get_statute_wording
from modelzoo.text.details import DetailKind

Clauses = tuple[Clause, ...]

MENTION_THRESHOLD = 0.38  # stating a detail is rewarded above this probability and penalized below it
DETAIL_WEIGHT = 1.0  # the weight of the detail score relative to the agreement score
DEFECT_PENALTY = 0.3  # for a missing element of the offense, an incomplete ending, or stating only a lesser harm
MIN_CLAUSE_SUPPORT = 0.2  # the mean support of a clause's bigrams in the fact or the precedents
START_COUNT = 2  # precedents that the search starts from
MAX_POOL_SIZE = 80  # clauses that the search tries to insert
MAX_SIMILAR_CLAUSES = 20  # mutually similar clauses in that pool
_INCOMPLETE_ENDING_PATTERN = re.compile("(?:方[式法]|手段|期间|情况下|过程中|为目的|便利|之[机便])$")


@dataclass
class ClauseComposer:
    editor: ClauseEditor
    consensus: Consensus

    def compose_draft(self, combine: bool = True) -> Clauses:
        starts = self._rank_drafts(filter(None, map(self._filter_clauses, self.consensus.rationales)))[:START_COUNT]
        return next(iter(self._rank_drafts(map(self._optimize_draft, starts)) if combine else starts), ())

    def _rank_drafts(self, drafts: Iterable[Clauses]) -> list[Clauses]:
        """Sort `drafts` by decreasing utility: agreement, plus the detail score, minus defect penalties."""
        distinct = list(dict.fromkeys(drafts))
        if not distinct:
            return []
        texts = [[clause.text for clause in draft] for draft in distinct]
        defect_counts = np.array([self._count_defects(draft) for draft in distinct])
        detail_scores = np.array([self._score_details(draft) for draft in distinct])
        utility = self.consensus.score_agreement(texts) + DETAIL_WEIGHT * detail_scores - DEFECT_PENALTY * defect_counts
        return [distinct[index] for index in np.argsort(-utility.round(9), kind="stable")]

    def _optimize_draft(self, draft: Clauses) -> Clauses:
        best = self._rank_drafts([draft, *self._iter_edits(draft)])[0]
        return draft if best == draft else self._optimize_draft(best)

    def _iter_edits(self, draft: Clauses) -> Iterator[Clauses]:
        """Yield `draft` with one clause removed, moved, added, or substituted for the clauses that it duplicates."""
        for i, clause in enumerate(draft if len(draft) > 1 else ()):
            rest = draft[:i] + draft[i + 1 :]
            yield rest
            yield from ((*rest[:position], clause, *rest[position:]) for position in range(len(draft)))
        for clause in self._pool:
            redundant = [i for i, other in enumerate(draft) if self._is_redundant(clause, other)]
            rest = tuple(other for i, other in enumerate(draft) if i not in redundant)
            preceding_count = sum(self._positions[other.text] <= self._positions[clause.text] for other in draft)
            position = redundant[0] if redundant else preceding_count
            yield (*rest[:position], clause, *rest[position:])

    def _is_redundant(self, first: Clause, second: Clause) -> bool:
        return _has_overlap(first, second) or bool(
            (extract_bigrams(first.text) & extract_bigrams(second.text)) - self.consensus.repeatable_bigrams
        )

    def _filter_clauses(self, texts: Sequence[str]) -> Clauses:
        """Return the valid clauses of one precedent, without the duplicates that rewriting can produce."""
        kept: list[Clause] = []
        for clause in filter(None, map(self._clauses.get, dict.fromkeys(texts))):
            if not any(_has_overlap(clause, other) for other in kept):
                kept.append(clause)
        return tuple(kept)

    def _has_enough_support(self, clause: Clause) -> bool:
        """Return whether the fact or several precedents support `clause`; one close precedent is not enough.

        Formulaic words alone can describe an act from another case: 在公共场所起哄闹事.
        """
        consensus, supported_text = self.consensus, self.editor.supported_text
        supports = [
            bigram in supported_text
            or min(
                consensus.ngram_probabilities[bigram],
                3 * consensus.document_frequencies[bigram] / len(consensus.rationales),
            )
            for bigram in extract_bigrams(clause.text)
        ]
        return (
            bool(clause.claims)
            or fsum(supports) >= MIN_CLAUSE_SUPPORT * len(supports)
            or not self.editor.settings.drop_particulars
        )

    def _count_defects(self, draft: Clauses) -> int:
        text = "，".join(clause.text for clause in draft)
        harms = {value for clause in draft for kind, value in clause.claims if kind is DetailKind.HARM}
        understates_harm = bool(harms) and self._worst_harm not in harms
        return (
            (not fits_charge(text, self.editor.charge))
            + bool(_INCOMPLETE_ENDING_PATTERN.search(text))
            + understates_harm
        )

    def _score_details(self, draft: Iterable[Clause]) -> float:
        claims = {claim for clause in draft for claim in clause.claims}
        return fsum(self.editor.probabilities.get(claim, MENTION_THRESHOLD) - MENTION_THRESHOLD for claim in claims)

    @cached_property
    def _worst_harm(self) -> str | None:
        return min(self.editor.analysis.get_values(DetailKind.HARM), key=HARMS.index, default=None)

    @cached_property
    def _positions(self) -> dict[str, float]:
        """The mean relative position of each candidate clause, including adverb variants."""
        positions = self.consensus.clause_positions
        contexts = collect_adverb_contexts(
            positions,
            {kind for (kind, _), probability in self.editor.probabilities.items() if probability > MENTION_THRESHOLD},
        )
        return {
            variant: position
            for text, position in positions.items()
            for variant in iter_adverb_variants(text, contexts)
        } | positions

    @cached_property
    def _clauses(self) -> dict[str, Clause]:
        valid = filter(None, map(self.editor.validate_clause, self._positions))
        return {clause.text: clause for clause in valid if self._has_enough_support(clause)}

    @cached_property
    def _pool(self) -> list[Clause]:
        """The clauses with the highest estimated utility, with a limit on similar ones, plus the statutory clauses."""

        def estimate_utility(clause: Clause) -> float:
            gain = self.consensus.estimate_shared_ngrams([clause.text]) - 0.25 * count_characters([clause.text])
            return gain / self.consensus.mean_length + DETAIL_WEIGHT * self._score_details([clause])

        pool: list[Clause] = []
        for clause in sorted(self._clauses.values(), key=estimate_utility, reverse=True):
            is_within_limits = (
                len(pool) < MAX_POOL_SIZE
                and sum(are_similar(clause.text, other.text) for other in pool) < MAX_SIMILAR_CLAUSES
            )
            if is_within_limits or clause.text in get_statute_wording(self.editor.charge).split("，"):
                pool.append(clause)
        return pool


def _has_overlap(first: Clause, second: Clause) -> bool:
    """Return whether two clauses state a detail of the same kind or have similar wording."""
    return bool(dict(first.claims).keys() & dict(second.claims).keys()) or are_similar(first.text, second.text)
