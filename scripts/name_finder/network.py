"""Training of the network in network.json, which `modelzoo.text.people.network` loads."""

import json
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from modelzoo.text.people.dictionary import POS_TAGS, WORD_SHAPES, WordShape
from modelzoo.text.people.full_names import find_candidates
from modelzoo.text.people.network import NETWORK_PATH, build_inputs
from modelzoo.text.people.scoring import SpanScorer
from scripts.name_finder.passage_generator import LabeledPassage
from scripts.name_finder.vocabulary import extract_usage_features

EPOCHS, BATCH_SIZE = 8, 512
CHARACTER_DIM, SHAPE_DIM, HIDDEN_DIM = 10, 6, 64
EMBEDDING_DROPOUT = 0.5  # probability that a character is represented by its usage features alone


class NameClassifier(nn.Module):
    """Classifies candidate names.

    A character's vector comes mostly from its usage features in the dictionary, so a character that is absent from
    the corpus is treated like similar ones.
    """

    def __init__(self, characters: Sequence[str], window_size: int, features: Tensor) -> None:
        super().__init__()
        self.usage_features = _standardize_columns(
            torch.tensor([extract_usage_features(character) for character in characters])
        )
        self.shape_features = _standardize_columns(
            torch.tensor([_extract_shape_features(shape) for shape in WORD_SHAPES])
        )
        self.mean, self.std = features.mean(0), features.std(0)
        self.usage_encoder = nn.Sequential(
            nn.Linear(self.usage_features.shape[1], 32), nn.ReLU(), nn.Linear(32, CHARACTER_DIM)
        )
        self.shape_encoder = nn.Sequential(
            nn.Linear(self.shape_features.shape[1], 32), nn.ReLU(), nn.Linear(32, SHAPE_DIM)
        )
        self.embeddings = nn.Parameter(torch.zeros(len(characters), CHARACTER_DIM))
        self.hidden = nn.Linear(window_size * (CHARACTER_DIM + SHAPE_DIM) + features.shape[1], HIDDEN_DIM)
        self.output = nn.Linear(HIDDEN_DIM, 1)

    def forward(self, characters: Tensor, shapes: Tensor, features: Tensor) -> Tensor:
        """Map `characters` and `shapes`, both (batch, position), and `features`, (batch, feature), to (batch,)."""
        embed = nn.functional.embedding
        embeddings = (
            embed(characters, self.embeddings)
            * (torch.rand(*characters.shape, 1) > EMBEDDING_DROPOUT)
            / (1 - EMBEDDING_DROPOUT)
        )
        window = [
            embeddings + embed(characters, self.usage_encoder(self.usage_features)),
            embed(shapes, self.shape_encoder(self.shape_features)),
        ]
        inputs = torch.cat([torch.cat(window, 2).flatten(1), (features - self.mean) / self.std], 1)
        log_odds: Tensor = self.output(self.hidden(inputs).relu())[:, 0]
        return log_odds

    @torch.no_grad()
    def export_parameters(self) -> dict[str, Tensor]:
        """Return the inference weights. The encoders and the feature scaling are folded into them."""
        hidden = self.hidden.weight.T.clone()
        hidden[-len(self.mean) :] /= self.std[:, None]
        return {
            "of_character": (self.embeddings + self.usage_encoder(self.usage_features)).double().round(decimals=2),
            "of_shape": self.shape_encoder(self.shape_features),
            "hidden": hidden,
            "hidden_bias": self.hidden.bias - self.mean @ hidden[-len(self.mean) :],
            "output": self.output.weight[0],
            "output_bias": self.output.bias,
        }


def _extract_shape_features(shape: WordShape) -> list[float]:
    tag_flags = [shape.pos_tag == tag for tag in POS_TAGS]
    return [
        *(shape.length == length for length in (1, 2, 3)),
        shape.is_first,
        shape.is_last,
        float(shape.frequency_bin),
        *tag_flags,
    ]


def _standardize_columns(columns: Tensor) -> Tensor:
    return (columns - columns.mean(0)) / columns.std(0)


def iter_examples(passages: Sequence[LabeledPassage], scorer: SpanScorer) -> Iterator[tuple[np.ndarray, ...]]:
    """Yield, for each passage, the network inputs of its candidates and their labels."""
    for passage in passages:
        scores, names = scorer(passage.text), set(passage.names.values())
        if candidates := find_candidates(passage.text, scores):
            yield (
                *build_inputs(passage.text, scores, list(candidates), candidates),
                np.array([name in names for name in candidates]),
            )


def train_network(
    folds: Sequence[Sequence[LabeledPassage]], scorers: Sequence[SpanScorer], grams: Sequence[str]
) -> None:
    """Train and save the network. `scorers[i]` must not be trained on `folds[i]`, so that its scores are held out."""
    rows = [row for fold, scorer in zip(folds, scorers, strict=True) for row in iter_examples(fold, scorer)]
    characters, shapes, features, is_name = (torch.tensor(np.concatenate(part)) for part in zip(*rows, strict=True))
    torch.manual_seed(0)
    network = NameClassifier([gram for gram in grams if len(gram) == 1], characters.shape[1], features)
    batches = [batch for _ in range(EPOCHS) for batch in torch.randperm(len(is_name)).split(BATCH_SIZE)]
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 0.006, len(batches))
    for batch in batches:
        log_odds = network(characters[batch], shapes[batch].int(), features[batch])
        optimizer.zero_grad()
        torch.autograd.backward(nn.functional.binary_cross_entropy_with_logits(log_odds, is_name[batch].float()))
        optimizer.step()
        schedule.step()
    parameters = {
        key: tensor.detach().double().round(decimals=4).tolist() for key, tensor in network.export_parameters().items()
    }
    NETWORK_PATH.write_text(json.dumps(parameters, separators=(",", ":")) + "\n")
