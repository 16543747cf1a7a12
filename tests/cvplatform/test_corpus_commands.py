"""Tests of the corpus commands, run as subprocesses."""

import io
import json
import lzma
import signal
import subprocess
import sys

import psutil
import pytest
from django.core.management import call_command

from annotation.cases.importing import import_cases
from annotation.cases.models import Case, Corpus, Import
from annotation.runs.lifecycle import start_run
from annotation.studies.models import Rating
from cvplatform.demo.judgments import generate_judgments
from tests.corpora import make_corpus, make_ready_case
from tests.processes import wait_until
from tests.studies import RaterClient, make_study


def write_json_lines(path, rows):
    path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), "utf-8")
    return path


def test_cases_and_outputs_round_trip(fresh_courtview, tmp_path):
    run = fresh_courtview.run
    cases = write_json_lines(tmp_path / "cases.jsonl", [make_ready_case(1), make_ready_case(1), {"id": 2}])
    stdout = run("import_cases", cases, "--corpus", "语料", "--split", "test").stdout
    assert "1 (0 train, 0 dev, 1 test)" in stdout
    assert "1  duplicate" in stdout
    assert "cases.jsonl, line 3: needs the columns" in stdout
    row = json.loads(run("export_cases", "--corpus", "语料", "--raw").stdout)
    assert row == make_ready_case(1, split="test", defendant="欧明远")
    failed = run("import_outputs", cases, "--corpus", "语料", "--system", "llm", check=False)
    assert (failed.returncode, failed.stdout, failed.stderr.count("\n")) == (1, "", 1)
    outputs = write_json_lines(tmp_path / "outputs.jsonl", [{"id": "c1", "text": "欧明远盗窃"}])
    run("import_outputs", outputs, "--corpus", "语料", "--system", "llm")
    assert run("export_outputs", "--corpus", "语料", "--system", "llm").stdout == '{"id": "c1", "text": "<name>盗窃"}\n'


def test_output_export_prints_the_display_name_of_its_run(execute_queued_jobs, capsys):
    start_run(make_corpus(60), "bm25", name="nearest")
    execute_queued_jobs()
    call_command("export_outputs", "--corpus", "invented", "--system", "bm25", stdout=io.StringIO())
    assert "score files is 'nearest'" in capsys.readouterr().err


def test_killed_import_stays_hidden_leaves_no_process_and_can_be_repeated(courtview, tmp_path):
    process = courtview.start(
        "import_cases", write_json_lines(tmp_path / "a.jsonl", generate_judgments(20_000, 1)), "--corpus", "c"
    )
    wait_until(lambda: Case.including_hidden.count() > 1200)
    children = psutil.Process(process.pid).children()
    process.send_signal(signal.SIGKILL)
    process.wait()
    wait_until(lambda: not any(child.is_running() and child.status() != "zombie" for child in children))
    assert (Corpus.objects.count(), Case.objects.count()) == (0, 0)
    batch = import_cases([write_json_lines(tmp_path / "b.jsonl", generate_judgments(100, 1))], "c")
    assert batch.cases_kept == Case.objects.count() == Case.including_hidden.count() == 95


def test_concurrent_imports_are_serialized_and_do_not_block_a_rater(courtview, tmp_path):
    visitor = RaterClient(make_study(cases=300, systems=1))
    rows = list(generate_judgments(2000, 1))
    files = write_json_lines(tmp_path / "a.jsonl", rows[:1500]), write_json_lines(tmp_path / "b.jsonl", rows[500:])
    imports = [courtview.start("import_cases", path, "--corpus", "c") for path in files]
    wait_until(Import.objects.exists)
    saved_count, case = 0, visitor.get_case()
    while case and Import.objects.exclude(finished=None).count() < 2:
        saved_count, case = saved_count + 1, visitor.rate_case(case)
    assert [process.wait() for process in imports] == [0, 0]
    assert Rating.objects.count() == 3 * saved_count > 0
    assert sorted(batch.cases_kept for batch in Import.objects.all()) == [475, 1425]
    assert Corpus.get_by_name("c").cases.values("key").distinct().count() == 1900


@pytest.mark.slow
def test_benchmark_data_keeps_its_ids_and_its_scorer_reads_an_export(fresh_courtview, test_data, tmp_path):
    directory, run, expected = test_data / "benchmark", fresh_courtview.run, []
    for split in ("train", "dev", "test"):
        run("import_cases", directory / f"{split}.jsonl.xz", "--corpus", "b", "--split", split)
        with lzma.open(directory / f"{split}.jsonl.xz") as lines:
            expected += [json.loads(line) | {"split": split} for line in lines]
    exported = map(json.loads, run("export_cases", "--corpus", "b", "--raw").stdout.splitlines())
    fields = ("id", "split", "defendant", "fact", "rationale")
    assert [[row[name] for name in fields] for row in exported] == [[row[name] for name in fields] for row in expected]
    run("import_outputs", directory / "test.jsonl.xz", "--corpus", "b", "--system", "judges")
    (outputs := tmp_path / "judges.jsonl").write_text(
        run("export_outputs", "--corpus", "b", "--system", "judges").stdout
    )
    scores = subprocess.check_output(
        [sys.executable, directory / "score.py", directory / "test.jsonl.xz", outputs], text=True
    )
    assert float(scores.split()[2]) > 97
