"""Generating does not imply training."""

import pytest

from annotation.runs.lifecycle import start_decoding, start_run
from annotation.runs.models import Run
from modelzoo.errors import InputError
from modelzoo.systems.base import System, SystemSettings
from modelzoo.systems.registry import SYSTEMS
from modelzoo.systems.spec import SystemSpec
from tests.corpora import import_rows, make_ready_case


class ChargeEchoSettings(SystemSettings):
    repeat_count: int = 1


class ChargeEcho(System):
    def iter_outputs(self, cases):
        for index in reversed(range(len(cases))):
            yield index, cases[index].charge * self.settings.repeat_count


@pytest.fixture
def corpus(transactional_db, monkeypatch):
    presets = {"once": {}, "twice": {"repeat_count": 2}}
    spec = SystemSpec("echo", "Echo", f"{__name__}:ChargeEcho", ChargeEchoSettings, presets, trainable=False)
    monkeypatch.setitem(SYSTEMS, "echo", spec)
    return import_rows([make_ready_case(1), make_ready_case(2, charge="诈骗罪")], split="test").corpus


def test_a_system_runs_with_its_own_presets_and_no_train_split(corpus, execute_queued_jobs):
    start_run(corpus, "echo")
    start_run(corpus, "echo", "twice")
    assert [job.error for job in execute_queued_jobs()] == ["", ""]
    assert {run.name: dict(run.outputs.values_list("case__key", "text")) for run in Run.objects.all()} == {
        "echo": {"c1": "盗窃罪", "c2": "诈骗罪"},
        "echo (twice)": {"c1": "盗窃罪盗窃罪", "c2": "诈骗罪诈骗罪"},
    }
    with pytest.raises(InputError, match="no trained model"):
        start_decoding(Run.objects.first(), corpus)


def test_another_systems_preset_is_refused(corpus):
    with pytest.raises(InputError, match="no preset 'paper'; choose once or twice"):
        start_run(corpus, "echo", "paper")
