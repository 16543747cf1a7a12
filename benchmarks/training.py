"""Training at the paper's sizes, against JoeyNMT 2.3.0.

Both sides get the same batches of 64 real cases, so the peer also gains from our batching by length, unless
--unsorted is given. They are evenly spaced through one epoch's batches in order of length. A step is timed from lists
of word ids to updated weights, ours through the product's `Trainer`. Warming up is not timed: the shortest batch on a
CPU, and on a GPU one pass over the batches, in which we capture our CUDA graphs.
"""

from random import Random

import numpy as np

from benchmarks import neural
from modelzoo.systems.seq2seq.batches import build_epoch_batches
from modelzoo.systems.seq2seq.runtime import configure_runtime
from modelzoo.systems.seq2seq.trainer import Trainer


def main() -> None:
    parser = neural.build_parser(__doc__)
    parser.add_argument("--batches", type=int, help="by default 4 on a CPU, and a whole epoch on a GPU")
    parser.add_argument(
        "--unsorted", action="store_true", help="the peer gets the cases shuffled, as it would by itself"
    )
    options = parser.parse_args()
    device, cases = options.device, neural.load_training_cases()
    examples = neural.build_paper_system(cases, "cpu").encode_cases(cases)
    epoch = build_epoch_batches(examples, neural.SETTINGS.batch_size, np.random.default_rng(0))
    epoch.sort(key=lambda batch: sum(len(example.source) for example in batch))
    batch_count = options.batches or (4 if device == "cpu" else len(epoch))
    batches = [epoch[int((index + 0.5) * len(epoch) / batch_count)] for index in range(batch_count)]
    warmup_batches = batches[:1] if device == "cpu" else batches

    def measure_ours(precision: str) -> float:
        trainer = Trainer(neural.build_paper_system(cases, device, precision).network, examples, [])
        with configure_runtime():
            for batch in warmup_batches:
                trainer.run_step(batch)
            return neural.measure_device_seconds(lambda: list(map(trainer.run_step, batches)), device)

    timed_examples = [example for batch in batches for example in batch]
    flop_count = 3 * sum(neural.count_flops(len(example.source), len(example.target)) for example in timed_examples)
    shuffled_examples, size = Random(0).sample(timed_examples, len(timed_examples)), neural.SETTINGS.batch_size
    peer_batches = (
        [shuffled_examples[start : start + size] for start in range(0, len(shuffled_examples), size)]
        if options.unsorted
        else batches
    )
    neural.compare_with_peer(
        device,
        len(timed_examples),
        flop_count,
        neural.measure_peer_seconds(options, warmup_batches, peer_batches, work="training"),
        measure_ours,
    )


if __name__ == "__main__":
    main()
