"""The training loop. A step's randomness depends only on the seed and the step number, so a run resumes exactly."""

import math
import time
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from modelzoo.errors import InputError
from modelzoo.i18n import Message
from modelzoo.monitor import Monitor
from modelzoo.systems.seq2seq.batches import Batch, build_epoch_batches, collate, group_by_length
from modelzoo.systems.seq2seq.checkpoint import Checkpoint
from modelzoo.systems.seq2seq.graphs import CudaGraphRunner
from modelzoo.systems.seq2seq.network import Network
from modelzoo.systems.seq2seq.optimizer import LazyAdam
from modelzoo.systems.seq2seq.runtime import release_memory
from modelzoo.systems.seq2seq.schedule import Schedule
from modelzoo.systems.seq2seq.vocabulary import PAD, Example

REPORT_INTERVAL = 50  # steps between points on the training curve; reading the loss synchronizes the GPU
DIVERGENCE_THRESHOLD = 100  # nats per word; a uniform distribution over a million words gives 14


class Trainer:
    def __init__(self, network: Network, train: Sequence[Example], dev: Sequence[Example]) -> None:
        self.network, self.settings, self.train, self.dev = network, network.settings, train, dev
        self.device = network.output.weight.device
        self.optimizer = LazyAdam(network, self.settings.weight_decay, self.settings.clip_norm)
        self.schedule = Schedule(self.settings, len(train))
        self.best_weights = {
            name: weight.clone() for name, weight in network.state_dict().items() if self.schedule.on_plateau
        }
        self._loss_totals = torch.zeros(2, device=self.device)  # summed loss and word count since the last report
        self._graph_runner = CudaGraphRunner(self.device) if self.device.type == "cuda" else None

    def run(self, monitor: Monitor, checkpoint: Checkpoint | None = None) -> None:
        schedule = self.schedule
        if checkpoint and (progress := checkpoint.load_into(self._get_state())):
            schedule.progress = progress
            monitor.log(
                Message("neural.resumed", "Resumed from the checkpoint at step {step}.").format(step=progress.step)
            )
        last_save_time = time.monotonic()
        for examples in self.iter_batches():
            self.run_step(examples)
            self._report_losses(monitor)
            if checkpoint and time.monotonic() - last_save_time >= self.settings.checkpoint_seconds:
                self._compute_train_loss()  # raises on divergence, so that diverged weights are not saved
                checkpoint.write(self._get_state(), schedule.progress)
                last_save_time = time.monotonic()
            monitor.progress("training", schedule.progress.step, schedule.last_step)
        if self.best_weights:
            self.network.load_state_dict(self.best_weights)
            monitor.log(
                Message(
                    "neural.kept_best_weights", "Kept the weights with the lowest dev loss, {best_loss:.3f}."
                ).format(best_loss=schedule.progress.best_loss)
            )

    def iter_batches(self) -> Iterator[list[Example]]:
        """Yield the batch of each step from the current step to the last."""
        schedule = self.schedule
        while True:
            epoch, completed_steps = divmod(schedule.progress.step, schedule.epoch_steps)
            rng = np.random.default_rng([self.settings.seed, epoch])
            for examples in build_epoch_batches(self.train, self.settings.batch_size, rng)[completed_steps:]:
                if schedule.progress.step >= schedule.last_step:
                    return
                yield examples

    def run_step(self, examples: Sequence[Example]) -> None:
        self.network.train()
        self.optimizer.learning_rate.fill_(self.schedule.learning_rate)
        self._seed_dropout()
        if self._graph_runner:
            self._graph_runner(self._update_weights, collate(examples, bucket_shapes=True))
        else:
            self._update_weights(collate(examples).to(self.device))
        self.schedule.progress.step += 1

    def _seed_dropout(self) -> None:
        on_gpu = self.device.type == "cuda"
        generator = torch.cuda.default_generators[self.device.index] if on_gpu else torch.default_generator
        sequence = np.random.SeedSequence([self.settings.seed, self.schedule.progress.step])
        generator.manual_seed(int(sequence.generate_state(1)[0]))

    def _update_weights(self, batch: Batch) -> None:
        loss, word_count = self.network(batch), (batch.target != PAD).sum()
        self.optimizer.minimize(loss / word_count)
        self._loss_totals += torch.stack([loss.detach(), word_count])

    @torch.no_grad()
    def compute_dev_loss(self) -> float:
        """Return the dev loss in nats per word, which is the logarithm of the perplexity."""
        self.network.eval()
        groups = group_by_length(self.dev, range(len(self.dev)), 2 * self.settings.batch_size)
        batches = (collate([self.dev[index] for index in group]).to(self.device) for group in groups)
        return float(sum(self.network(batch) for batch in batches)) / sum(len(example.target) for example in self.dev)

    def _report_losses(self, monitor: Monitor) -> None:
        schedule, step = self.schedule, self.schedule.progress.step
        if not schedule.is_validation_due and step % REPORT_INTERVAL:
            return
        losses = {"train_loss": self._compute_train_loss()}
        self._loss_totals.zero_()
        if schedule.is_validation_due:
            losses["dev_loss"] = self._validate_on_dev(monitor)
        monitor.curve(step, **losses)
        release_memory()

    def _compute_train_loss(self) -> float:
        loss, word_count = self._loss_totals.tolist()
        return self._check_divergence(loss / max(word_count, 1))

    def _validate_on_dev(self, monitor: Monitor) -> float:
        schedule, loss = self.schedule, self._check_divergence(self.compute_dev_loss())
        if schedule.record_dev_loss(loss):
            weights = self.network.state_dict()
            for name, best_weight in self.best_weights.items():
                best_weight.copy_(weights[name])
        epoch = schedule.progress.step / schedule.epoch_steps
        monitor.log(
            Message("neural.dev_perplexity", "Epoch {epoch:.4g}, step {step}: dev perplexity {perplexity:.2f}.").format(
                epoch=epoch, step=schedule.progress.step, perplexity=math.exp(loss)
            )
        )
        return loss

    def _check_divergence(self, loss: float) -> float:
        if not loss < DIVERGENCE_THRESHOLD:  # also true for NaN
            raise InputError(
                Message(
                    "neural.diverged",
                    "Training diverged by step {step}: the loss is {loss:.3g}. "
                    "Set learning_rate below {learning_rate:g} and run again.",
                ).format(step=self.schedule.progress.step, loss=loss, learning_rate=self.settings.learning_rate)
            )
        return loss

    def _get_state(self) -> dict[str, Tensor]:
        parts = {"network": self.network.state_dict(), "adam": self.optimizer.get_state(), "best": self.best_weights}
        named = {f"{part}.{name}": tensor for part, tensors in parts.items() for name, tensor in tensors.items()}
        return {**named, "tally": self._loss_totals}
