"""Architectures and user settings of the neural systems. This module does not import torch."""

from dataclasses import dataclass
from typing import Literal

from pydantic import Field

from modelzoo.i18n import gettext_noop as _
from modelzoo.systems.base import SystemSettings


@dataclass(frozen=True)
class Architecture:
    attention: bool = True  # also makes the encoder bidirectional
    context_feeds_state: bool = False  # Chopra et al.: attend from the previous state, and give the LSTM the context
    label_in_output: bool = False  # Eq. 6
    label_in_state: bool = False  # Eq. 7

    @property
    def is_labeled(self) -> bool:
        return self.label_in_output or self.label_in_state


ARCHITECTURES = {
    "nn_s2s": Architecture(attention=False),
    "ras": Architecture(context_feeds_state=True),
    "label_s2s": Architecture(label_in_output=True, label_in_state=True),
    "label_s2s_no_softmax": Architecture(label_in_state=True),
    "label_s2s_no_hidden": Architecture(label_in_output=True),
    "label_s2s_no_charge": Architecture(),
}


class Seq2SeqSettings(SystemSettings):
    """The defaults are the preset `small`."""

    embedding_size: int = Field(128, ge=2, le=4096, description=_("Size of a word's vector and of a charge's"))
    hidden_size: int = Field(384, ge=2, le=4096, multiple_of=2, description=_("Size of the decoder's state"))
    source_vocabulary: int = Field(100_000, ge=1, description=_("Most distinct words kept from facts"))
    target_vocabulary: int = Field(50_000, ge=1, description=_("Most distinct words kept from rationales"))
    min_count: int = Field(2, ge=1, description=_("A word seen fewer times in training is unknown"))
    source_length: int = Field(400, ge=1, le=4096, description=_("Words of a fact that are read"))
    target_length: int = Field(80, ge=1, le=1024, description=_("Most words in a rationale"))

    epochs: int = Field(16, ge=1, le=10_000, description=_("Most passes over the training cases"))
    batch_size: int = Field(32, ge=1, le=4096, description=_("Cases in a training step"))
    learning_rate: float = Field(0.003, gt=0, le=1e6, description=_("Adam's highest learning rate"))
    schedule: Literal["linear", "plateau"] = Field(
        "linear", description=_("linear: the rate falls to zero; plateau: it halves when dev loss stalls")
    )
    patience: int = Field(8, ge=1, description=_("On plateau, stop after this many checks without a lower dev loss"))
    check_every: int = Field(1000, ge=1, description=_("Steps between checks on dev; there is at least one an epoch"))
    dropout: float = Field(0.2, ge=0, lt=1, description=_("Share of units dropped in training"))
    word_dropout: float = Field(0.1, ge=0, lt=1, description=_("Share of input words hidden in training"))
    label_smoothing: float = Field(0.1, ge=0, lt=1, description=_("Share of each target spread over all words"))
    weight_decay: float = Field(0.2, ge=0, le=1, description=_("Decoupled weight decay"))
    clip_norm: float = Field(1.0, ge=0, description=_("Largest norm of the gradient; 0 for no limit"))
    first_vectors: Literal["counted", "random"] = Field(
        "counted", description=_("counted: a word's vector starts from the words found near it in training")
    )
    guided_attention: float = Field(
        0.3, ge=0, le=100, description=_("How strongly training draws attention to a rationale's words in its fact")
    )
    long_memory: bool = Field(True, description=_("Without attention, the encoder starts out remembering a whole fact"))

    beam_size: int = Field(5, ge=1, le=100, description=_("Width of the beam search"))
    length_reward: float = Field(
        20,
        ge=0,
        le=100,
        description=_("Most reward for length; training lowers it until outputs on dev are long enough"),
    )
    length_penalty: float = Field(
        0,
        ge=0,
        le=5,
        description=_("Above 0, there is no reward, and outputs rank by log-probability / length ** this"),
    )
    no_repeat: int = Field(
        3, ge=0, description=_("No run of this many words occurs twice in an output; 0 for no such rule")
    )

    precision: Literal["auto", "fp32"] = Field("auto", description=_("auto uses bf16 where the hardware has it"))
    checkpoint_seconds: float = Field(30, ge=0, description=_("Time between checkpoints"))


PAPER = {
    "embedding_size": 512,
    "hidden_size": 1024,
    "min_count": 1,
    "source_length": 256,
    "target_length": 50,
    "epochs": 100,
    "batch_size": 64,
    "learning_rate": 0.0003,
    "schedule": "plateau",
    "dropout": 0,
    "word_dropout": 0,
    "label_smoothing": 0,
    "weight_decay": 0,
    "clip_norm": 0,
    "first_vectors": "random",
    "guided_attention": 0,
    "long_memory": False,
    "beam_size": 5,
    "length_reward": 0,
    "no_repeat": 0,
    "checkpoint_seconds": 300,
}
