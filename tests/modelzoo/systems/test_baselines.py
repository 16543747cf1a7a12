import subprocess
import sys
from collections import Counter
from dataclasses import replace

import pytest
from safetensors import safe_open
from safetensors.numpy import save_file

from modelzoo.case import PreparedCase
from modelzoo.errors import InputError
from modelzoo.monitor import Monitor
from modelzoo.systems import create, load

BASELINES = ["rand_all", "rand_charge", "bm25", "bm25_charge", "phrase_smt"]
EXAMPLES = [
    ("盗窃罪", "<name> 撬锁 进入 家中 盗走 手机", "入户 盗窃"),
    ("盗窃罪", "<name> 在 车站 盗走 钱包", "秘密 窃取"),
    ("抢夺罪", "<name> 在 街头 夺走 项链", "公然 夺取"),
    ("危险驾驶罪", "<name> 酒后 驾驶 轿车", "醉酒 驾驶 机动车"),
]
TRAIN = [
    PreparedCase(str(n), charge, fact.split(), rationale.split())
    for n, (charge, fact, rationale) in enumerate(EXAMPLES * 3)
]
QUERY_CASES = [replace(case, id=f"query-{case.id}") for case in TRAIN]
THEFT_RATIONALES = {"入户盗窃", "秘密窃取"}
RATIONALES = THEFT_RATIONALES | {"公然夺取", "醉酒驾驶机动车"}


def train_system(name, **settings):
    system = create(name, **settings)
    system.fit(TRAIN, TRAIN[:4])
    return system


def make_cases(charge):
    return [PreparedCase(f"case-{n}", charge, []) for n in range(400)]


@pytest.mark.parametrize("name", BASELINES)
class TestEveryBaseline:
    def test_loaded_system_generates_the_same_outputs(self, name, tmp_path):
        system = train_system(name, seed=7)
        system.save(tmp_path / "model")
        loaded = load(tmp_path / "model")
        assert loaded.settings == system.settings
        assert loaded.generate(QUERY_CASES) == system.generate(QUERY_CASES)
        assert all(loaded.generate(QUERY_CASES))

    def test_output_is_independent_of_other_cases_and_the_reference(self, name):
        system = train_system(name)
        outputs = system.generate(QUERY_CASES)
        assert system.generate(QUERY_CASES[::-1]) == outputs[::-1]
        assert [system.generate([replace(case, rationale_words=())])[0] for case in QUERY_CASES] == outputs

    def test_edge_cases_each_get_an_output(self, name):
        system = train_system(name)
        edge_cases = [
            PreparedCase("empty", "盗窃罪", []),
            PreparedCase("unseen", "", ["𠮷"]),
            PreparedCase("long", "盗窃罪", ["盗走"] * 50_000),
        ]
        assert [type(output) for output in system.generate(edge_cases)] == [str] * 3
        assert system.generate([]) == []

    def test_fit_requires_training_cases(self, name):
        with pytest.raises(InputError, match="no training cases"):
            create(name).fit([], [])

    def test_decoding_can_be_canceled(self, name):
        class CancelingMonitor(Monitor):
            def progress(self, stage, done, total):
                raise InterruptedError(f"{stage} {done}/{total}")

        with pytest.raises(InterruptedError, match="decoding 1/12"):
            train_system(name).generate(QUERY_CASES, CancelingMonitor())


@pytest.mark.parametrize(
    ("name", "missing_array"), [("bm25", "starts"), ("ras", "mix.bias"), ("rand_all", "data.json")]
)
def test_load_names_the_missing_array(name, missing_array, tmp_path):
    train_system(name, **{"epochs": 1, "hidden_size": 8} if name == "ras" else {}).save(tmp_path / "model")
    with safe_open(tmp_path / "model", "numpy") as file:
        header, arrays = file.metadata(), {key: file.get_tensor(key) for key in set(file.keys()) - {missing_array}}
    save_file(arrays, tmp_path / "broken", header)
    with pytest.raises(InputError, match=f"{missing_array}.*Train it again"):
        load(tmp_path / "broken")


def test_phrase_smt_rejects_an_empty_phrase_table():
    with pytest.raises(InputError, match="lower it or import more cases"):
        train_system("phrase_smt", min_count=100)


def test_baselines_do_not_import_torch():
    code = f"import sys, modelzoo.systems as s; [*map(s.create, {BASELINES})]; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_rand_all_samples_uniformly_regardless_of_charge():
    counts = Counter(train_system("rand_all").generate(make_cases("盗窃罪")))
    assert counts.keys() == RATIONALES
    assert min(counts.values()) > 70


def test_rand_charge_samples_within_the_charge_and_falls_back_to_all():
    system = train_system("rand_charge")
    assert set(system.generate(make_cases("盗窃罪"))) == THEFT_RATIONALES
    assert set(system.generate(make_cases("贪污罪"))) == RATIONALES


def test_seed_determines_the_sample():
    first, repeated, other = (train_system("rand_all", seed=seed).generate(QUERY_CASES) for seed in (1, 1, 2))
    assert first == repeated != other


@pytest.mark.parametrize(
    ("name", "charge", "expected"),
    [("bm25", "盗窃罪", "公然夺取"), ("bm25_charge", "盗窃罪", "秘密窃取"), ("bm25_charge", "贪污罪", "公然夺取")],
)
def test_bm25_copies_from_the_nearest_fact_of_its_pool(name, charge, expected):
    assert train_system(name).generate([PreparedCase("new", charge, ["在", "街头", "夺走", "钱包"])]) == [expected]
