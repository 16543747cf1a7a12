"""The paper's retrieval baselines, which copy the rationale of the training case with the most similar fact."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path

from modelzoo.case import PreparedCase
from modelzoo.monitor import SILENT, Monitor
from modelzoo.systems.base import TrainableSystem
from modelzoo.systems.baseline_settings import BM25Settings
from modelzoo.systems.index import Index
from modelzoo.systems.model_file import ModelState
from modelzoo.systems.pools import RationalePools, group_positions


class BM25(TrainableSystem[BM25Settings]):
    within_charge = False

    def fit(
        self,
        train: Sequence[PreparedCase],
        dev: Sequence[PreparedCase],
        monitor: Monitor = SILENT,
        checkpoint: Path | None = None,
    ) -> None:
        self.pools = RationalePools.from_cases(train)
        monitor.progress("indexing", 0, None)
        self.index = Index.build([case.fact_words for case in train], self.settings.k1, self.settings.b)

    def iter_outputs(self, cases: Sequence[PreparedCase]) -> Iterator[tuple[int, str]]:
        pool_keys = (self.pools.get_key(case, self.within_charge) for case in cases)
        for pool_key, positions in group_positions(pool_keys).items():
            members = self.pools.members[pool_key]
            index = self.index if pool_key is None else self.index.select_documents(members)
            facts = [cases[position].fact_words for position in positions]
            for position, (nearest,) in zip(positions, index.search(facts), strict=True):
                yield position, self.pools.rationales[members[nearest.position]]

    def get_state(self) -> ModelState:
        index_state = self.index.get_state()
        return ModelState(index_state.arrays, {**index_state.data, "pools": asdict(self.pools)})

    def restore(self, state: ModelState) -> None:
        self.index = Index.restore(state)
        self.pools = RationalePools(**state.data["pools"])


class BM25WithinCharge(BM25):
    within_charge = True
