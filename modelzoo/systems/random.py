"""The paper's random baselines, which copy a uniformly sampled training rationale."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from random import Random

from modelzoo.case import PreparedCase
from modelzoo.monitor import SILENT, Monitor
from modelzoo.systems.base import SystemSettings, TrainableSystem
from modelzoo.systems.model_file import ModelState
from modelzoo.systems.pools import RationalePools


class RandomRationale(TrainableSystem[SystemSettings]):
    within_charge = False

    def fit(
        self,
        train: Sequence[PreparedCase],
        dev: Sequence[PreparedCase],
        monitor: Monitor = SILENT,
        checkpoint: Path | None = None,
    ) -> None:
        self.pools = RationalePools.from_cases(train)

    def iter_outputs(self, cases: Sequence[PreparedCase]) -> Iterator[tuple[int, str]]:
        for index, case in enumerate(cases):
            rng = Random(f"{self.settings.seed}:{case.id}")  # seeded per case, so the other cases have no effect
            members = self.pools.members[self.pools.get_key(case, self.within_charge)]
            yield index, self.pools.rationales[rng.choice(members)]

    def get_state(self) -> ModelState:
        return ModelState(data=asdict(self.pools))

    def restore(self, state: ModelState) -> None:
        self.pools = RationalePools(**state.data)


class RandomWithinCharge(RandomRationale):
    within_charge = True
