"""Pearmut, in its own environment, serving one campaign whose raters share a pool."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmarks.harness import install_peer
from benchmarks.serving import HOST, run_server

PEARMUT_REQUIREMENT = "pearmut==1.1.6"
CAMPAIGN = "benchmark"
SCALES = {"fluency": (1, 5), "accuracy": (1, 5), "adoptable": (0, 1)}


@contextmanager
def serve_pearmut(
    cases: Sequence[tuple[str, Mapping[str, str]]], raters: Sequence[str], log: Iterable[Any] = ()
) -> Iterator[int]:
    """Serve `cases`, each a fact with its texts by system, and yield the port. `log` holds existing submissions.

    Pearmut's own command listens on every interface, so this starts its app under uvicorn directly.
    """
    interpreter = install_peer("pearmut", [PEARMUT_REQUIREMENT])
    sliders = [{"name": name, "min": low, "max": high, "step": 1} for name, (low, high) in SCALES.items()]
    info = {"assignment": "single-stream", "protocol": "DA", "users": list(raters), "sliders": sliders}
    campaign = {"campaign_id": CAMPAIGN, "info": info, "data": [[{"src": fact, "tgt": texts}] for fact, texts in cases]}
    with tempfile.TemporaryDirectory() as root:
        environment, source = os.environ | {"PEARMUT_ROOT": root, "PYTHONPATH": ""}, Path(root) / "campaign.json"
        source.write_text(json.dumps(campaign), encoding="utf-8")
        add_command = [str(interpreter.with_name("pearmut")), "add", str(source)]
        subprocess.run(add_command, env=environment, check=True, stdout=subprocess.DEVNULL)
        (log_path := Path(root) / "data" / "annotations" / f"{CAMPAIGN}.jsonl").parent.mkdir(exist_ok=True)
        log_path.write_text("".join(json.dumps(record) + "\n" for record in log))
        options = ["--host", HOST, "--log-level", "warning", "--timeout-keep-alive", "600"]
        with run_server([interpreter, "-m", "uvicorn", "pearmut.app:app", *options], environment) as port:
            yield port


def build_response(rater: str, item: int, answers: Mapping[str, Sequence[int]]) -> dict[str, Any]:
    """Return the body to POST to /log-response for one case. `answers` has each system's values."""
    annotation = {system: {"sliders": dict(zip(SCALES, values, strict=True))} for system, values in answers.items()}
    return {"campaign_id": CAMPAIGN, "user_id": rater, "item_i": item, "payload": {"annotation": [annotation]}}
