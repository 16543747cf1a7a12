import numpy as np
import pytest
import torch

from modelzoo.errors import InputError
from modelzoo.systems.seq2seq import network, ops, vocabulary
from modelzoo.systems.seq2seq.batches import collate
from modelzoo.systems.seq2seq.runtime import configure_runtime
from modelzoo.systems.seq2seq.settings import ARCHITECTURES
from tests.modelzoo.systems.seq2seq.reference import ReferenceModel
from tests.modelzoo.systems.seq2seq.toy import DEVICES, build_untrained_system, make_toy_cases

CASES = make_toy_cases(7)


def compute_gradients(loss, module):
    return [gradient.to_dense().double().cpu() for gradient in torch.autograd.grad(loss, list(module.parameters()))]


def measure_errors(system, bucket_shapes=False, smoothing=0.0):
    """Return the relative error of the loss and the maximum relative gradient error, against the reference model."""
    examples, reference = system.encode_cases(CASES), ReferenceModel(system)
    with configure_runtime():
        loss = system.network(collate(examples, bucket_shapes).to(system.device))
        actual = compute_gradients(loss, system.network)
    expected = reference.compute_loss(examples, smoothing)
    if guidance := system.settings.guided_attention:
        expected += guidance * reference.compute_guidance_loss(system, CASES, vocabulary.FUNCTION_WORD_COUNT)
    pairs = zip(actual, compute_gradients(expected, reference.network), strict=True)
    max_error = np.max([((fast - slow).norm() / slow.norm()).item() for fast, slow in pairs])
    return abs(loss.item() / reference.compute_loss(examples).item() - 1), max_error


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("bucket_shapes", [False, True])
@pytest.mark.parametrize("name", ARCHITECTURES)
def test_loss_and_gradients_match_reference(name, bucket_shapes, device):
    assert measure_errors(build_untrained_system(name, CASES, device), bucket_shapes) == pytest.approx((0, 0), abs=1e-4)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("bucket_shapes", [False, True])
@pytest.mark.parametrize("name", ["label_s2s", "ras"])
def test_guided_attention_changes_gradient_but_not_loss(name, bucket_shapes, device, monkeypatch):
    monkeypatch.setattr(vocabulary, "FUNCTION_WORD_COUNT", 5)
    system = build_untrained_system(name, CASES, device, guided_attention=2)
    assert (
        ReferenceModel(system).compute_guidance_loss(system, CASES, 0)
        > ReferenceModel(system).compute_guidance_loss(system, CASES, 5)
        > 0
    )
    assert measure_errors(system, bucket_shapes) == pytest.approx((0, 0), abs=1e-4)


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_step_reads_no_tensor_values_as_cuda_graphs_require(name):
    """Tensors on the `meta` device have only shapes, so a step that reads a value fails there."""
    system = build_untrained_system(name, CASES, guided_attention=1, dropout=0.1, word_dropout=0.1, label_smoothing=0.1)
    meta_network = system.network.to("meta")
    meta_network.source_words.sparse = meta_network.target_words.sparse = False  # `meta` has no sparse gradients
    meta_network(collate(system.encode_cases(CASES), bucket_shapes=True).to("meta")).backward()
    assert all(weight.grad.shape == weight.shape for weight in meta_network.parameters())


@pytest.mark.parametrize("device", DEVICES)
def test_smoothed_gradient_matches_torch_with_chunked_scores(device, monkeypatch):
    monkeypatch.setattr(ops, "MAX_SCORES_PER_CHUNK", 50)
    system = build_untrained_system("label_s2s", CASES, device, label_smoothing=0.2)
    assert measure_errors(system, smoothing=0.2) == pytest.approx((0, 0), abs=1e-4)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", ["label_s2s", "ras", "nn_s2s"])
def test_bf16_is_close_to_reference(name, device):
    system = build_untrained_system(name, CASES, device, precision="auto")
    if system.network.dtype != torch.bfloat16:
        pytest.skip("this device has no bf16")
    loss_error, gradient_error = measure_errors(system)
    assert loss_error < 0.01
    assert 1e-4 < gradient_error < 0.1


@pytest.mark.parametrize("name", ["label_s2s", "nn_s2s"])
@pytest.mark.parametrize(("precision", "tolerance"), [("fp32", 1e-4), ("auto", 0.1)])
def test_word_deduplication_matches_reference(name, precision, tolerance, monkeypatch):
    monkeypatch.setattr(network, "MIN_DEDUPLICATION_SIZE", 0)
    assert measure_errors(build_untrained_system(name, CASES, precision=precision)) == pytest.approx(
        (0, 0), abs=tolerance
    )


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="this build of torch has no oneDNN")
@pytest.mark.parametrize("onednn", [False, True])
def test_onednn_and_default_backend_match_reference(onednn, monkeypatch):
    monkeypatch.setattr(ops, "ONEDNN_IS_FASTER", onednn)
    assert measure_errors(build_untrained_system("label_s2s", CASES)) == pytest.approx((0, 0), abs=1e-4)


def test_padding_has_no_position():
    examples = build_untrained_system("label_s2s", CASES).encode_cases(CASES)
    assert len(collate(examples).target) == sum(len(case.rationale_words) + 1 for case in CASES)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", ["label_s2s", "ras"])
def test_attention_matches_equation_4(name, device):
    system, case = build_untrained_system(name, CASES, device), CASES[0]
    weights, source = system.attention(case, case.rationale_words)
    expected = [
        alpha.detach().numpy() for _, alpha in ReferenceModel(system).iter_forced_steps(system.encode_cases([case])[0])
    ]
    assert source == list(case.fact_words)
    np.testing.assert_allclose(weights, expected[:-1], atol=1e-5)


def test_attention_raises_for_system_without_attention():
    with pytest.raises(InputError, match="nn_s2s has no attention"):
        build_untrained_system("nn_s2s", CASES).attention(CASES[0], ["手机"])
