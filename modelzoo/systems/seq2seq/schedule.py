"""The learning rate schedule, the validation interval and early stopping."""

import math
from dataclasses import dataclass

from modelzoo.systems.seq2seq.settings import Seq2SeqSettings

WARMUP_FRACTION = 0.05  # the fraction of a linear schedule during which the learning rate increases
REDUCE_FACTOR = 0.5


@dataclass
class Progress:
    """The state of a schedule. The field names are stored in checkpoints."""

    step: int = 0
    best_loss: float = math.inf
    stalls: int = 0  # validations since the lowest dev loss
    reductions: int = 0


class Schedule:
    def __init__(self, settings: Seq2SeqSettings, case_count: int) -> None:
        self.settings = settings
        self.on_plateau = settings.schedule == "plateau"
        self.epoch_steps = math.ceil(case_count / settings.batch_size)
        self.max_steps = settings.epochs * self.epoch_steps
        self.validation_interval = min(settings.check_every, self.epoch_steps)
        self.progress = Progress()

    @property
    def learning_rate(self) -> float:
        if self.on_plateau:
            return self.settings.learning_rate * REDUCE_FACTOR**self.progress.reductions
        completed_fraction = (self.progress.step + 0.5) / self.max_steps
        return self.settings.learning_rate * min(
            completed_fraction / WARMUP_FRACTION, (1 - completed_fraction) / (1 - WARMUP_FRACTION)
        )

    @property
    def last_step(self) -> int:
        """The step at which training ends, unless the dev loss improves again."""
        if not self.on_plateau:
            return self.max_steps
        validation_count = (
            self.progress.step // self.validation_interval + self.settings.patience - self.progress.stalls
        )
        return min(self.max_steps, validation_count * self.validation_interval)

    @property
    def is_validation_due(self) -> bool:
        return self.progress.step % self.validation_interval == 0 or self.progress.step == self.max_steps

    def record_dev_loss(self, dev_loss: float) -> bool:
        """Update the progress with `dev_loss` and return whether it is the lowest so far."""
        progress = self.progress
        if dev_loss < progress.best_loss:
            progress.best_loss, progress.stalls = dev_loss, 0
            return True
        progress.stalls += 1
        progress.reductions += 1
        return False
