"""Import of the paper's 170,000 judgments, against a lower bound for any importer: reading them and running rjieba.

The judgments are real, with their real mix of appeals, rulings and multiple defendants. Each is made distinct by
replacing the clauses of its fact that contain no name or structural keyword with others of the same length. The peer
reads the JSON Lines file and tokenizes each text in one process. CourtView is timed as the whole `import_cases` command
on SQLite, from start to exit. It parses in one process per core, so its CPU time is reported too, and its memory is the
sum over its processes. Concurrently, three raters submit pages to the same database in rotation, 0.2 s apart. The
target is a `ratio` of at least 1/3.
"""

import argparse
import json
import os
import random
import re
import resource
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from typing import Any

import django
import psutil
import rjieba

from benchmarks.harness import get_data_directory, measure_seconds, print_result, read_rows
from modelzoo.text.judgments import parse

SAVE_INTERVAL = 0.2  # seconds
RATED_CASE_COUNT = 1000
CLAUSE_PATTERN = re.compile(r"[^，,。；：\s]{4,}")
STRUCTURE_PATTERN = re.compile("被告|罪|证|院|事实")


def generate_variants(texts: list[str]) -> Iterator[str]:
    split_texts = list(map(split_clauses, texts))
    by_length = defaultdict(list)
    for _, clauses in split_texts:
        for clause in clauses:
            by_length[len(clause)].append(clause)
    choice = random.Random(1).choice
    for fixed_parts, clauses in cycle(split_texts):
        replacements = (choice(by_length[len(clause)]) for clause in clauses)
        yield "".join(map(str.__add__, fixed_parts, [*replacements, ""], strict=True))


def split_clauses(text: str) -> tuple[list[str], list[str]]:
    """Return the fixed parts of `text`, and the replaceable clauses between them."""
    parsed = parse(text)
    spans = sorted({span for case in parsed.cases for span in case.fact_spans}) or [(len(text) // 3, len(text) // 2)]
    fixed_parts, clauses, position = [], [], 0
    for start, end in spans:
        for clause in CLAUSE_PATTERN.finditer(text, max(start, position), end):
            if not STRUCTURE_PATTERN.search(clause[0]) and not any(name in clause[0] for name in parsed.people):
                fixed_parts.append(text[position : clause.start()])
                clauses.append(clause[0])
                position = clause.end()
    return [*fixed_parts, text[position:]], clauses


def write_json_lines(path: Path, rows: Iterable[dict[str, str]]) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)
    return path


def read_and_tokenize(path: Path) -> None:
    with path.open(encoding="utf-8") as lines:
        for line in lines:
            rjieba.cut(json.loads(line)["text"])


def create_raters(directory: Path) -> list[str]:
    """Create a site with one open study in `directory`, and return its raters' tokens."""
    os.environ |= {
        "DJANGO_SETTINGS_MODULE": "cvplatform.settings",
        "COURTVIEW_HOME": str(directory),
        "DATABASE_URL": "",
    }
    django.setup()
    from annotation.cases.importing import import_cases
    from annotation.runs.importing import import_outputs
    from annotation.studies import designing, raters
    from cvplatform.home import migrate_database

    migrate_database()
    rows = read_rows(get_data_directory() / "benchmark" / "train.jsonl.xz")[:RATED_CASE_COUNT]
    cases = write_json_lines(directory / "rated.jsonl", rows)
    run = import_outputs(cases, import_cases([cases], "rated", "test").corpus, "references")
    study = designing.create_study("concurrent", [run], size=RATED_CASE_COUNT)
    designing.open_study(study)
    return [raters.invite(study).token for _ in range(3)]


def submit_ratings(token: str) -> None:
    from annotation.studies import raters, scheduler, submissions

    with raters.lock_by_token(token) as rater:
        if assignment := scheduler.get_next_assignment(rater):
            answers = [submissions.AnswerPayload(values=[4, 4, 1]) for _ in assignment.order]
            payload = submissions.SubmissionPayload(number=assignment.number, key="benchmark", answers=answers)
            submissions.save_submission(rater, assignment, payload)


def measure_memory_mb(process: psutil.Process) -> int:
    with suppress(psutil.Error):
        return int(sum(member.memory_info().rss for member in [process, *process.children()]) // 2**20)
    return 0


def import_while_rating(path: Path, tokens: list[str]) -> dict[str, Any]:
    command = [sys.executable, "-m", "cvplatform", "import_cases", str(path), "--corpus", "large"]
    start, save_seconds, memory_mb = time.perf_counter(), [], []
    process = psutil.Popen(command, stdout=sys.stderr)
    for token in cycle(tokens):
        with suppress(psutil.TimeoutExpired):
            if status := process.wait(SAVE_INTERVAL):
                raise subprocess.CalledProcessError(status, command)
            break
        save_seconds.append(measure_seconds(lambda: submit_ratings(token)))  # noqa: B023
        memory_mb.append(measure_memory_mb(process))
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    quarter_size = -(-len(memory_mb) // 4)
    return {
        "seconds": round(time.perf_counter() - start, 1),
        "processor_seconds": round(usage.ru_utime + usage.ru_stime, 1),
        "peak_mb_by_quarter": [
            max(memory_mb[index : index + quarter_size]) for index in range(0, len(memory_mb), quarter_size)
        ],
        "saves": len(save_seconds),
        "median_save_ms": round(1000 * median(save_seconds)),
        "slowest_save_ms": round(1000 * max(save_seconds)),
    }


def run_benchmark(directory: Path, count: int) -> None:
    texts = [row["text"] for path in sorted((get_data_directory() / "judgments").iterdir()) for row in read_rows(path)]
    random.Random(1).shuffle(texts)
    variants = islice(generate_variants(texts[:count]), count)
    rows = ({"id": f"j{index}", "text": text} for index, text in enumerate(variants))
    path = write_json_lines(directory / "judgments.jsonl", rows)
    tokens = create_raters(directory)
    peer_seconds = measure_seconds(lambda: read_and_tokenize(path))
    result = import_while_rating(path, tokens)
    from annotation.cases.models import Import

    batch = Import.objects.get(corpus__name="large")
    counts = {"judgments": batch.documents, "judgments_kept": batch.documents_kept, "cases": batch.cases_kept}
    print_result(
        peer_seconds / result["seconds"], **counts, peer_seconds=round(peer_seconds, 1), cores=os.cpu_count(), **result
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--judgments", type=int, default=170_000)
    parser.add_argument("--keep", type=Path, metavar="DIRECTORY", help="an empty directory for the file and the site")
    options = parser.parse_args()
    with TemporaryDirectory() as directory:
        run_benchmark(options.keep or Path(directory), options.judgments)


if __name__ == "__main__":
    main()
