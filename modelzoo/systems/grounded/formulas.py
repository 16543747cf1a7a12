"""The words that a rationale may use even if they do not occur in the fact.

A court writes 以非法占有为目的 regardless of the fact, but 海洛因 or 琐事 only if the fact contains it.
Words of the first kind are formulas; the others are case-specific. Formulas are learned per charge.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from modelzoo.case import PreparedCase
from modelzoo.text.tokens import tokenize_words

MIN_INDEPENDENCE_RATIO = 0.5  # a formula's rate in cases whose fact lacks it, divided by its overall rate
# Words that introduce a detail. In a small corpus they may never occur without also being in the fact.
CONNECTIVES = {*"致人负且并属系的", "致人", "造成", "致使", "导致", "承担"}


@dataclass(frozen=True)
class FormulaVocabulary:
    general: frozenset[str]
    by_charge: dict[str, frozenset[str]]

    @classmethod
    def fit(cls, cases: Sequence[PreparedCase]) -> Self:
        groups: dict[str, list[tuple[str, set[str]]]] = defaultdict(list)
        counts: Counter[str] = Counter()
        novel_counts: Counter[str] = Counter()
        for case in cases:
            words = set(tokenize_words(case.rationale))
            groups[case.charge].append((case.fact, words))
            counts.update(words)
            novel_counts.update(word for word in words if word not in case.fact)
        general = frozenset(word for word, count in novel_counts.items() if count >= max(3, 0.7 * counts[word]))
        recurring = {word for word, count in counts.items() if count > 1}
        often_novel = {word for word in recurring if novel_counts[word] >= 0.15 * counts[word]}
        return cls(
            general, {charge: _find_charge_formulas(group, recurring, often_novel) for charge, group in groups.items()}
        )

    def allows_word(self, word: str, charge: str) -> bool:
        return word in CONNECTIVES or word in self.general or word in self.by_charge.get(charge, ())

    def get_state(self) -> dict[str, Any]:
        return {
            "general": sorted(self.general),
            "by_charge": {charge: sorted(words) for charge, words in self.by_charge.items()},
        }

    @classmethod
    def from_state(cls, state: dict[str, Any]) -> Self:
        return cls(
            frozenset(state["general"]), {charge: frozenset(words) for charge, words in state["by_charge"].items()}
        )


def _find_charge_formulas(
    group: Sequence[tuple[str, set[str]]], recurring: set[str], often_novel: set[str]
) -> frozenset[str]:
    """Return the formulas of one charge. `group` has each case's fact and the words of its rationale.

    A word is novel in a case if it occurs in the rationale but not in the fact.
    """
    counts = Counter(word for _, words in group for word in words)
    novel_counts = Counter(word for fact, words in group for word in words if word not in fact)
    min_novel_count = 1 if len(group) < 20 else 2
    formulas = set()
    for word, count in counts.items():
        rate = count / len(group)
        is_element = word in often_novel and count > 1 and rate >= 0.5  # even if every fact contains it
        if is_element or (word in recurring and novel_counts[word] >= min_novel_count):
            absent_count = sum(word not in fact for fact, _ in group)
            if (novel_counts[word] + rate) / (absent_count + 1) >= MIN_INDEPENDENCE_RATIO * rate:
                formulas.add(word)
    return frozenset(formulas)
