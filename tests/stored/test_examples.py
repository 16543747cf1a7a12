"""Every Python and shell example in the 0.2.0 manual still runs. Only placeholders, such as a name, are replaced."""

import json
import lzma
import re
import subprocess
import sys
from itertools import product
from pathlib import Path
from zipfile import ZipFile

import pytest

from cvplatform.demo.judgments import generate_judgments
from modelzoo.text.judgments import parse
from modelzoo.text.prepare import prepare
from tests.processes import ROOT, find_free_port
from tests.studies import make_runs

BACKUP = Path(__file__).with_name("0.2.0.zip")
SOURCE = Path(__file__).with_name("0.2.0-examples.md").read_text(encoding="utf-8")
EXAMPLES = dict(re.findall(r"^## (\S+)\n\n```\w+\n(.*?)^```", SOURCE, re.DOTALL | re.MULTILINE))
TOKEN = "cv_" + "1" * 48  # of the stored site
FACT = "2020年5月3日，被告人张某在某市场窃取他人手机一部，价值3000元。"

# `make` only prints its recipes, since the tests in test_install.py cover what they do. A server is stopped after
# it has stayed up for a while.
SHELL_PRELUDE = f"""
set -euo pipefail
PATH="{Path(sys.executable).parent}:$PATH"
courtview() {{
  case $1 in
    serve) set -- "$@" --port {find_free_port()} ;&
    worker) timeout 15 {sys.executable} {ROOT}/manage.py "$@" || [[ $? == 124 ]] ;;
    restore) COURTVIEW_HOME=$PWD/restored {sys.executable} {ROOT}/manage.py "$@" ;;
    *) {sys.executable} {ROOT}/manage.py "$@" ;;
  esac
}}
curl() {{ command curl --silent --show-error --fail-with-body --noproxy '*' "$@"; }}
make() {{ command make --dry-run --directory {ROOT} "$@"; }}
my-system() {{ sed 's/"charge":/"text":/; s/, "fact".*/}}/'; }}
"""
STORED_CORPUS = {"--corpus C": "--corpus invented"}
# Each shell example, with its replacements and a text that its output must contain.
SHELL_EXAMPLES = {
    "readme-1": ({}, "courtview demo"),
    "tutorial-1": ({}, "courtview demo"),
    "tutorial-2": ({"NAME": "simulated"}, "(label_s2s) wrote"),
    "api-1": ({"runs/7/": "runs/16/"}, '"cancelled"'),
    "api-3": ({"[": "", "]": "", "fluency,accuracy": "fluency"}, "Imported 4 ratings"),
    "api-4": (STORED_CORPUS, "Imported 1 scores of CIDEr"),
    "baselines-1": ({"theft": "invented"}, "bm25_charge (b=0.75)"),
    "benchmarks-1": (
        {
            "FOLDER": "$COURTVIEW_TEST_DATA",
            ".venv/bin/python": f"cd {ROOT}; {sys.executable}",
            "rating ": "rating --cases 400 --raters 3 ",
        },
        '"ratio"',
    ),
    "data-1": ({}, "Cases added to criminal"),
    "data-2": ({"criminal": "invented"}, "8 outputs of my-system"),
    "deployment-1": (
        {"python3": sys.executable, "/opt/courtview": "venv", "install .": f"install --no-deps {ROOT}"},
        "Success",
    ),
    "deployment-2": ({}, "no issues"),
    "deployment-3": ({"cuda:0": "cpu"}, "http://"),
    "deployment-4": ({}, "Restored"),
    "grounded-1": (STORED_CORPUS, "(grounded) wrote 8 outputs"),
    "grounded-2": ({"$TOKEN": TOKEN, "被告人……": FACT}, '"draft"'),
    "neural-1": (STORED_CORPUS | {"seed=2": "seed=2 --set epochs=1"}, "label_s2s (paper, epochs=1)"),
    "results-1": ({"run_system label_s2s": "run_system label_s2s --set epochs=1"}, "BLEU-4"),
    "runs-1": ({"mine": "invented", "other": "second", "of 7": "of 6"}, "label_s2s (trained on invented)"),
}
PYTHON_EXAMPLES = {"api-2", "baselines-2", "neural-2", "parsing-1", "runs-2", "statistics-1", "studies-1"}


def fill_placeholders(name, replacements):
    code = EXAMPLES[name]
    for placeholder, value in replacements.items():
        assert placeholder in code
        code = code.replace(placeholder, value)
    return code


def run_python_example(name, replacements=None, **variables):
    exec(fill_placeholders(name, replacements or {}), variables)
    return variables


@pytest.fixture(scope="module")
def cases():
    extracts = [case for judgment in generate_judgments(30, 1) for case in parse(judgment["text"]).cases]
    return [prepare(str(index), case.charge, case.fact, case.rationale) for index, case in enumerate(extracts)]


def test_every_example_has_a_test():
    assert EXAMPLES.keys() == SHELL_EXAMPLES.keys() | PYTHON_EXAMPLES


def test_the_index_example(capsys):
    run_python_example("baselines-2")
    assert re.match(r"\[Neighbour\(position=1, score=[\d.]+\), Neighbour\(position=2, ", capsys.readouterr().out)


def test_the_neural_example(cases):
    result = run_python_example("neural-2", train=cases[:12], dev=cases[12:14], test=cases[14:16])
    assert len(result["texts"]) == 2
    assert result["weights"].shape == (len(result["words"]), len(result["source"]))


def test_the_parser_example():
    parsed = run_python_example("parsing-1", text=next(iter(generate_judgments(1, 1)))["text"])["parsed"]
    assert (len(parsed.cases), bool(parsed.skipped)) == (1, False)


def test_the_model_file_example(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    with ZipFile(BACKUP) as backup:
        Path("label_s2s-7.safetensors").write_bytes(backup.read("files/models/label_s2s-6.safetensors"))
    run_python_example("runs-2")
    assert capsys.readouterr().out.startswith("['被告人")


def test_the_statistics_example(cases):
    outputs = {"copy": {case.id: case.rationale for case in cases}, "fact": {case.id: case.fact for case in cases}}
    keys = product("123456", "ab", "xy")
    rows = [(*key, 1 + index * index % 5) for index, key in enumerate(keys)]
    result = run_python_example("statistics-1", cases=cases, outputs=outputs, rows=rows)
    assert (len(result["scores"]), len(result["comparisons"])) == (4, 2)


def test_the_study_example(db):
    result = run_python_example("studies-1", runs=make_runs())
    assert (result["study"].state, result["link"][:6], list(result["rows"])) == ("open", "/rate/", [])


def test_the_pandas_example(fresh_courtview):
    fresh_courtview.run("restore", BACKUP)
    fresh_courtview.run("report", "--study", "simulated")
    site = fresh_courtview.serve("--no-workers")
    result = run_python_example("api-2", {"http://127.0.0.1:8000": site.url, "cv_...": TOKEN})
    means = result["by_output"].groupby(["criterion", "system"]).mean().to_dict()
    assert means == pytest.approx({(row["criterion"], row["system"]): row["mean"] for row in result["report"]["means"]})


def write_example_inputs(directory, courtview):
    lines = [json.dumps(judgment) + "\n" for judgment in generate_judgments(80, 5)]
    (directory / "judgments").mkdir()
    (directory / "judgments/all.jsonl").write_text("".join(lines[:70]))
    (directory / "test.jsonl").write_text("".join(lines[70:]))
    (directory / "dump-2021.csv.xz").write_bytes(lzma.compress(f"fact,charge\n{FACT},盗窃罪\n".encode()))
    (directory / "ratings.csv").write_text("item,system,rater,fluency\n1,bm25,x,4\n1,b,x,2\n2,bm25,x,5\n2,b,x,3\n")
    (directory / "scores.csv").write_text("system,metric,value\nbm25,CIDEr,2.4\n")
    outputs = courtview.run("export_outputs", "--corpus", "invented", "--system", "prod").stdout
    (directory / "outputs.jsonl").write_text(outputs, encoding="utf-8")


@pytest.mark.slow
@pytest.mark.parametrize("name", SHELL_EXAMPLES)
def test_a_shell_example(fresh_courtview, tmp_path, request, name):
    replacements, expected = SHELL_EXAMPLES[name]
    script = fill_placeholders(name, replacements)
    if "COURTVIEW_TEST_DATA" in script:
        request.getfixturevalue("test_data")
    fresh_courtview.run("restore", BACKUP)
    write_example_inputs(tmp_path, fresh_courtview)
    if "curl" in script:
        site = fresh_courtview.serve("--no-workers")
        script = script.replace("http://127.0.0.1:8000", site.url).replace("cv_...", TOKEN)
    command = ["bash", "-c", SHELL_PRELUDE + script]
    result = subprocess.run(command, cwd=tmp_path, env=fresh_courtview.environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert expected in result.stdout + result.stderr
