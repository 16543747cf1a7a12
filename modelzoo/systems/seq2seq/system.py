"""The `System` implementation of the neural models."""

import copy
import hashlib
import math
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray

from modelzoo.case import PreparedCase
from modelzoo.errors import InputError
from modelzoo.i18n import Message
from modelzoo.monitor import SILENT, Monitor
from modelzoo.systems.base import TrainableSystem
from modelzoo.systems.device import describe_device, has_bf16, require_device
from modelzoo.systems.model_file import ModelState
from modelzoo.systems.seq2seq.batches import collate, group_by_length
from modelzoo.systems.seq2seq.checkpoint import Checkpoint
from modelzoo.systems.seq2seq.decoding import NetworkScorer
from modelzoo.systems.seq2seq.lengths import find_min_reward
from modelzoo.systems.seq2seq.network import Network
from modelzoo.systems.seq2seq.runtime import configure_runtime
from modelzoo.systems.seq2seq.search import BeamSearch, SearchResult
from modelzoo.systems.seq2seq.settings import ARCHITECTURES, Seq2SeqSettings
from modelzoo.systems.seq2seq.trainer import Trainer
from modelzoo.systems.seq2seq.vocabulary import Example, Lexicon, Vocabulary
from modelzoo.systems.seq2seq.word_vectors import initialize_from_counts

MIN_TRAIN_CASES = 10
MAX_LENGTH_FIT_CASES = 1000  # dev cases decoded to fit the length reward
MAX_BEAMS_PER_BATCH = {"cpu": 640, "cuda": 5120}
BEAM_SIZE_ADVICE = Message("neural.advice_beam_size", "lower beam_size")


class Seq2Seq(TrainableSystem[Seq2SeqSettings]):
    lexicon: Lexicon
    network: Network
    fitted_reward: float

    def build(self, lexicon: Lexicon) -> None:
        """Build the network with initial weights that depend on the seed and not on the device."""
        require_device(self.device)
        self.lexicon, self.fitted_reward = lexicon, math.inf
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(self.settings.seed)
            self.network = Network(ARCHITECTURES[self.name], self.settings, lexicon).to(self.device)
        if self.settings.precision == "auto" and has_bf16(self.device):
            self.network.dtype = torch.bfloat16

    def encode_cases(self, cases: Sequence[PreparedCase]) -> list[Example]:
        return [self.lexicon.encode_case(case, self.settings) for case in cases]

    def fit(
        self,
        train: Sequence[PreparedCase],
        dev: Sequence[PreparedCase],
        monitor: Monitor = SILENT,
        checkpoint: Path | None = None,
    ) -> None:
        lexicon = Lexicon.from_cases(train, self.settings)
        self._validate_training_data(train, dev, lexicon)
        advice = Message("neural.advice_training_memory", "lower batch_size, source_length or hidden_size")
        with configure_runtime(advice), torch.random.fork_rng(devices=[]):
            self.build(lexicon)
            monitor.log(self._describe_training())
            examples = self.encode_cases(train)
            if self.settings.first_vectors == "counted":
                self._initialize_word_vectors(examples, monitor)
            trainer = Trainer(self.network, examples, self.encode_cases(dev))
            trainer.run(monitor, Checkpoint(checkpoint, self._compute_fingerprint(trainer)) if checkpoint else None)
        if self.settings.length_reward and not self.settings.length_penalty:
            self._fit_length_reward(trainer.dev[:: math.ceil(len(dev) / MAX_LENGTH_FIT_CASES)], monitor)

    def iter_outputs(self, cases: Sequence[PreparedCase]) -> Iterator[tuple[int, str]]:
        return ((index, "".join(words)) for index, words in self._iter_words(cases, SILENT))

    def generate_words(self, cases: Sequence[PreparedCase], monitor: Monitor = SILENT) -> list[list[str]]:
        outputs = dict(self._iter_words(cases, monitor))
        return [outputs[index] for index in range(len(cases))]

    def attention(self, case: PreparedCase, words: Sequence[str]) -> tuple[NDArray[np.float32], list[str]]:
        """Return the attention weights [words, source words] for generating `words`, and the source words."""
        if not self.network.architecture.attention:
            raise InputError(Message("neural.no_attention", "{system} has no attention.").format(system=self.name))
        source = list(case.fact_words[: self.settings.source_length])
        [example] = self.encode_cases([case])
        batch = collate([example._replace(target=self.lexicon.target.encode_words([*words, ""]))])
        with configure_runtime(Message("neural.advice_fewer_words", "give fewer words")), torch.no_grad():
            weights = self.network.eval().compute_alignment(batch.to(torch.device(self.device)))
        return weights[: len(words), : len(source)].float().numpy(force=True), source

    def get_state(self) -> ModelState:
        arrays = {name: weight.numpy(force=True) for name, weight in self.network.state_dict().items()}
        arrays["fitted_reward"] = np.array([self.fitted_reward])
        return ModelState(arrays, {name: vocabulary.words for name, vocabulary in vars(self.lexicon).items()})

    def restore(self, state: ModelState) -> None:
        self.build(Lexicon(**{name: Vocabulary(words) for name, words in state.data.items()}))
        self.network.load_state_dict({name: torch.tensor(state.arrays[name]) for name in self.network.state_dict()})
        [self.fitted_reward] = state.arrays["fitted_reward"]

    @property
    def _search(self) -> BeamSearch:
        settings, reward = self.settings, min(self.settings.length_reward, self.fitted_reward)
        return BeamSearch(
            settings.beam_size, settings.target_length, settings.length_penalty, reward, settings.no_repeat
        )

    def _initialize_word_vectors(self, examples: Sequence[Example], monitor: Monitor) -> None:
        facts, rationales, _labels = zip(*examples, strict=True)
        tables = [(self.network.source_words, facts), (self.network.target_words, rationales)]
        for done, (table, texts) in enumerate(tables):
            monitor.progress("counting", done, len(tables))
            initialize_from_counts(table, texts, rationales, self.settings.seed)

    @torch.no_grad()
    def _iter_words(self, cases: Sequence[PreparedCase], monitor: Monitor) -> Iterator[tuple[int, list[str]]]:
        with configure_runtime(BEAM_SIZE_ADVICE):
            for group, result in self._iter_search_results(self.encode_cases(cases), monitor, "decoding"):
                yield from zip(group, map(self.lexicon.target.decode_ids, result.get_word_ids()), strict=True)

    def _iter_search_results(
        self, examples: Sequence[Example], monitor: Monitor, stage: str
    ) -> Iterator[tuple[list[int], SearchResult]]:
        """Yield the indices into `examples` and the search result of each batch."""
        search, device, network = self._search, torch.device(self.device), self._copy_for_inference()
        done = 0
        for group in group_by_length(examples, range(len(examples)), MAX_BEAMS_PER_BATCH[device.type] // search.width):
            yield group, search(NetworkScorer(network, [examples[index] for index in group]), len(group), device)
            done += len(group)
            monitor.progress(stage, done, len(examples))

    def _fit_length_reward(self, dev: Sequence[Example], monitor: Monitor) -> None:
        with configure_runtime(BEAM_SIZE_ADVICE), torch.no_grad():
            groups, results = zip(*self._iter_search_results(dev, monitor, "measuring"), strict=True)
        end_scores = torch.cat([result.end_scores for result in results])
        references = [dev[i].target for i in chain(*groups)]
        self.fitted_reward = find_min_reward(end_scores.cpu(), references, self.settings.length_reward)
        monitor.log(
            Message("neural.fitted_length_reward", "Fitted the length reward on dev: {reward:.1f}.").format(
                reward=self.fitted_reward
            )
        )

    def _copy_for_inference(self) -> Network:
        """Return a copy of the network with its matrices cast once, not per step. The large embeddings are shared."""
        shared = {id(table): table for table in (self.network.source_words, self.network.target_words)}
        network = copy.deepcopy(self.network, dict(shared))
        for layer in network.children():
            if id(layer) not in shared:
                layer.to(network.dtype)
        return network.eval()

    def _validate_training_data(
        self, train: Sequence[PreparedCase], dev: Sequence[PreparedCase], lexicon: Lexicon
    ) -> None:
        if len(train) < MIN_TRAIN_CASES:
            raise InputError(
                Message(
                    "neural.too_few_cases",
                    "{system} needs {minimum} training cases and has {train}; import more cases.",
                ).format(system=self.name, minimum=MIN_TRAIN_CASES, train=len(train))
            )
        if not dev:
            raise InputError(
                Message(
                    "neural.no_dev_cases",
                    "{system} needs dev cases to check its training on; import some into the dev split.",
                ).format(system=self.name)
            )
        if not lexicon.target.words:
            raise InputError(
                Message(
                    "neural.empty_vocabulary",
                    "No word occurs min_count times in the training rationales; lower it or import more cases.",
                )
            )

    def _describe_training(self) -> str:
        weights = sum(weight.numel() for weight in self.network.parameters())
        precision = "bf16" if self.network.dtype == torch.bfloat16 else "fp32"
        source, target = len(self.lexicon.source.words), len(self.lexicon.target.words)
        return Message(
            "neural.training_summary",
            "Training {weights:,} weights in {precision} on {device}; {source:,} source and {target:,} target words.",
        ).format(
            weights=weights, precision=precision, device=describe_device(self.device), source=source, target=target
        )

    def _compute_fingerprint(self, trainer: Trainer) -> str:
        digest = hashlib.sha256(f"{self.name} {self.settings.model_dump_json()} {len(trainer.train)}".encode())
        for source, target, label in (*trainer.train, *trainer.dev):
            digest.update(np.concatenate([[label, len(source), len(target)], source, target]).tobytes())
        return digest.hexdigest()
