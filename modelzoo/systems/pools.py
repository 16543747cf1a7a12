"""Training rationales grouped by charge, for the random and retrieval baselines."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from random import Random
from typing import Self

from modelzoo.case import PreparedCase
from modelzoo.errors import InputError
from modelzoo.i18n import Message


def group_positions(keys: Iterable[str | None]) -> dict[str | None, list[int]]:
    """Return the positions at which each key occurs."""
    positions = defaultdict(list)
    for position, key in enumerate(keys):
        positions[key].append(position)
    return dict(positions)


def downsample_by_charge(cases: Sequence[PreparedCase], max_per_charge: int, seed: int) -> list[PreparedCase]:
    """Return a random sample of at most `max_per_charge` cases of each charge, in their original order."""
    rng, groups = Random(seed), group_positions(case.charge for case in cases).values()
    sampled = (position for group in groups for position in rng.sample(group, min(len(group), max_per_charge)))
    return [cases[position] for position in sorted(sampled)]


@dataclass(frozen=True)
class RationalePools:
    """Masked rationales in pools keyed by charge. The pool with the key `None` contains all of them."""

    rationales: list[str]
    charges: list[str]

    @classmethod
    def from_cases(cls, train: Sequence[PreparedCase]) -> Self:
        if not train:
            raise InputError(
                Message("baseline.no_training_cases", "There are no training cases to copy a rationale from.")
            )
        return cls(["".join(case.rationale_words) for case in train], [case.charge for case in train])

    @cached_property
    def members(self) -> dict[str | None, list[int]]:
        """Each pool's indices into `rationales`."""
        return {None: list(range(len(self.rationales))), **group_positions(self.charges)}

    def get_key(self, case: PreparedCase, within_charge: bool) -> str | None:
        """Return the key of the pool to use for `case`. A charge with no training cases falls back to `None`."""
        return case.charge if within_charge and case.charge in self.members else None
