"""A training step as a CUDA graph. Launching a step's thousands of small kernels takes longer than running them."""

import gc
from collections.abc import Callable

import torch

from modelzoo.systems.seq2seq.batches import Batch


class CudaGraphRunner:
    """Runs `step` on a batch: eagerly for the first batch of each shape, and by replaying a captured graph afterward.

    `step` must write its results to preallocated tensors, because all graphs share one memory pool.
    """

    def __init__(self, device: torch.device) -> None:
        gc.collect()  # the graphs of an earlier run must not be freed during a capture
        self._device = device
        self._stream = torch.cuda.Stream(device)
        self._pool = torch.cuda.graph_pool_handle()
        self._graphs: dict[tuple[int, ...], tuple[torch.cuda.CUDAGraph, Batch]] = {}

    def __call__(self, step: Callable[[Batch], None], batch: Batch) -> None:
        shape = (*batch.source.shape, len(batch.active_counts))
        if shape not in self._graphs:
            self._graphs[shape] = self._run_and_capture(step, batch.to(self._device))
            return
        graph, inputs = self._graphs[shape]
        for name, tensor in inputs.tensors.items():
            tensor.copy_(batch.tensors[name], non_blocking=True)
        graph.replay()

    def _run_and_capture(self, step: Callable[[Batch], None], inputs: Batch) -> tuple[torch.cuda.CUDAGraph, Batch]:
        graph = torch.cuda.CUDAGraph()
        torch.cuda.synchronize(self._device)
        with torch.cuda.stream(self._stream):
            step(inputs)
            self._stream.synchronize()
            graph.capture_begin(self._pool, capture_error_mode="thread_local")
            try:
                step(inputs)
            finally:
                graph.capture_end()
        return graph, inputs
