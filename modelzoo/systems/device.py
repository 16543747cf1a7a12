"""Device selection for the neural systems. torch is imported lazily, so that web processes never load it."""

from modelzoo.errors import InputError
from modelzoo.i18n import Message
from modelzoo.monitor import SILENT, Monitor


def best_device(monitor: Monitor = SILENT) -> str:
    """Return "cuda" if this build of torch can use the GPU, else "cpu". An unusable GPU is logged to `monitor`."""
    import torch

    if not torch.cuda.device_count():
        return "cpu"
    try:
        _check_gpu("cuda")
    except InputError as error:
        monitor.log(error.message)
        return "cpu"
    return "cuda"


def require_device(device: str) -> None:
    """Raise `InputError` unless `device` exists and torch can use it."""
    import torch

    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    available = ["cpu", *(["cuda", *gpus] if gpus else [])]
    if device not in available:
        message = Message("device.unknown", "There is no device {device!r} here; choose from {available}.")
        raise InputError(message.format(device=device, available=", ".join(available)))
    if device != "cpu":
        _check_gpu(device)


def _check_gpu(device: str) -> None:
    """Launch one kernel. It fails if the driver is too old, or if torch was not compiled for the GPU's architecture."""
    import torch

    try:
        torch.ones(1, device=device).sum().item()
    except RuntimeError as error:
        if "out of memory" in str(error):  # the GPU is supported, but busy
            return
        message = Message(
            "device.unusable_gpu",
            "torch {version} cannot use the GPU {device!r} ({reason}). Only the CPU is available until you update "
            "the NVIDIA driver or install a build of torch for this GPU.",
        )
        reason = str(error).partition("\n")[0].partition(". ")[0]
        raise InputError(message.format(version=torch.__version__, device=device, reason=reason)) from None


def has_bf16(device: str) -> bool:
    """Return whether `device` supports bfloat16 natively. Emulated bfloat16 is much slower than fp32."""
    import torch

    if torch.device(device).type == "cuda":
        return torch.cuda.get_device_capability(device) >= (8, 0)
    return bool(torch.backends.mkldnn.is_available() and torch.cpu._is_avx512_bf16_supported())


def describe_device(device: str) -> str:
    """Return a description such as "NVIDIA H100 80GB HBM3" or "CPU, 2 threads, bf16"."""
    import torch

    require_device(device)
    if torch.device(device).type == "cuda":
        return torch.cuda.get_device_name(device)
    thread_count = torch.get_num_threads()
    return f"CPU, {thread_count} thread{'s' * (thread_count > 1)}{', bf16' * has_bf16(device)}"
