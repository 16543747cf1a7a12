"""Runs systems on the benchmark through the commands, with default settings, and checks them with its own scorer."""

import re
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(("system", "min_bleu"), [("bm25_charge", 40), ("label_s2s", 42)])
def test_system_reaches_minimum_bleu(fresh_courtview, test_data, tmp_path, system, min_bleu):
    fresh_courtview.environment.pop("OMP_NUM_THREADS", None)  # as users run it
    benchmark, outputs = test_data / "benchmark", tmp_path / f"{system}.jsonl"
    for split in ("train", "dev", "test"):
        fresh_courtview.run("import_cases", benchmark / f"{split}.jsonl.xz", "--corpus", "benchmark", "--split", split)
    fresh_courtview.run("run_system", system, "--corpus", "benchmark")
    exported = fresh_courtview.run("export_outputs", "--corpus", "benchmark", "--system", system).stdout
    outputs.write_text(exported, encoding="utf-8")
    command = [sys.executable, benchmark / "score.py", benchmark / "test.jsonl.xz", outputs]
    scores = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    print(scores)
    assert float(re.search(r"BLEU-4 +([\d.]+)", scores)[1]) >= min_bleu
