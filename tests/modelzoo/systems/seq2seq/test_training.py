import copy
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch

from modelzoo.errors import InputError
from modelzoo.systems import create, load
from modelzoo.systems.seq2seq import checkpoint as checkpoint_module
from modelzoo.systems.seq2seq.batches import build_epoch_batches, collate
from modelzoo.systems.seq2seq.optimizer import LazyAdam
from modelzoo.systems.seq2seq.trainer import Trainer
from modelzoo.systems.seq2seq.vocabulary import END, UNKNOWN, Example, Lexicon
from tests.modelzoo.systems.seq2seq.toy import (
    DEVICES,
    OPENINGS,
    TrainingRecorder,
    build_untrained_system,
    create_tiny_system,
    make_toy_cases,
    needs_gpu,
)

TRAIN, DEV, TEST = make_toy_cases(320), make_toy_cases(16, seed=1), make_toy_cases(40, seed=2)
SMALL_TRAIN = TRAIN[:64]  # four steps per epoch
FAST_SETTINGS = {"epochs": 15, "learning_rate": 0.02, "dropout": 0.05, "word_dropout": 0}


def compute_accuracy(system, cases):
    return np.mean(
        [text == "".join(case.rationale_words) for text, case in zip(system.generate(cases), cases, strict=True)]
    )


def has_same_weights(first, second):
    return all(
        np.array_equal(array, second.get_state().arrays[name]) for name, array in first.get_state().arrays.items()
    )


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("precision", ["fp32", "auto"])
def test_toy_task_is_learned_and_output_depends_on_charge(precision, device, tmp_path):
    system = create_tiny_system(device=device, precision=precision, **FAST_SETTINGS)
    system.fit(TRAIN, DEV)
    assert compute_accuracy(system, TEST) == 1
    for charge, opening in OPENINGS.items():
        assert system.generate_words([replace(TEST[0], charge=charge)]) == [[*opening, TEST[0].rationale_words[-1]]]
    system.save(tmp_path / "model")
    assert compute_accuracy(load(tmp_path / "model"), TEST) == 1


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", ["nn_s2s", "ras", "label_s2s_no_charge"])
def test_without_label_only_the_fact_is_learned(name, device):
    system = create_tiny_system(name, device, **FAST_SETTINGS | {"epochs": 40})
    system.fit(TRAIN, DEV)
    assert [words[-1] for words in system.generate_words(TEST)] == [case.rationale_words[-1] for case in TEST]
    assert compute_accuracy(system, TEST) < 0.6


@pytest.mark.parametrize("long_memory", [True, False])
def test_untrained_encoder_retains_distant_word_only_with_long_memory(long_memory):
    cases = [replace(TRAIN[0], fact_words=["随后"] * 200 + [word]) for word in ("手机", "现金")]
    system = create_tiny_system("nn_s2s", long_memory=long_memory)
    system.build(Lexicon.from_cases(TRAIN, system.settings))
    _memory, last = system.network.eval().encode(collate(system.encode_cases(cases)).source)
    assert ((last.state[0] - last.state[1]).abs().max() > 1e-4) == long_memory


def test_fitted_reward_does_not_lengthen_confident_outputs(tmp_path):
    system = create_tiny_system(length_reward=100, **FAST_SETTINGS)
    system.fit(TRAIN, DEV)
    system.save(tmp_path / "model")
    assert compute_accuracy(system, TEST) == compute_accuracy(load(tmp_path / "model"), TEST) == 1
    system.fitted_reward = 100
    assert compute_accuracy(system, TEST) == 0


class SimulatedCrash(Exception):
    pass


class CrashingMonitor(TrainingRecorder):
    def progress(self, stage, done, total):
        if done == 10:
            raise SimulatedCrash


def train_until_crash(path, train=SMALL_TRAIN, **settings):
    with pytest.raises(SimulatedCrash):
        create_tiny_system(**settings).fit(train, DEV, CrashingMonitor(), path)


RESUMABLE_SETTINGS = {"epochs": 5, "checkpoint_seconds": 0, "dropout": 0.3, "word_dropout": 0.1}


@pytest.mark.parametrize("overrides", [{}, {"precision": "auto"}, {"schedule": "plateau", "learning_rate": 0.3}])
def test_resumed_training_matches_uninterrupted_training(overrides, tmp_path):
    settings, full_monitor, resumed_monitor = RESUMABLE_SETTINGS | overrides, TrainingRecorder(), TrainingRecorder()
    uninterrupted, resumed = create_tiny_system(**settings), create_tiny_system(**settings)
    uninterrupted.fit(SMALL_TRAIN, DEV, full_monitor)
    train_until_crash(tmp_path / "checkpoint", **settings)
    resumed.fit(SMALL_TRAIN, DEV, resumed_monitor, tmp_path / "checkpoint")
    assert [done for done, _ in resumed_monitor.get_progress("training")] == list(range(11, 21))
    assert has_same_weights(uninterrupted, resumed)
    assert resumed_monitor.points == full_monitor.points[2:]


@pytest.mark.parametrize("mismatch", ["other settings", "other cases", "truncated"])
def test_mismatched_or_corrupt_checkpoint_is_not_resumed(mismatch, tmp_path):
    path, monitor = tmp_path / "checkpoint", TrainingRecorder()
    train_until_crash(
        path,
        TRAIN[64:128] if mismatch == "other cases" else SMALL_TRAIN,
        seed=1 + (mismatch == "other settings"),
        **RESUMABLE_SETTINGS,
    )
    if mismatch == "truncated":
        path.write_bytes(path.read_bytes()[:-100])
    create_tiny_system(**RESUMABLE_SETTINGS).fit(SMALL_TRAIN, DEV, monitor, path)
    assert monitor.get_progress("training")[0] == (1, 20)


def test_full_disk_raises_and_preserves_previous_checkpoint(tmp_path, monkeypatch):
    def write_half(tensors, path, header):
        path.write_bytes(b"half")
        raise checkpoint_module.SafetensorError("No space left on device")

    path = tmp_path / "checkpoint"
    train_until_crash(path, **RESUMABLE_SETTINGS)
    before = path.read_bytes()
    monkeypatch.setattr(checkpoint_module, "save_file", write_half)
    with pytest.raises(InputError, match="free some disk space"):
        create_tiny_system(**RESUMABLE_SETTINGS).fit(SMALL_TRAIN, DEV, checkpoint=path)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [before]


def test_weights_depend_only_on_the_seed_setting():
    systems = [create_tiny_system(epochs=1, seed=seed) for seed in (1, 1, 2)]
    for global_seed, system in enumerate(systems):
        before = torch.manual_seed(global_seed).get_state()
        system.fit(SMALL_TRAIN, DEV)
        assert torch.equal(torch.get_rng_state(), before)
    assert has_same_weights(systems[0], systems[1])
    assert not has_same_weights(systems[0], systems[2])


def test_plateau_halves_learning_rate_stops_early_and_restores_best_weights():
    system = build_untrained_system("label_s2s", SMALL_TRAIN, schedule="plateau", learning_rate=0.008, epochs=100)
    trainer, validations = Trainer(system.network, system.encode_cases(SMALL_TRAIN), system.encode_cases(DEV)), []
    losses = iter([5, 4, 4.5, 3, *[3.5] * 20])

    def compute_dev_loss():
        validations.append((trainer.optimizer.learning_rate.item(), system.network.mix.weight.clone()))
        return next(losses)

    trainer.compute_dev_loss = compute_dev_loss
    trainer.run(monitor := TrainingRecorder())
    assert [rate for rate, _ in validations] == pytest.approx([0.008] * 3 + [0.004] + [0.004 / 2**n for n in range(8)])
    assert torch.equal(system.network.mix.weight, validations[3][1])
    assert monitor.steps[-1] == ("training", 48, 48)


def test_paper_preset_matches_section_5_2():
    settings = create("label_s2s", "paper").settings.model_dump()
    sizes = {"embedding_size": 512, "hidden_size": 1024, "source_vocabulary": 100_000, "target_vocabulary": 50_000}
    lengths = {"source_length": 256, "target_length": 50, "batch_size": 64, "beam_size": 5}
    schedule = {"learning_rate": 0.0003, "schedule": "plateau", "check_every": 1000, "patience": 8}
    extras = dict.fromkeys(
        ["dropout", "word_dropout", "label_smoothing", "weight_decay", "length_penalty", "no_repeat"], 0
    )
    extras |= {"length_reward": 0, "guided_attention": 0, "first_vectors": "random"}
    assert settings.items() >= (sizes | lengths | schedule | extras).items()


def test_monitor_receives_progress_and_curves():
    system, monitor = create_tiny_system(epochs=2, check_every=3), TrainingRecorder()
    system.fit(SMALL_TRAIN, DEV, monitor)
    system.generate(TEST, monitor)
    assert monitor.steps == [
        ("counting", 0, 2),
        ("counting", 1, 2),
        *(("training", step, 8) for step in range(1, 9)),
        ("measuring", len(DEV), len(DEV)),
        *(("decoding", done, 40) for done in range(1, 41)),
    ]
    assert [step for step, values in monitor.points if values.keys() == {"train_loss", "dev_loss"}] == [3, 6, 8]


@pytest.mark.parametrize(
    ("train", "dev", "settings", "advice"),
    [
        (SMALL_TRAIN[:9], DEV, {}, "import more cases"),
        (SMALL_TRAIN, [], {}, "dev split"),
        (SMALL_TRAIN, DEV, {"device": "cuda:99"}, "choose from cpu"),
        (SMALL_TRAIN, DEV, {"min_count": 1000}, "min_count"),
        (SMALL_TRAIN, DEV, {"learning_rate": 1e6}, "Set learning_rate below"),
        (SMALL_TRAIN, DEV, {"learning_rate": 1e300}, "learning_rate: must be at most 1,000,000"),
    ],
)
def test_invalid_or_diverging_run_raises_with_advice(train, dev, settings, advice):
    with pytest.raises(InputError, match=advice):
        create_tiny_system(**settings).fit(train, dev)


@pytest.mark.parametrize("device", DEVICES)
def test_out_of_memory_raises_with_advice(device, monkeypatch):
    monkeypatch.setattr(Trainer, "run_step", lambda *_: torch.empty(2**50, device=device))
    with pytest.raises(InputError, match="out of memory; lower batch_size"):
        create_tiny_system(device=device).fit(SMALL_TRAIN, DEV)


@pytest.mark.parametrize("device", DEVICES)
def test_lazy_adam_matches_torch_adamw_and_sparse_adam(device):
    model = torch.nn.Sequential(torch.nn.Embedding(6, 4, sparse=True), torch.nn.Linear(4, 3)).to(device)
    reference, lazy_adam = copy.deepcopy(model), LazyAdam(model, clip_norm=0.5)
    lazy_adam.learning_rate.fill_(0.01)
    reference_optimizers = [
        torch.optim.SparseAdam(reference[0].parameters(), 0.01),
        torch.optim.AdamW(reference[1].parameters(), 0.01, weight_decay=0),
    ]
    for ids in torch.tensor([[0, 1, 1], [2, 1, 4], [0, 0, 3]], device=device):
        lazy_adam.minimize(model(ids).square().sum())
        reference.zero_grad()
        reference(ids).square().sum().backward()
        torch.nn.utils.clip_grad_norm_(reference[1].parameters(), 0.5)
        for optimizer in reference_optimizers:
            optimizer.step()
    torch.testing.assert_close(model.state_dict(), reference.state_dict(), atol=1e-5, rtol=0)


@needs_gpu
@pytest.mark.parametrize("name", ["label_s2s", "ras", "nn_s2s"])
def test_cuda_graph_training_matches_eager_training(name):
    cases = [
        replace(case, fact_words=case.fact_words * (1 + 9 * (index % 2))) for index, case in enumerate(TRAIN[:100])
    ]
    curves = []
    for device in ("cpu", "cuda"):
        system = create_tiny_system(name, device, epochs=4, dropout=0, word_dropout=0)
        system.fit(cases, DEV, monitor := TrainingRecorder())
        curves.append([loss for _, losses in monitor.points for loss in losses.values()])
    assert curves[1] == pytest.approx(curves[0], rel=1e-3)


def test_epoch_contains_each_case_once_in_batches_of_similar_length():
    rng = np.random.default_rng(0)
    examples = [Example(np.full(rng.integers(1, 257), 9), np.array([END]), index) for index in range(2000)]
    batches = build_epoch_batches(examples, 32, rng)
    assert sorted(example.label for batch in batches for example in batch) == list(range(2000))
    assert sum(collate(batch).source.numel() for batch in batches) < 1.1 * sum(len(e.source) for e in examples)


def test_only_untruncated_target_has_end_token():
    settings = create_tiny_system(target_length=3).settings
    lexicon = Lexicon.from_cases(TRAIN, settings)
    for case in TEST:
        assert (lexicon.encode_case(case, settings).target[-1] == END) == (case.charge != "抢劫罪")


def test_charges_past_the_fiftieth_share_one_label():
    cases = [replace(TRAIN[0], charge=f"罪{index}") for index in [*range(50), *range(53)]]
    labels = [example.label for example in build_untrained_system("label_s2s", cases).encode_cases(cases[50:])]
    assert len(set(labels[:50]) - {UNKNOWN}) == 50
    assert labels[50:] == [UNKNOWN] * 3


def test_choosing_settings_does_not_import_torch():
    code = (
        "import sys; from modelzoo.systems import device, registry; registry.get_spec('ras').configure('paper');"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
