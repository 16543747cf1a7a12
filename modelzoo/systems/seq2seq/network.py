"""The label-conditioned network of section 4.2. Its `Architecture` omits parts for the baselines and ablations.

A matrix over a concatenation is kept as one matrix for each part, so that a part which does not depend on the
previous step is multiplied once, outside the loop:

    Eq. 7   s'  = tanh(merge_state(s) + merge_label(label))
            s   = LSTM(state_gates(s') + word_gates(previous word))
    Eq. 4   c   = attention of query(s) over the encoder's states
    Eq. 6   P   = softmax(output(tanh(mix([s; c]) + mix_label(label))))
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor, nn

from modelzoo.systems.seq2seq.attention import EncoderMemory, StepwiseMemory
from modelzoo.systems.seq2seq.batches import Batch
from modelzoo.systems.seq2seq.encoder import Encoder
from modelzoo.systems.seq2seq.ops import (
    BLOCK_SIZE,
    Dropout,
    Linear,
    StepwiseLinear,
    apply_lstm_cell,
    compute_output_loss,
)
from modelzoo.systems.seq2seq.settings import Architecture, Seq2SeqSettings
from modelzoo.systems.seq2seq.vocabulary import PAD, START, UNKNOWN, Lexicon

Layer = Callable[[Tensor], Tensor]

ATTENTION_EPSILON = 1e-3  # added before the logarithm, so that near-zero attention does not dominate the gradient
FORGET_BIAS = 1.0  # added to the initial forget-gate bias, so that an LSTM initially retains its cell state
MIN_DEDUPLICATION_SIZE = 512  # embedding size from which projecting unique words is faster than a CPU's fused LSTM


class DecoderState(NamedTuple):
    """The decoder's state after a word. Each tensor is [rows, hidden], where a row is a case or a beam of a case."""

    state: Tensor
    cell: Tensor
    context: Tensor | None = None  # set only if `Architecture.context_feeds_state`


class Network(nn.Module):
    target_to_source: Tensor  # [target words]: the source id of each target word, or -1

    def __init__(self, architecture: Architecture, settings: Seq2SeqSettings, lexicon: Lexicon) -> None:
        super().__init__()
        self.architecture, self.settings = architecture, settings
        self.dtype = torch.float32  # compute dtype; the weights keep their own dtype
        size, hidden = settings.embedding_size, settings.hidden_size
        self.source_words = nn.Embedding(len(lexicon.source), size, sparse=True)
        self.target_words = nn.Embedding(len(lexicon.target), size, sparse=True)
        self.encoder = Encoder(size, hidden, bidirectional=architecture.attention)
        self.word_gates = Linear(size, 4 * hidden)
        self.state_gates = Linear(hidden * (1 + architecture.context_feeds_state), 4 * hidden, bias=False)
        self.mix = Linear(hidden * (1 + architecture.attention), hidden)
        self.output = Linear(hidden, -(-len(lexicon.target) // BLOCK_SIZE) * BLOCK_SIZE)
        self.dropout = Dropout(settings.dropout)
        if architecture.attention:
            self.query = Linear(hidden, hidden, bias=False)
        if architecture.is_labeled:
            self.labels = nn.Embedding(len(lexicon.charges), size)
        if architecture.label_in_state:
            self.merge_state, self.merge_label = Linear(hidden, hidden, bias=False), Linear(size, hidden)
        if architecture.label_in_output:
            self.mix_label = Linear(size, hidden, bias=False)
        self.register_buffer("target_to_source", torch.from_numpy(lexicon.map_target_to_source()), persistent=False)
        self._initialize_forget_gates()
        if settings.long_memory and not architecture.attention:
            self.encoder.apply_chrono_initialization(settings.source_length)

    def _initialize_forget_gates(self) -> None:
        lstms = [layer for layer in self.encoder.children() if isinstance(layer, nn.LSTM)]
        for bias in (self.word_gates.bias, *(lstm.get_parameter("bias_ih_l0") for lstm in lstms)):
            bias.data.chunk(4)[1].add_(FORGET_BIAS)

    def embed(self, table: nn.Embedding, ids: Tensor) -> Tensor:
        if self.training and self.settings.word_dropout:
            dropped = torch.rand(ids.shape, device=ids.device) < self.settings.word_dropout
            ids = ids.masked_fill(dropped & (ids > START), UNKNOWN)
        vectors: Tensor = self.dropout(table(ids).to(self.dtype))
        return vectors

    def _should_deduplicate(self, ids: Tensor) -> bool:
        """Return whether to project each unique word of `ids` only once."""
        has_dropout = self.training and (self.settings.dropout or self.settings.word_dropout)
        return ids.is_cpu and self.settings.embedding_size >= MIN_DEDUPLICATION_SIZE and not has_dropout

    def project_words(self, words: Tensor) -> Tensor:
        """Return the term [words, 4 × hidden] that each of the previous `words` adds to the decoder's gates."""
        ids, rows = words.unique(return_inverse=True) if self._should_deduplicate(words) else (words, None)
        word_terms: Tensor = self.word_gates(self.embed(self.target_words, ids))
        return word_terms if rows is None else word_terms.index_select(0, rows)

    def encode(self, source: Tensor) -> tuple[EncoderMemory, DecoderState]:
        source = source.T.contiguous()
        if self._should_deduplicate(source):
            ids, rows = source.unique(return_inverse=True)
            memory, last = self.encoder(rows, source != PAD, self.embed(self.source_words, ids))
        else:
            memory, last = self.encoder(self.embed(self.source_words, source), source != PAD)
        return memory, DecoderState(last, last)

    def project_labels(self, labels: Tensor) -> tuple[Tensor | None, Tensor | None]:
        """Return the terms [cases, hidden] that `labels` add in Eq. 7 and Eq. 6; None for an unused term."""
        if not self.architecture.is_labeled:
            return None, None
        vectors = self.labels(labels).to(self.dtype)
        return (
            self.merge_label(vectors) if self.architecture.label_in_state else None,
            self.mix_label(vectors) if self.architecture.label_in_output else None,
        )

    def advance(
        self, previous: DecoderState, memory: EncoderMemory | StepwiseMemory, gates: Layer, merge: Layer | None
    ) -> DecoderState:
        """Run one decoder step. `gates` already includes the word's term, and `merge` the label's term."""
        state = merge(previous.state).tanh() if merge else previous.state
        if not self.architecture.context_feeds_state:
            return DecoderState(*apply_lstm_cell(gates(state), previous.cell))
        context = memory.attend(self.query(previous.state))
        return DecoderState(*apply_lstm_cell(gates(torch.cat([state, context], 1)), previous.cell), context)

    def compute_features(self, states: Tensor, contexts: Tensor | None, label_term: Tensor | None) -> Tensor:
        """Return the input of the output layer: the tanh of Eq. 6."""
        mixed = self.mix(self.dropout(states if contexts is None else torch.cat([states, contexts], 1)))
        features: Tensor = self.dropout((mixed if label_term is None else mixed + label_term).tanh())
        return features

    def run_decoder(
        self, batch: Batch, memory: EncoderMemory, step: DecoderState, label_term: Tensor | None
    ) -> list[DecoderState]:
        """Run the decoder over the targets of `batch`. A case becomes inactive when its target ends."""
        gates, merge = (
            StepwiseLinear(self.state_gates.weight, self.project_words(batch.previous), batch.active_counts),
            None,
        )
        if label_term is not None:
            merge = StepwiseLinear(self.merge_state.weight, label_term.index_select(0, batch.case), batch.active_counts)
        steps = []
        step_memory = (
            StepwiseMemory(memory, len(batch.active_counts)) if self.architecture.context_feeds_state else memory
        )
        for active_count in batch.active_counts:
            if active_count < len(step.state):
                step = DecoderState(step.state[:active_count], step.cell[:active_count])
            step = self.advance(step, step_memory, gates, merge)
            steps.append(step)
        return steps

    def _compute_attention(
        self, batch: Batch, memory: EncoderMemory, initial_state: DecoderState, steps: list[DecoderState]
    ) -> Tensor:
        """Return the attention weights of all steps: [cases, target, source]."""
        query_steps = [initial_state, *steps[:-1]] if self.architecture.context_feeds_state else steps
        states = torch.cat(
            [step.state[:active_count] for step, active_count in zip(query_steps, batch.active_counts, strict=True)]
        )
        return memory.compute_weights(batch.to_grid(self.query(states)))

    def forward(self, batch: Batch) -> Tensor:
        """Return the summed negative log-likelihood of the targets. Guided attention changes only its gradient."""
        memory, initial_state = self.encode(batch.source)
        state_term, output_term = self.project_labels(batch.labels)
        steps = self.run_decoder(batch, memory, initial_state, state_term)
        guidance_weight = self.settings.guided_attention * torch.is_grad_enabled()
        weights = contexts = None  # the contexts are [positions, hidden]
        if self.architecture.context_feeds_state:
            contexts = torch.cat([step.context for step in steps if step.context is not None])
            weights = self._compute_attention(batch, memory, initial_state, steps) if guidance_weight else None
        elif self.architecture.attention:
            weights = self._compute_attention(batch, memory, initial_state, steps)
            contexts = batch.to_positions(weights @ memory.states)
        label_term = None if output_term is None else output_term.index_select(0, batch.case)
        features = self.compute_features(torch.cat([step.state for step in steps]), contexts, label_term)
        loss = compute_output_loss(features, self.output, batch.target, self.settings.label_smoothing)
        if weights is None or not guidance_weight:
            return loss
        guidance_loss = guidance_weight * self._compute_guidance_loss(batch, batch.to_positions(weights))
        return loss + (guidance_loss - guidance_loss.detach())

    def _compute_guidance_loss(self, batch: Batch, weights: Tensor) -> Tensor:
        """Sum, over the target words that also occur in their fact, the negative log attention on those occurrences."""
        matches = (
            batch.source.index_select(0, batch.case) == self.target_to_source.index_select(0, batch.target)[:, None]
        )
        matched_attention = (weights * matches).sum(1, dtype=torch.float32)
        return -((matched_attention + ATTENTION_EPSILON).log() * matches.any(1)).sum()

    def compute_alignment(self, batch: Batch) -> Tensor:
        """Return the attention weights [target, source] for a batch of one case."""
        memory, initial_state = self.encode(batch.source)
        steps = self.run_decoder(batch, memory, initial_state, self.project_labels(batch.labels)[0])
        return self._compute_attention(batch, memory, initial_state, steps)[0]
