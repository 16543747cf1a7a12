"""Shared code of `training` and `decoding`: `label_s2s` at the paper's sizes, the JoeyNMT runner and the report."""

import argparse
import json
import os
import subprocess
import sys
import sysconfig
from collections.abc import Callable, Sequence
from itertools import count, islice
from pathlib import Path
from typing import Any

import modelzoo.systems  # noqa: F401 (before torch, whose threads it sets up, as in the product)

# isort: split
import torch

from benchmarks.harness import get_data_directory, install_peer, measure_seconds, print_result, read_rows
from modelzoo.case import PreparedCase
from modelzoo.systems.device import best_device, describe_device, has_bf16
from modelzoo.systems.seq2seq.ops import multiply_transposed
from modelzoo.systems.seq2seq.settings import PAPER, Seq2SeqSettings
from modelzoo.systems.seq2seq.system import Seq2Seq
from modelzoo.systems.seq2seq.vocabulary import END, RESERVED_COUNT, Example, Lexicon, Vocabulary
from modelzoo.text.prepare import prepare

SETTINGS = Seq2SeqSettings.model_validate(PAPER)
VOCABULARY_SIZES = (100_000, 21_305)  # the paper's
PEER_REQUIREMENTS = ["pyyaml", "tensorboard", "sentencepiece", "subword-nmt", "importlib_metadata"]
DTYPES = {"bf16": torch.bfloat16, "fp32": torch.float32}

Batches = Sequence[Sequence[Example]]


def build_parser(description: str | None) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    options.add_argument("--device", default=best_device())
    options.add_argument("--peer-python", type=Path, help="an interpreter that already has JoeyNMT 2.3.0")
    return options


def load_training_cases() -> list[PreparedCase]:
    return [prepare(**row, people=None) for row in read_rows(get_data_directory() / "benchmark" / "train.jsonl.xz")]


def build_paper_system(cases: Sequence[PreparedCase], device: str, precision: str = "fp32") -> Seq2Seq:
    """Return an untrained system with the vocabularies of `cases` padded to the paper's sizes."""

    def pad_vocabulary(vocabulary: Vocabulary, size: int) -> Vocabulary:
        return Vocabulary([*vocabulary.words, *islice(map("unused{}".format, count()), size - len(vocabulary))])

    settings = SETTINGS.model_copy(update={"precision": "fp32" if precision == "fp32" else "auto"})
    system, lexicon = Seq2Seq("label_s2s", settings, device), Lexicon.from_cases(cases, settings)
    system.build(
        Lexicon(
            pad_vocabulary(lexicon.source, VOCABULARY_SIZES[0]),
            pad_vocabulary(lexicon.target, VOCABULARY_SIZES[1]),
            lexicon.charges,
        )
    )
    return system


def count_flops(source_words: int, target_words: int) -> int:
    """Count the floating-point operations in a forward pass's weight products, excluding padding and attention."""
    size, hidden = SETTINGS.embedding_size, SETTINGS.hidden_size
    encoder = 4 * hidden * (size + hidden // 2)
    decoder = 4 * hidden * (size + hidden) + 4 * hidden * hidden + hidden * VOCABULARY_SIZES[1]
    return 2 * (source_words * encoder + target_words * decoder)


def measure_device_seconds(work: Callable[[], object], device: str) -> float:
    synchronize = torch.get_device_module(device).synchronize
    synchronize()
    return measure_seconds(lambda: (work(), synchronize()))


def measure_peak_flops(device: str, precision: str) -> float:
    """Return the floating-point operations per second of the fastest of five large matrix products."""
    size = 2048 if device == "cpu" else 8192
    matrix = torch.randn(size, size, device=device, dtype=DTYPES[precision])
    seconds = min(measure_device_seconds(lambda: multiply_transposed(matrix, matrix), device) for _ in range(5))
    return 2 * size**3 / seconds


def measure_peer_seconds(options: argparse.Namespace, warmup_batches: Batches, batches: Batches, **job: Any) -> float:
    """Return JoeyNMT's time on our torch build with default settings. On a GPU, use the faster of fp32 and fp16."""

    def serialize_batches(groups: Batches) -> list[Any]:
        return [
            [(source.tolist(), _convert_target_for_peer(target.tolist())) for source, target, _ in group]
            for group in groups
        ]

    python = options.peer_python or install_peer("joeynmt", PEER_REQUIREMENTS, ["--no-deps", "joeynmt==2.3.0"])
    path = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), sysconfig.get_path("purelib")]))
    job |= SETTINGS.model_dump() | {"vocabularies": VOCABULARY_SIZES, "device": options.device}
    job |= {"warm_up": serialize_batches(warmup_batches), "batches": serialize_batches(batches)}
    command = [python, "-P", Path(__file__).with_name("joeynmt_peer.py")]
    environment = {name: value for name, value in os.environ.items() if name != "GOMP_SPINCOUNT"} | {"PYTHONPATH": path}
    jobs = (json.dumps(job | {"precision": mode}) for mode in ["fp32", *["fp16"] * (options.device != "cpu")])
    return min(float(subprocess.check_output(command, input=text, text=True, env=environment)) for text in jobs)


def _convert_target_for_peer(target: list[int]) -> list[int]:
    """Adapt `target` to JoeyNMT, which requires a final END and uses our UNKNOWN id for padding."""
    return [*(max(word, RESERVED_COUNT) for word in target[:-1]), END]


def compare_with_peer(
    device: str, case_count: int, flop_count: int, peer_time: float, measure_ours: Callable[[str], float]
) -> None:
    """Print both throughputs. `peer_time` is in seconds, and `measure_ours` returns the seconds for a precision.

    On a GPU the peer runs at its fastest precision, so only our default precision is compared with it.
    """
    print(
        f"{describe_device(device)}; {case_count} cases\nJoeyNMT    {case_count / peer_time:9.1f} cases/s",
        file=sys.stderr,
    )
    figures = {}
    default_precision = "bf16" if has_bf16(device) else "fp32"
    for precision in dict.fromkeys([default_precision, "fp32"]) if device == "cpu" else [default_precision]:
        seconds = measure_ours(precision)
        rate, ratio = case_count / seconds, peer_time / seconds
        peak_fraction = flop_count / seconds / measure_peak_flops(device, precision)
        print(f"ours, {precision} {rate:9.1f} cases/s {ratio:6.1f}x {peak_fraction:5.0%} of the peak", file=sys.stderr)
        figures[precision] = {
            "cases_per_s": round(rate, 1),
            "ratio": round(ratio, 2),
            "share_of_peak": round(peak_fraction, 3),
        }
    min_ratio = min(figure["ratio"] for figure in figures.values())
    print_result(
        min_ratio,
        device=describe_device(device),
        cases=case_count,
        peer_cases_per_s=round(case_count / peer_time, 2),
        **figures,
    )
