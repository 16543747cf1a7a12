import csv
import json

import pytest

from annotation.cases.exporting import export_cases
from annotation.runs.exporting import export_outputs, find_run
from annotation.runs.importing import import_outputs
from annotation.runs.models import Run
from modelzoo.errors import InputError
from modelzoo.monitor import Monitor
from tests.corpora import as_input, import_rows, make_ready_case
from tests.runs import create_run

TEXTS = {"c3": "欧明远窃取邵丽华的3000元", "c1": "", "c2": "被告人<name>盗窃"}
STORED_TEXTS = {"c3": "<name>窃取<name>的3000元", "c1": "", "c2": "被告人<name>盗窃"}
LINES = "".join(f"{text}\n" for text in TEXTS.values())


@pytest.fixture
def corpus(db):
    tests = [make_ready_case(number, split="test", single=number != 2) for number in (3, 1, 2)]
    return import_rows([make_ready_case(0, split="train"), *tests]).corpus


def make_output_file(texts):
    return as_input({"id": id, "text": text} for id, text in texts)


def get_texts(run):
    return {row["id"]: row["text"] for row in map(json.loads, export_outputs(run))}


def test_outputs_become_a_finished_run_without_names(corpus):
    run = import_outputs(make_output_file(sorted(TEXTS.items())), corpus, "llm")
    assert run == find_run(corpus, "llm")
    assert (run.imported, run.single_only, get_texts(run)) == (True, False, STORED_TEXTS)
    assert run.outputs.get(case__key="c3").masked == "<name>窃取<name>的<num>元"
    assert run.scores[0]["n"] == 3


@pytest.mark.parametrize("raw", [False, True])
def test_the_references_of_a_whole_export_score_100(corpus, raw):
    run = import_outputs(as_input(map(json.loads, export_cases(corpus, raw))), corpus, "judges")
    assert run.outputs.count() == 3
    assert next(score["value"] for score in run.scores if score["metric"] == "bleu") == pytest.approx(100)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", LINES.encode("gb18030")),
        ("a.hyp", LINES.replace("\n", "\r\n").encode("utf-16")),
        ("whole_export.txt", ("训练\n" + LINES).encode()),
        ("headless.txt", "".join(f"{id}\t{text}\n" for id, text in sorted(TEXTS.items())).encode()),
        ("a.csv", ("编号,输出\n" + "".join(f"{id},{text}\n" for id, text in sorted(TEXTS.items()))).encode("gbk")),
        ("no_ids.jsonl", "".join(json.dumps({"text": text}) + "\n" for text in TEXTS.values()).encode()),
    ],
)
def test_outputs_are_the_same_by_id_or_by_line(corpus, tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    assert get_texts(import_outputs(tmp_path / name, corpus, "llm")) == STORED_TEXTS


def test_a_file_may_cover_only_the_single_cases(corpus):
    assert import_outputs(make_output_file([("c1", "甲"), ("c3", "乙")]), corpus, "llm").single_only


@pytest.mark.parametrize(
    ("ids", "message"),
    [
        ("x y z", "3 missing: .*--map id=COLUMN"),
        ("c0", "none of its 1 rows belongs to a usable test case"),
        ("c1 c2 c3 x y", r"2 extra \(not in the test split\): x, y"),
        ("c1 c2 c3 c1", "1 repeated: c1"),
        ("c2 c2 c3 z", "1 missing: c1; 1 extra .*: z; 1 repeated: c2"),
    ],
)
def test_wrong_ids_are_listed(corpus, ids, message):
    with pytest.raises(InputError, match=message):
        import_outputs(make_output_file((id, "盗窃") for id in ids.split()), corpus, "llm")
    assert not Run.objects.exists()


@pytest.mark.parametrize("lines", [0, 1, 5])
def test_a_wrong_number_of_lines_is_rejected(corpus, tmp_path, lines):
    (tmp_path / "a.txt").write_text("盗窃\n" * lines)
    with pytest.raises(InputError, match=f"has {lines} lines and no ids, but the test split has 3 cases"):
        import_outputs(tmp_path / "a.txt", corpus, "llm")


def test_empty_lines_at_the_end_are_dropped_unless_that_is_ambiguous(corpus, tmp_path):
    (tmp_path / "a.txt").write_text("训练\n" + LINES + "\n \n")
    assert get_texts(import_outputs(tmp_path / "a.txt", corpus, "llm")) == STORED_TEXTS
    (tmp_path / "a.txt").write_text("甲\n乙\n\n")  # the two single cases, or all three?
    with pytest.raises(InputError, match="or give ids"):
        import_outputs(tmp_path / "a.txt", corpus, "llm")


def test_the_same_texts_give_the_same_run_and_other_texts_a_new_one(corpus):
    first = import_outputs(make_output_file(TEXTS.items()), corpus, "llm")
    assert import_outputs(make_output_file(TEXTS.items()), corpus, "llm") == first
    assert (
        import_outputs(make_output_file((TEXTS | {"c1": "盗窃"}).items()), corpus, "llm")
        == find_run(corpus, "llm")
        != first
    )


def test_a_cancelled_import_leaves_no_run(corpus):
    class CancellingMonitor(Monitor):
        def progress(self, stage, done, total):
            if Run.objects.exists():
                raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        import_outputs(make_output_file(TEXTS.items()), corpus, "llm", CancellingMonitor())
    assert not Run.objects.exists()


def test_imported_outputs_cannot_use_a_built_in_systems_name(corpus):
    with pytest.raises(InputError, match="own systems"):
        import_outputs(make_output_file(TEXTS.items()), corpus, "bm25")


def test_imported_outputs_cannot_use_a_trained_runs_name(corpus):
    create_run(corpus, system="bm25", name="mine")
    with pytest.raises(InputError, match="own systems"):
        import_outputs(make_output_file(TEXTS.items()), corpus, "mine")


@pytest.mark.parametrize("column", ["text", "output", "pred", "predict", "generated_text", "模型输出"])
def test_a_column_added_to_an_export_is_imported_instead_of_the_reference(corpus, column):
    added = [row | {column: TEXTS[row["id"]]} for row in map(json.loads, export_cases(corpus, split="test"))]
    assert get_texts(import_outputs(as_input(added), corpus, "llm")) == STORED_TEXTS


@pytest.mark.parametrize("added", [{"my_model": "盗窃"}, {"理由": "盗窃"}, {"output": "盗窃", "response": "抢劫"}])
def test_a_column_that_may_hold_the_outputs_is_never_ignored(corpus, tmp_path, added):
    rows = [row | added for row in map(json.loads, export_cases(corpus, split="test"))]
    with (tmp_path / "a.csv").open("w", newline="") as file:
        csv.writer(file).writerows([[*rows[0]], *([row.get(name, "") for name in rows[0]] for row in rows)])
    for source in (as_input(rows), tmp_path / "a.csv"):
        with pytest.raises(InputError, match=f"may be in the column '{[*added][-1]}'"):
            import_outputs(source, corpus, "llm")


def test_texts_that_are_all_references_log_a_warning(corpus):
    class RecordingMonitor(Monitor):
        def log(self, message):
            messages.append(message)

    messages = []
    import_outputs(make_output_file(TEXTS.items()), corpus, "llm", RecordingMonitor())
    assert not any("are the references" in message for message in messages)
    import_outputs(as_input(map(json.loads, export_cases(corpus))), corpus, "llm", RecordingMonitor())
    assert any("These outputs are the references: 3 of 3" in message for message in messages)


def test_a_prompt_column_is_not_mistaken_for_the_output(corpus):
    with pytest.raises(InputError, match="line 1: has both a text and an output column"):
        import_outputs(as_input({"id": id, "text": "请写出说理", "output": "盗窃"} for id in TEXTS), corpus, "llm")


def test_lines_with_unknown_ids_are_not_matched_by_order(corpus, tmp_path):
    (tmp_path / "a.txt").write_text("x\t盗窃\ny\t抢劫\nz\t诈骗\n")
    with pytest.raises(InputError, match=r"3 extra .*: x, y, z"):
        import_outputs(tmp_path / "a.txt", corpus, "llm")
