"""`bm25` against bm25s: index 153,706 facts, the size of the paper's training set, and retrieve the top one per query.

Each fact is a real training fact with about half of its sentences replaced by others of the same charge. The queries
are the complete dev and test facts. Both implementations get the same tokens and the same formula. bm25s runs on its
fastest backend, Numba, on every core, and its compilation is not timed. `ratio` is the lower of the indexing and
searching ratios.

The run fails unless our top score equals bm25s's for every query, and our top ten facts equal rank-bm25's for the
first few queries (rank-bm25 takes seconds per query).
"""

import argparse
import json
import pickle
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from random import Random
from typing import Any

import numpy as np
from rank_bm25 import BM25Plus

from benchmarks.harness import get_data_directory, install_peer, measure_seconds, print_result, read_rows
from modelzoo.case import PreparedCase, Words
from modelzoo.systems.baseline_settings import BM25Settings
from modelzoo.systems.bm25 import BM25
from modelzoo.text.prepare import prepare

SETTINGS = BM25Settings()
PEER_REQUIREMENTS = ["bm25s==0.3.18", "numba==0.68.1", "scipy==1.17.1"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--facts", type=int, default=153_706)
    parser.add_argument("--checked", type=int, default=3, help="queries to check against rank-bm25")
    options = parser.parse_args()
    train, query_cases = generate_cases(read_cases("train"), options.facts), read_cases("dev") + read_cases("test")

    system = BM25("bm25", SETTINGS)
    indexing = measure_seconds(lambda: system.fit(train, []))
    indexing += measure_seconds(lambda: system.generate(query_cases[:1]))  # the first search builds the index's blocks
    searching = measure_seconds(lambda: system.generate(query_cases))

    facts, queries = [case.fact_words for case in train], [case.fact_words for case in query_cases]
    peer = run_peer(facts, queries)
    np.testing.assert_allclose([best.score for (best,) in system.index.search(queries)], peer["scores"], rtol=1e-4)
    check_ranking(system, facts, queries[: options.checked])
    ratios = {"indexing_ratio": peer["indexing"] / indexing, "searching_ratio": peer["searching"] / searching}
    measurements = ratios | {
        "indexing_s": indexing,
        "peer_indexing_s": peer["indexing"],
        "queries_per_s": len(queries) / searching,
        "peer_queries_per_s": len(queries) / peer["searching"],
    }
    rounded = {name: round(value, 2) for name, value in measurements.items()}
    print_result(min(ratios.values()), facts=len(train), **rounded)


def read_cases(split: str) -> list[PreparedCase]:
    rows = read_rows(get_data_directory() / "benchmark" / f"{split}.jsonl.xz")
    return [prepare(row["id"], row["charge"], row["fact"], row["rationale"], row["defendant"]) for row in rows]


def generate_cases(cases: Sequence[PreparedCase], count: int) -> list[PreparedCase]:
    """Return `count` cases whose facts recombine the sentences of `cases` within each charge."""
    rng = Random(1)
    sources = [(case, split_sentences(case.fact_words)) for case in cases]
    by_charge: dict[str, list[Words]] = defaultdict(list)
    for case, sentences in sources:
        by_charge[case.charge] += sentences
    generated = []
    for index, (case, sentences) in enumerate(rng.choices(sources, k=count)):
        mixed = (sentence if rng.random() < 0.5 else rng.choice(by_charge[case.charge]) for sentence in sentences)
        generated.append(PreparedCase(str(index), case.charge, list(chain.from_iterable(mixed)), case.rationale_words))
    return generated


def split_sentences(words: Words) -> list[Words]:
    starts = [0, *(position for position, word in enumerate(words[:-1], 1) if word == "。")]
    return [words[start:end] for start, end in zip(starts, [*starts[1:], len(words)], strict=True)]


def run_peer(facts: list[Words], queries: list[Words]) -> Any:
    with tempfile.NamedTemporaryFile() as input_file:
        pickle.dump((facts, queries, SETTINGS.k1, SETTINGS.b), input_file)
        input_file.flush()
        script = Path(__file__).with_name("bm25s_peer.py")
        return json.loads(subprocess.check_output([install_peer("bm25s", PEER_REQUIREMENTS), script, input_file.name]))


def check_ranking(system: BM25, facts: list[Words], queries: list[Words]) -> None:
    oracle = BM25Plus(facts, k1=SETTINGS.k1, b=SETTINGS.b, delta=0)
    for query, results in zip(queries, system.index.search(queries, k=10), strict=True):
        scores = oracle.get_scores(query)  # compare scores, because tied facts may come in either order
        np.testing.assert_allclose(scores[[position for position, _ in results]], np.sort(scores)[:-11:-1], rtol=1e-12)


if __name__ == "__main__":
    main()
