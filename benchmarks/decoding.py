"""Beam-5 decoding at the paper's sizes, against JoeyNMT 2.3.0.

Both sides decode the same real facts with an untrained model, and are kept from ending before the 30th step. We are
timed through the product's `generate`, from words to texts. The peer gets word ids, already batched by length: 64 at a
time on a CPU and 512 on a GPU. Warming up is not timed: two cases on a CPU, and one pass on a GPU.
"""

from benchmarks import neural
from modelzoo.systems.seq2seq.batches import group_by_length
from modelzoo.systems.seq2seq.vocabulary import END

STEPS = 30


def main() -> None:
    parser = neural.build_parser(__doc__)
    parser.add_argument("--cases", type=int, help="by default 128 on a CPU and 2,048 on a GPU")
    options = parser.parse_args()
    device, corpus = options.device, neural.load_training_cases()
    default_count, peer_batch_size = (128, 64) if device == "cpu" else (2048, 512)
    case_count = options.cases or default_count
    cases = [corpus[index * len(corpus) // case_count] for index in range(case_count)]
    examples = neural.build_paper_system(corpus, "cpu").encode_cases(cases)
    batches = [
        [examples[index] for index in group] for group in group_by_length(examples, range(case_count), peer_batch_size)
    ]

    def measure_ours(precision: str) -> float:
        system = neural.build_paper_system(corpus, device, precision)
        system.settings = system.settings.model_copy(update={"target_length": STEPS - 1})  # the last step is for END
        system.network.output.bias.data[END] = -100
        system.generate(cases[:2] if device == "cpu" else cases)
        return neural.measure_device_seconds(lambda: system.generate(cases), device)

    peer_time = neural.measure_peer_seconds(
        options, [examples[:2]] if device == "cpu" else batches, batches, work="decoding", steps=STEPS
    )
    beam_steps = 1 + (STEPS - 1) * neural.SETTINGS.beam_size
    flop_count = sum(neural.count_flops(len(example.source), beam_steps) for example in examples)
    neural.compare_with_peer(device, case_count, flop_count, peer_time, measure_ours)


if __name__ == "__main__":
    main()
