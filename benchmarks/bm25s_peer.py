"""The bm25s half of benchmarks/retrieval.py. It runs in a separate virtual environment."""

import json
import pickle
import sys
import time
from pathlib import Path
from typing import Any

import bm25s


def measure_index(index: bm25s.BM25, facts: list[list[str]], queries: list[list[str]]) -> dict[str, Any]:
    start = time.perf_counter()
    index.index(facts, show_progress=False)
    indexed = time.perf_counter()
    _, scores = index.retrieve(queries, k=1, n_threads=-1, show_progress=False)
    return {"indexing": indexed - start, "searching": time.perf_counter() - indexed, "scores": scores[:, 0].tolist()}


if __name__ == "__main__":
    facts, queries, k1, b = pickle.loads(Path(sys.argv[1]).read_bytes())
    index = bm25s.BM25(k1, b, method="atire", idf_method="bm25+", backend="numba")
    index.compile()  # indexing uses Numba only after this call
    measure_index(index, facts[:100], queries[:10])  # Numba compiles on first use
    print(json.dumps(measure_index(index, facts, queries)))
