"""Paired bootstrap resampling of BLEU for 8 systems on 9,123 cases, against sacrebleu's `PairedTest`.

The references are the benchmark's rationales, repeated to the paper's test size. Each system deletes or replaces a
different fraction of their characters. Both implementations take 1,000 resamples, and their scores must agree.

`ratio` measures resampling alone: both start from precomputed n-gram counts, sacrebleu through a subclass that caches
them. CourtView tests all 28 pairs, and sacrebleu 7 systems against one. CourtView's time is the median of three seeds.
`as_used` compares sacrebleu from text, its only input, with CourtView from the counts that it stores with a run;
`from_text` adds CourtView's counting. `counting` compares the counting alone. Both receive masked outputs, as a run
stores them; sacrebleu's are also pretokenized, and CourtView masks the references itself.
"""

import argparse
import logging
import random
from collections.abc import Sequence
from functools import partial
from statistics import median
from typing import Any

from sacrebleu.metrics.bleu import BLEU
from sacrebleu.significance import PairedTest

from benchmarks.harness import get_data_directory, measure_seconds, print_result, read_rows
from modelzoo.case import PreparedCase
from modelzoo.metrics import Counts, count_systems
from modelzoo.metrics.base import TokenizedText
from modelzoo.metrics.registry import SCORER_BY_METRIC
from modelzoo.stats.automatic import compare


class CachingBLEU(BLEU):
    """sacrebleu's BLEU, modified to count each system's n-grams only once."""

    def __init__(self) -> None:
        super().__init__(tokenize="none", force=True)
        self.counts: dict[int, Any] = {}

    def _extract_corpus_statistics(self, hypotheses: Any, references: Any) -> Any:
        if id(hypotheses) not in self.counts:
            self.counts[id(hypotheses)] = super()._extract_corpus_statistics(hypotheses, references)
        return self.counts[id(hypotheses)]


def generate_data(case_count: int, system_count: int) -> tuple[list[PreparedCase], dict[str, dict[str, str]]]:
    """Return the cases, and each system's outputs by case id."""
    rng, rows = random.Random(1), read_rows(get_data_directory() / "benchmark" / "train.jsonl.xz")
    texts = [TokenizedText(row["rationale"]).characters for row in rows]
    cases = [PreparedCase(f"{index:06}", "", [], texts[index % len(texts)] or ["无"]) for index in range(case_count)]

    def corrupt_rationale(case: PreparedCase, error_rate: float) -> str:
        tokens = case.rationale_words
        return "".join(token if rng.random() > error_rate else rng.choice(["", *tokens]) for token in tokens)

    return cases, {
        f"system{index}": {case.id: corrupt_rationale(case, 0.2 + index / 100) for case in cases}
        for index in range(system_count)
    }


def main(case_count: int, system_count: int, resamples: int) -> None:
    logging.disable(logging.INFO)
    cases, outputs = generate_data(case_count, system_count)
    peer_outputs: list[tuple[str, Sequence[str]]] = [
        (name, [" ".join(TokenizedText(text, masked=True).characters) for text in texts.values()])
        for name, texts in outputs.items()
    ]
    peer_references = [[" ".join(TokenizedText("".join(case.rationale_words)).characters) for case in cases]]
    metric, peer_results = CachingBLEU(), []
    runs: dict[str, list[Counts]] = {}

    def run_peer() -> None:
        peer_results.append(PairedTest(peer_outputs, {"BLEU": metric}, peer_references, "bs", resamples)()[1]["BLEU"])

    def count_outputs() -> None:
        counts_by_system = count_systems(cases, outputs, scorers=[SCORER_BY_METRIC["bleu"]], masked=True)
        runs.update({name: [counts] for name, counts in counts_by_system.items()})

    peer_from_text = measure_seconds(run_peer)
    peer = measure_seconds(run_peer)  # the counts are now cached
    counting = measure_seconds(count_outputs)
    ours = median(measure_seconds(partial(compare, runs, ["bleu"], resamples, seed)) for seed in range(3))
    for score, result in zip(compare(runs, ["bleu"], resamples).scores, peer_results[0], strict=True):
        if abs(score["value"] - result.score) > 1e-6:  # type: ignore[union-attr]
            raise SystemExit(f"{score['system']} scores {score['value']} in CourtView but {result} in sacrebleu.")
    measurements = {
        "as_used": peer_from_text / ours,
        "from_text": peer_from_text / (counting + ours),
        "counting": (peer_from_text - peer) / counting,
        "ours_seconds": ours,
        "our_counting_seconds": counting,
        "sacrebleu_seconds": peer,
        "sacrebleu_from_text_seconds": peer_from_text,
    }
    rounded = {name: round(value, 3) for name, value in measurements.items()}
    print_result(peer / ours, **rounded, cases=case_count, systems=system_count, resamples=resamples)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cases", type=int, default=9123)
    parser.add_argument("--systems", type=int, default=8)
    parser.add_argument("--resamples", type=int, default=1000)
    options = parser.parse_args()
    main(options.cases, options.systems, options.resamples)
