"""Downloading ratings with their texts, against Pearmut, over HTTP on this machine; and the memory for a million.

Both servers hold the same 10,000 ratings, each of another case, with its fact, reference and rated text from the
benchmark's training split. Pearmut has them in memory, each as its page saves it, with the fewest actions that the
page can log. CourtView is `courtview serve` with its default settings, reading SQLite. Each download is timed to its
last byte, alternately, after a warm-up; the figures are medians. `ratio` is for the slower of CSV and JSON Lines.
Pearmut has no xlsx, and it nests a page's answers under one copy of the texts, so it would send much less than a flat
table does for a study with many ratings to a case.

For memory, `export_ratings` writes a study of the paper's design (6 systems, 3 raters, 3 criteria) at two sizes, and
the peak of its resident memory is read from the operating system.
"""

import argparse
import csv
import io
import json
import statistics
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import cycle, islice, product
from typing import Any

from benchmarks import pearmut_peer
from benchmarks.harness import get_data_directory, measure_seconds, print_result, read_rows
from benchmarks.serving import COURTVIEW, BenchmarkHome, HttpClient, run_server

Row = dict[str, Any]
FORMATS = ["csv", "jsonl", "xlsx"]
RATERS = [f"R{n}" for n in range(1, 21)]
ROUNDS = 9
CREATE_TOKEN_SCRIPT = (
    "from cvplatform.api.models import Token; from django.contrib.auth.models import User;"
    "print(Token.issue(User.objects.create_user('benchmark', is_staff=True), 'benchmark')[1])"
)


def generate_single_ratings(cases: Sequence[Row], count: int) -> Iterator[Row]:
    """Yield one rating per item. Reused cases get a numeric suffix, so that all texts are distinct."""
    for n, case in enumerate(islice(cycle(cases), count)):
        rating = {"item": n, "system": "system", "rater": RATERS[n % 20], "criterion": "fluency", "value": n % 5 + 1}
        texts = {"fact": case["fact"], "reference": case["rationale"], "text": cases[n % len(cases) - 1]["rationale"]}
        yield rating | {"charge": case["charge"]} | {name: f"{text}{n}" for name, text in texts.items()}


def generate_paper_ratings(cases: Sequence[Row], count: int) -> Iterator[Row]:
    """Yield ratings in the paper's design. Each text appears only in its first row, which an import allows."""
    combinations = product(range(count), range(6), range(3), pearmut_peer.SCALES)
    for n, system, rater, criterion in islice(combinations, count):
        rating = {
            "item": n,
            "system": system,
            "rater": RATERS[(n + rater) % 20],
            "criterion": criterion,
            "value": n % 2,
        }
        is_first_row = (rater, criterion) == (0, "fluency")
        fact, text = cases[n % len(cases)]["fact"], cases[(n + system) % len(cases)]["rationale"]
        yield rating | {"fact": fact * (is_first_row and not system), "text": text * is_first_row}


def to_pearmut_record(row: Row) -> Row:
    answer: Row = {"score": None, "sliders": {row["criterion"]: row["value"]}, "error_spans": [], "textfield": None}
    time = 1_700_000_000.123 + row["item"]
    answer_action = {
        "time": time,
        "action": row["criterion"],
        "index": 0,
        "model": row["system"],
        "value": row["value"],
    }
    actions = [{"time": time, "action": "load"}, answer_action, {"time": time, "action": "submit"}]
    item = {"src": row["fact"], "ref": row["reference"], "tgt": {row["system"]: row["text"]}, "charge": row["charge"]}
    record = {"annotation": [{row["system"]: answer}], "actions": actions, "item": [item]}
    return record | {"user_id": row["rater"], "item_i": row["item"]}


def import_study(home: BenchmarkHome, name: str, rows: Iterable[Row]) -> float:
    """Import `rows` as the study `name`, and return the duration in seconds."""
    with (path := home.directory / "ratings.jsonl").open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    return home.measure("import_ratings", path, "--study", name)["seconds"]


def compare_downloads(downloads: dict[str, Callable[[], bytes]], count: int) -> dict[str, float]:
    files = {name: download() for name, download in downloads.items()}
    counts = {
        len(json.loads(files["pearmut"])[pearmut_peer.CAMPAIGN]),
        len(files["jsonl"].splitlines()),
        len(list(csv.DictReader(io.StringIO(files["csv"].decode(), newline="")))),
    }
    if counts != {count}:
        sys.exit(f"The downloads hold {counts} ratings, not {count}")
    rounds = [{name: measure_seconds(download) for name, download in downloads.items()} for _ in range(ROUNDS)]
    return {name: round(statistics.median(times[name] for times in rounds), 4) for name in downloads}


def time_downloads(home: BenchmarkHome, rows: Sequence[Row]) -> dict[str, float]:
    import_study(home, "speed", rows)
    secret = home.run("shell", "--no-imports", "-c", CREATE_TOKEN_SCRIPT).strip()
    cases = [(row["fact"], {row["system"]: row["text"]}) for row in rows]
    with (
        run_server([*COURTVIEW, "serve"], home.environment) as courtview_port,
        pearmut_peer.serve_pearmut(cases, RATERS, map(to_pearmut_record, rows)) as pearmut_port,
    ):
        courtview, pearmut = HttpClient(courtview_port), HttpClient(pearmut_port)
        courtview.headers["Authorization"] = f"Bearer {secret}"
        downloads = {name: partial(courtview.fetch, f"/api/v1/studies/1/ratings/?format={name}") for name in FORMATS}
        downloads["pearmut"] = partial(pearmut.fetch, f"/download-annotations?campaign_id={pearmut_peer.CAMPAIGN}")
        return compare_downloads(dict(downloads), len(rows))


def measure_memory(home: BenchmarkHome, cases: Sequence[Row], count: int) -> Row:
    results: Row = {"import_seconds": round(import_study(home, str(count), generate_paper_ratings(cases, count)), 1)}
    for format in FORMATS:
        usage = home.measure("export_ratings", "--study", str(count), "--format", format)
        results |= {f"{format}_peak_mb": usage["megabytes"], f"{format}_seconds": round(usage["seconds"], 1)}
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--ratings", type=int, default=10_000, help="ratings in the download comparison")
    parser.add_argument("--large", type=int, default=1_000_000, help="ratings in the test of memory; 0 skips it")
    options = parser.parse_args()
    cases = read_rows(get_data_directory() / "benchmark" / "train.jsonl.xz")
    with tempfile.TemporaryDirectory() as memory_directory, tempfile.TemporaryDirectory() as speed_directory:
        # Measure memory first: a child inherits its parent's peak, and the downloads make this process large.
        sizes = sorted({options.ratings, options.large}) if options.large else []
        memory = {str(size): measure_memory(BenchmarkHome(memory_directory), cases, size) for size in sizes}
        times = time_downloads(BenchmarkHome(speed_directory), list(generate_single_ratings(cases, options.ratings)))
    ratios = {f"{name}_ratio": round(times["pearmut"] / times[name], 2) for name in ("csv", "jsonl")}
    print_result(min(ratios.values()), **ratios, seconds=times, ratings=options.ratings, memory=memory)


if __name__ == "__main__":
    main()
