import ast
import json
import re
import shutil
import subprocess
import sys

import polib
import pytest
from django.utils.html import strip_tags
from django.utils.translation import override

from annotation.jobs.executor import describe_error
from annotation.jobs.models import Job
from annotation.jobs.monitor import JobMonitor
from annotation.runs.importing import import_outputs
from annotation.studies import rubrics
from annotation.studies.tasks import CASES_ADDED
from annotation.translation import translate_message
from modelzoo.errors import InputError, format_located_error
from modelzoo.i18n import Message, deserialize_message, serialize_message
from modelzoo.io import TableLayout, read_table
from modelzoo.monitor import SILENT
from tests.corpora import as_input, import_rows, make_ready_case
from tests.processes import ROOT

PACKAGES = ("annotation", "cvplatform", "modelzoo")
CATALOG = "cvplatform/locale/zh_Hans/LC_MESSAGES/django.po"


@pytest.mark.skipif(not shutil.which("xgettext"), reason="needs GNU gettext")
def test_every_string_of_the_site_has_its_chinese(tmp_path):
    for directory in (*PACKAGES, "templates"):
        shutil.copytree(ROOT / directory, tmp_path / directory)
    subprocess.run([sys.executable, "-m", "cvplatform", "makemessages", "-l", "zh_Hans"], cwd=tmp_path, check=True)
    catalog = polib.pofile(tmp_path / CATALOG)
    assert [entry.msgid for entry in catalog if not entry.obsolete and not entry.translated()] == []
    subprocess.run(["msgfmt", "--check-format", "-o", tmp_path / "checked.mo", tmp_path / CATALOG], check=True)


# Only a command, the API or a program can meet their messages.
ENGLISH_ONLY = (
    *("cvplatform/management", "cvplatform/backups", "cvplatform/environment", "cvplatform/serving"),
    *("cvplatform/demo", "cvplatform/api/endpoints", "cvplatform/api/negotiation", "annotation/runs/exporting"),
    *("annotation/studies/simulation", "modelzoo/stats"),
)
MESSAGE_SINK = re.compile(
    r"((Input|LimitExceeded|MissingHeader)Error|AccessDenied|UnreadableItem|located_error|monitor\.log)$"
)
MARKER = re.compile(r"^Message$")
FIELD = re.compile(r"\{(\w+)[^}]*\}")


def find_unmarked_text(node):
    if isinstance(node, ast.Call) and MARKER.search(ast.unparse(node.func)):
        return []
    if isinstance(node, ast.Constant):
        return re.findall(r".*[A-Za-z]+ [a-z]+.*", str(node.value))
    return [words for child in ast.iter_child_nodes(node) for words in find_unmarked_text(child)]


def find_calls(tree, names):
    return [node for node in ast.walk(tree) if isinstance(node, ast.Call) and names.search(ast.unparse(node.func))]


@pytest.fixture(scope="module")
def message_modules():
    """The modules that raise an error or log a line which a page can show."""
    paths = [path for package in PACKAGES for path in (ROOT / package).rglob("*.py")]
    trees = {path.relative_to(ROOT).as_posix(): ast.parse(path.read_bytes()) for path in paths}
    return {
        name: tree
        for name, tree in trees.items()
        if not name.startswith(ENGLISH_ONLY) and find_calls(tree, MESSAGE_SINK)
    }


def test_every_error_and_log_line_that_a_page_can_show_is_marked(message_modules):
    found = [(name, node) for name, tree in message_modules.items() for node in find_calls(tree, MESSAGE_SINK)]
    assert [(name, node.lineno, words) for name, node in found for words in find_unmarked_text(node)] == []


def test_every_message_has_a_literal_code_of_its_own_and_only_named_fields():
    paths = [path for package in PACKAGES for path in (ROOT / package).rglob("*.py")]
    nodes = [node for path in paths for node in find_calls(ast.parse(path.read_bytes()), MARKER)]
    messages = {tuple(map(ast.literal_eval, node.args)) for node in nodes if len(node.args) == 2}
    assert len(messages) == len(dict(messages)) > 100
    assert [code for code, text in messages if re.search(r"%[(sd]|\{\d*[}:!]", text) or "." not in code] == []


def test_every_stored_message_finds_its_translation_by_its_code():
    entries = [entry for entry in polib.pofile(ROOT / CATALOG) if "." in (entry.msgctxt or "")]
    assert len(entries) > 100
    for entry in entries:
        assert sorted(FIELD.findall(entry.msgid)) == sorted(FIELD.findall(entry.msgstr)), entry.msgid
        parameters = dict.fromkeys(FIELD.findall(entry.msgid), 1234)
        stored = json.dumps(serialize_message(Message(entry.msgctxt, "An earlier wording.").format(**parameters)))
        with override("zh-hans"):
            assert translate_message(deserialize_message(json.loads(stored))) == entry.msgstr.format(**parameters)
        with override("en"):
            assert translate_message(deserialize_message(json.loads(stored))) == "An earlier wording."


@pytest.mark.parametrize("code", ["removed.code", "error.located"], ids=["unknown code", "other parameters"])
def test_a_stored_message_that_no_template_fits_is_shown_as_its_text(code):
    with override("zh-hans"):
        assert translate_message(Message(code, "{count} rows.").format(count=3)) == "3 rows."


@pytest.mark.parametrize(
    ("name", "content", "chinese"),
    [
        (
            "a.csv",
            "id,note\n1,x",
            "a.csv：需要的列为 fact 或 text，实际的列为 'id', 'note'；请在预览页或用 --map 字段=列名 指定各列。",
        ),
        ("a.csv", 'text\n"x\ny', "a.csv 第 2 至 3 行：引号多余或没有闭合。"),
        ("{a} 100%.jsonl", '{"text": "x"}\n{"text": "y"}\n3', "{a} 100%.jsonl 第 3 行：不是 JSON 对象。"),
        ("a.json", '{"data": [{"text": "x"}, 3]}', "a.json 第 1 行第 2 项：不是 JSON 对象。"),
    ],
)
def test_a_readers_message_is_translated_with_its_place_and_its_cause(tmp_path, monkeypatch, name, content, chinese):
    monkeypatch.chdir(tmp_path)
    (tmp_path / name).write_text(content)
    with pytest.raises(InputError) as caught:
        list(read_table(name, TableLayout({"fact": [], "text": []}, ["fact"], ["text"])))
    with override("zh-hans"):
        assert translate_message(caught.value) == chinese


@pytest.mark.parametrize(
    ("rubric", "chinese"),
    [
        ("", "无法读取评分标准的“criteria”（缺少此项）。"),
        ("criteria = []", "无法读取评分标准的“criteria”（至少需要 1 项）。"),
        ("[[criteria]]\nname = 3", "无法读取评分标准的“criteria 1 name”（须为加引号的文本）。"),
    ],
)
def test_a_fault_in_a_rubric_is_told_in_chinese(rubric, chinese):
    with pytest.raises(InputError) as caught:
        rubrics.parse_rubric(rubric)
    with override("zh-hans"):
        assert translate_message(caught.value) == chinese


def test_each_of_several_causes_is_translated(db):
    corpus = import_rows([make_ready_case(number, split="test") for number in (1, 2)]).corpus
    with pytest.raises(InputError) as caught:
        import_outputs(as_input([{"id": "c1", "text": "甲"}] * 2, "a.jsonl"), corpus, "llm")
    with override("zh-hans"):
        assert translate_message(caught.value) == "a.jsonl：编号与测试集案件不符。缺少 1 个：c2；重复 1 个：c1。"


def test_a_users_text_that_looks_like_a_message_is_not_translated():
    text = "a: " * 2000 + "{cause}" + "." * 2000
    with override("zh-hans"):
        assert translate_message(format_located_error(text, text)) == f"{text}：{text}。"


def test_a_jobs_page_shows_its_log_and_error_in_the_readers_language(admin_client):
    job = Job.objects.create(kind="report", state="failed", error=describe_error(MemoryError()))
    monitor = JobMonitor(job, SILENT)
    monitor.log(CASES_ADDED.format(count=1200))
    monitor.log("Traceback\nKeyError: no cases.")
    job.save()
    chinese, english = (
        strip_tags(admin_client.get(job.get_absolute_url(), headers={"accept-language": language}).text)
        for language in ("zh-CN", "en")
    )
    assert "内存不足" in chinese
    assert re.search(r":\d\d  已\w+ ?1,200\D*\n[\d:]+  Traceback\nKeyError: no cases.", chinese)
    assert "Cases added: 1,200." in job.log
    assert job.log in english
