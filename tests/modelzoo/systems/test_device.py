from unittest.mock import Mock

import pytest
import torch

from modelzoo.errors import InputError
from modelzoo.systems.device import best_device, require_device


@pytest.mark.skipif(torch.cuda.is_available() or not torch.version.cuda, reason="needs a CUDA build and no GPU")
def test_unusable_gpu_is_reported_with_the_reason(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)  # as with an old driver: listed but unusable
    with pytest.raises(InputError, match=r"cannot use the GPU 'cuda' \(.*driver.*\)\. Only the CPU"):
        require_device("cuda")
    monitor = Mock()
    assert best_device(monitor) == "cpu"
    assert "cannot use the GPU" in monitor.log.call_args.args[0]
