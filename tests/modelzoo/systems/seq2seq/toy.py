"""A toy task that requires both the fact and the charge, and small systems to run on it."""

import random

import pytest
import torch

from modelzoo.case import PreparedCase
from modelzoo.monitor import Monitor
from modelzoo.systems import create
from modelzoo.systems.seq2seq.vocabulary import Lexicon

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
DEVICES = ["cpu", pytest.param("cuda", marks=needs_gpu)]

OPENINGS = {"盗窃罪": ["秘密", "窃取"], "抢劫罪": ["当场", "以", "暴力", "劫取"], "诈骗罪": ["骗取"]}
OBJECTS = ["手机", "现金", "电脑", "项链", "轿车"]
FILLERS = ["某日", "在", "街上", "店内", "随后", "离开"]
TINY_SETTINGS = {"embedding_size": 16, "hidden_size": 32, "batch_size": 16, "target_length": 12, "precision": "fp32"}
NO_REGULARIZATION = {"dropout": 0, "word_dropout": 0, "label_smoothing": 0, "guided_attention": 0}


def make_toy_cases(count, seed=0):
    """Return `count` cases. The charge determines a rationale's first words, and one word of the fact its last word."""
    rng = random.Random(seed)
    cases = []
    for index in range(count):
        charge, object_word = rng.choice(list(OPENINGS)), rng.choice(OBJECTS)
        fact = rng.choices(FILLERS, k=rng.randrange(9))
        fact.insert(rng.randint(0, len(fact)), object_word)
        cases.append(PreparedCase(f"{seed}-{index}", charge, fact, [*OPENINGS[charge], object_word]))
    return cases


def create_tiny_system(name="label_s2s", device="cpu", **settings):
    return create(name, device=device, **TINY_SETTINGS | settings)


def build_untrained_system(name, cases, device="cpu", **settings):
    """Return a system with random weights large enough for every part of the network to affect the output."""
    system = create_tiny_system(name, device, **{"min_count": 1} | NO_REGULARIZATION | settings)
    system.build(Lexicon.from_cases(cases, system.settings))
    generator = torch.Generator().manual_seed(0)
    for weight in system.network.parameters():
        weight.data.copy_(torch.randn(weight.shape, generator=generator) * 0.4)
    return system


class TrainingRecorder(Monitor):
    def __init__(self):
        self.steps, self.lines, self.points = [], [], []

    def progress(self, stage, done, total):
        self.steps.append((stage, done, total))

    def get_progress(self, stage):
        return [(done, total) for name, done, total in self.steps if name == stage]

    def log(self, message):
        self.lines.append(message)

    def curve(self, step, **values):
        self.points.append((step, values))
