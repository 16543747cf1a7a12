import pytest
import torch

from modelzoo.systems.seq2seq import ops
from tests.modelzoo.systems.seq2seq.toy import DEVICES


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(("blocks", "allowed"), [(1, range(3, 6)), (2, range(3, 128)), (40, range(3, 2500))])
def test_select_top_words_matches_topk(blocks, allowed, device, monkeypatch):
    monkeypatch.setattr(ops, "MAX_SCORES_PER_CHUNK", 10_000)
    scores = torch.randn(50, blocks * ops.BLOCK_SIZE, generator=torch.Generator().manual_seed(0)).to(device)
    scores[:25, :10] += 5  # the best words in one block, some of them not allowed
    expected, indices = scores.log_softmax(1)[:, allowed.start : allowed.stop].topk(min(6, len(allowed)))
    torch.testing.assert_close(ops.select_top_words(scores, 6, allowed), (expected, indices + allowed.start))


@pytest.mark.parametrize("probability", [0.1, 0.5])
def test_dropout_rate_is_uniform_and_mean_is_preserved(probability):
    torch.manual_seed(0)
    dropout, ones = ops.Dropout(probability), torch.ones(50_001, 4)
    dropped = dropout(ones)
    assert (dropped == 0).float().mean(0).tolist() == pytest.approx([probability] * 4, abs=0.01)
    assert dropped.mean().item() == pytest.approx(1, abs=0.01)
    assert torch.equal(dropout.eval()(ones), ones)
