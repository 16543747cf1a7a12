"""JoeyNMT 2.3.0's side of `training` and `decoding`: reads a job as JSON, and prints the seconds that it took.

The model is an LSTM with Luong attention and no input feeding. It has no label, so it does a little less than ours.
"""

import json
import sys
import time
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import torch
from joeynmt.batch import Batch
from joeynmt.builders import build_optimizer
from joeynmt.model import build_model
from joeynmt.search import search
from joeynmt.vocabulary import Vocabulary
from torch.nn.utils.rnn import pad_sequence

SPECIAL_IDS = {"unk": 0, "pad": 1, "bos": 2, "eos": 3}
BatchFunction = Callable[[Any], object]


def build_vocabulary(size: int) -> Any:
    symbols = {f"{name}_token": name for name in SPECIAL_IDS} | {f"{name}_id": id for name, id in SPECIAL_IDS.items()}
    words = Vocabulary([], SimpleNamespace(**symbols, sep_token=None, lang_tags=[]))
    words._itos += map(str, range(len(words), size))  # its own `add_tokens` takes quadratic time
    return words


def build_peer_model(job: dict[str, Any]) -> Any:
    shared = {"type": "recurrent", "rnn_type": "lstm", "embeddings": {"embedding_dim": job["embedding_size"]}}
    encoder = {**shared, "hidden_size": job["hidden_size"] // 2, "bidirectional": True}
    decoder = {**shared, "hidden_size": job["hidden_size"], "attention": "luong"}
    config = {"encoder": encoder, "decoder": {**decoder, "input_feeding": False, "init_hidden": "last"}}
    return build_model(config, *map(build_vocabulary, job["vocabularies"])).to(job["device"])


def build_batch(pairs: list[list[list[int]]], device: torch.device) -> Any:
    def pad_rows(rows: list[list[int]]) -> torch.Tensor:
        return pad_sequence([torch.tensor(row) for row in rows], batch_first=True, padding_value=SPECIAL_IDS["pad"])

    sources, targets = [source for source, _ in pairs], [[SPECIAL_IDS["bos"], *target] for _, target in pairs]
    lengths, indices = torch.tensor([len(source) for source in sources]), torch.arange(len(pairs))
    batch = Batch(
        pad_rows(sources),
        lengths,
        None,
        pad_rows(targets),
        None,
        indices,
        device,
        SPECIAL_IDS["pad"],
        SPECIAL_IDS["eos"],
    )
    batch.sort_by_src_length()
    return batch


def build_training_step(model: Any, job: dict[str, Any], autocast: dict[str, Any]) -> BatchFunction:
    """Return the body of `TrainManager`'s loop, without its logging."""
    model.train().loss_function = ("crossentropy", 0.0)
    optimizer = build_optimizer({"optimizer": "adam", "learning_rate": 0.0003}, model.parameters())
    scaler = torch.amp.GradScaler(enabled=autocast["enabled"])

    def run_step(batch: Any) -> None:
        with torch.autocast(**autocast):
            loss = model(return_type="loss", **vars(batch))[0]
        scaler.scale(batch.normalize(loss, "batch")).backward()
        scaler.step(optimizer)
        scaler.update()
        model.zero_grad()

    return run_step


def build_decoding_step(model: Any, job: dict[str, Any], autocast: dict[str, Any]) -> BatchFunction:
    model.eval()
    steps, width = job["steps"], job["beam_size"]
    return lambda batch: search(model, batch, steps, width, -1, min_output_length=steps, autocast=autocast)


def main() -> None:
    job = json.load(sys.stdin)
    device = torch.device(job["device"])
    autocast = {"device_type": device.type, "enabled": job["precision"] == "fp16"}
    process_batch = {"training": build_training_step, "decoding": build_decoding_step}[job["work"]](
        build_peer_model(job), job, autocast
    )
    for batches in (job["warm_up"], job["batches"]):
        start = time.perf_counter()
        for pairs in batches:
            process_batch(build_batch(pairs, device))
        torch.get_device_module(device).synchronize()
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
