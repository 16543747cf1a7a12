"""Allocator and precision settings for training and decoding."""

import ctypes
import platform
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from modelzoo.errors import InputError
from modelzoo.i18n import Message

# By default glibc returns each large tensor's memory to the operating system, causing page faults at every step.
GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
M_TRIM_THRESHOLD, M_MMAP_THRESHOLD, M_MMAP_MAX = -1, -3, -4  # from glibc's malloc.h
RETAIN_MEMORY_OPTIONS = {M_MMAP_MAX: 0, M_TRIM_THRESHOLD: -1}
# The values that glibc's dynamic thresholds converge to.
DEFAULT_OPTIONS = {M_MMAP_MAX: 65536, M_MMAP_THRESHOLD: 32 << 20, M_TRIM_THRESHOLD: 64 << 20}
DEFAULT_ADVICE = Message("neural.advice_smaller_sizes", "use smaller sizes")


@contextmanager
def configure_runtime(advice: str = DEFAULT_ADVICE) -> Iterator[None]:
    """Retain freed memory, disable cuDNN's default TF32, and turn out-of-memory errors into `InputError(advice)`."""
    _tune_allocator(RETAIN_MEMORY_OPTIONS)
    try:
        with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
            yield
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, MemoryError | torch.OutOfMemoryError) or "allocate memory" in str(error):
            raise InputError(
                Message("neural.out_of_memory", "The device ran out of memory; {advice}, or use one with more.").format(
                    advice=advice
                )
            ) from None
        raise
    finally:
        _tune_allocator(DEFAULT_OPTIONS)
        release_memory()


def release_memory() -> None:
    """Return freed memory to the operating system. Call it periodically: varying batch shapes fragment the heap."""
    if GLIBC:
        GLIBC.malloc_trim(0)


def _tune_allocator(options: dict[int, int]) -> None:
    if GLIBC:
        for option in options.items():
            GLIBC.mallopt(*option)
