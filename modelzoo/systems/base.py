"""The interface that every system implements."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path

import pydantic

from modelzoo.case import PreparedCase
from modelzoo.i18n import gettext_noop as _
from modelzoo.monitor import SILENT, Monitor
from modelzoo.systems.model_file import ModelFile, ModelState, write_model_file


class SystemSettings(pydantic.BaseModel):
    """A system's user settings. The form, the command and the API use the fields' types, bounds and descriptions."""

    model_config = pydantic.ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    seed: int = pydantic.Field(1, ge=0, lt=2**32, description=_("Seed of every random choice"))


class System[S: SystemSettings](ABC):
    """A rationale generator. Instantiate one with `modelzoo.systems.create` or `load`."""

    def __init__(self, name: str, settings: S, device: str = "cpu") -> None:
        self.name = name
        self.settings = settings
        self.device = device

    @abstractmethod
    def iter_outputs(self, cases: Sequence[PreparedCase]) -> Iterator[tuple[int, str]]:
        """Yield each case's index and rationale as soon as it is ready, in any order. Never read the reference."""

    def generate(self, cases: Sequence[PreparedCase], monitor: Monitor = SILENT) -> list[str]:
        """Return a rationale for each case, in order."""
        outputs: dict[int, str] = {}
        for index, text in self.iter_outputs(cases):
            outputs[index] = text
            monitor.progress("decoding", len(outputs), len(cases))
        return [outputs[index] for index in range(len(cases))]


class TrainableSystem[S: SystemSettings](System[S]):
    """A system that is fitted to a train split before it generates, and whose state is saved as a model file."""

    @abstractmethod
    def fit(
        self,
        train: Sequence[PreparedCase],
        dev: Sequence[PreparedCase],
        monitor: Monitor = SILENT,
        checkpoint: Path | None = None,
    ) -> None:
        """Train on cases that all have a rationale. Long training saves to, and resumes from, the file `checkpoint`."""

    @abstractmethod
    def get_state(self) -> ModelState: ...

    @abstractmethod
    def restore(self, state: ModelState) -> None: ...

    def save(self, path: str | Path) -> None:
        write_model_file(path, ModelFile(self.name, self.settings.model_dump(mode="json"), self.get_state()))
