"""Shared benchmark helpers: test data, virtual environments for peers, timing and the final JSON line."""

import hashlib
import json
import lzma
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

PEERS_DIRECTORY = Path(os.environ.get("COURTVIEW_PEERS", Path.home() / ".cache" / "courtview" / "peers"))


def get_data_directory() -> Path:
    if "COURTVIEW_TEST_DATA" not in os.environ:
        print("Skipped: set COURTVIEW_TEST_DATA to the directory with benchmark/ and judgments/.", file=sys.stderr)
        sys.exit(0)
    return Path(os.environ["COURTVIEW_TEST_DATA"])


def read_rows(path: Path) -> list[dict[str, str]]:
    with lzma.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def install_peer(name: str, *installs: Sequence[str]) -> Path:
    """Return the interpreter of a peer's virtual environment, built on first use by `pip install` of `installs`."""
    directory = (
        PEERS_DIRECTORY / f"{name}-{hashlib.sha256(repr((installs, sys.version_info[:2])).encode()).hexdigest()[:8]}"
    )
    interpreter, ready_marker = directory / "bin" / "python", directory / "ready"
    if not ready_marker.exists():
        subprocess.run([sys.executable, "-m", "venv", "--clear", directory], check=True)
        for arguments in installs:
            subprocess.run([interpreter, "-m", "pip", "install", "-q", *arguments], check=True, stdout=sys.stderr)
        ready_marker.touch()
    return interpreter


def measure_seconds(function: Callable[[], object]) -> float:
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def print_result(ratio: float, **figures: Any) -> None:
    """Print the final JSON line. `ratio` is CourtView's speedup over the peer, or the lowest of several speedups."""
    print(json.dumps({"ratio": round(ratio, 2), **figures}, ensure_ascii=False))
