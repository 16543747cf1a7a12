"""Per-case counts for every metric, from which scores, confidence intervals and significance tests are computed."""

import io
import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from modelzoo.arrays import Floats
from modelzoo.case import PreparedCase
from modelzoo.errors import InputError
from modelzoo.i18n import Message
from modelzoo.metrics.base import Scorer, TextPair, TokenizedText
from modelzoo.metrics.registry import METRICS, OVERALL_METRICS, SCORER_BY_METRIC, SCORERS
from modelzoo.monitor import SILENT, Monitor
from modelzoo.parallel import map_in_parallel

BATCH_SIZE = 500  # outputs per batch
MAX_SERIAL_BATCHES = 30  # worker processes are started only for batches beyond this number


@dataclass(frozen=True)
class Counts:
    """One system's counts, with a row for each case id in `ids`."""

    ids: Sequence[str]
    arrays: Mapping[str, NDArray[Any]]  # by scorer name; shape (case, column), int16 where lossless
    signatures: Mapping[str, str]  # by scorer name

    def get_columns(self, metric: str) -> Floats:
        """Return the columns that `metric` reads, with shape (case, column)."""
        return np.asarray(self.arrays[SCORER_BY_METRIC[metric].name][:, : METRICS[metric].width], float)

    def get_signature(self, metric: str) -> str:
        return self.signatures[SCORER_BY_METRIC[metric].name]

    def score(self, metric: str) -> float | None:
        """Return the score on `metric`, or None if it is undefined, as precision is when no output states a detail."""
        value = float(METRICS[metric].score(self.get_columns(metric).sum(axis=0)))
        return None if np.isnan(value) else value

    def scores(self) -> dict[str, float | None]:
        return {name: self.score(name) for name in OVERALL_METRICS if SCORER_BY_METRIC[name].name in self.arrays}

    def take(self, ids: Sequence[str]) -> "Counts":
        return self.take_rows([self._row_by_id[id] for id in ids])

    @cached_property
    def _row_by_id(self) -> dict[str, int]:
        return {id: row for row, id in enumerate(self.ids)}

    def take_rows(self, rows: list[int]) -> "Counts":
        arrays = {name: array[rows] for name, array in self.arrays.items()}
        return Counts([self.ids[row] for row in rows], arrays, self.signatures)

    @classmethod
    def concatenate(cls, parts: Sequence["Counts"]) -> "Counts":
        arrays = {name: np.concatenate([part.arrays[name] for part in parts]) for name in parts[0].arrays}
        return cls([id for part in parts for id in part.ids], arrays, parts[0].signatures)

    def to_bytes(self) -> bytes:
        file = io.BytesIO()
        header = np.frombuffer(json.dumps([list(self.ids), dict(self.signatures)]).encode(), np.uint8)
        np.savez_compressed(file, allow_pickle=False, header=header, **self.arrays)
        return file.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> "Counts":
        with np.load(io.BytesIO(data), allow_pickle=False) as file:
            ids, signatures = json.loads(file["header"].tobytes())
            return cls(ids, {name: file[name] for name in signatures}, signatures)


def count(
    cases: Sequence[PreparedCase],
    outputs: Mapping[str, str] | Iterable[tuple[str, str]],
    monitor: Monitor = SILENT,
    scorers: Sequence[Scorer] = SCORERS,
    masked: bool = False,
) -> Counts:
    """Return the counts of `outputs`, matched to `cases` by id. Cases without a reference are skipped.

    Pass `masked=True` if the outputs are already masked: masking is slower than counting.
    """
    texts = _validate_outputs(cases, list(outputs.items() if isinstance(outputs, Mapping) else outputs))
    if not (counts := count_systems(cases, {"": texts}, monitor, scorers, masked)):
        raise InputError(
            Message("metrics.no_references", "No case has a reference rationale, so there is nothing to score against.")
        )
    return counts[""]


def count_systems(
    cases: Iterable[PreparedCase],
    outputs: Mapping[str, Mapping[str, str]],
    monitor: Monitor = SILENT,
    scorers: Sequence[Scorer] = SCORERS,
    masked: bool = False,
) -> dict[str, Counts]:
    """Return each system's counts on the cases for which it has an output.

    `outputs` maps a system to its texts by case id. The systems share the analysis of each fact and reference.
    """
    cases = sorted((case for case in cases if case.rationale_words), key=lambda case: case.id)
    rows = [(system, case, texts[case.id]) for case in cases for system, texts in outputs.items() if case.id in texts]
    batches = [rows[start : start + BATCH_SIZE] for start in range(0, len(rows), BATCH_SIZE)]
    parts = defaultdict(list)
    results = map_in_parallel(partial(_count_batch, scorers, masked), batches, inline_count=MAX_SERIAL_BATCHES)
    for batch_number, counts_by_system in enumerate(results, 1):
        for system, counts in counts_by_system.items():
            parts[system].append(counts)
        monitor.progress("scoring", min(batch_number * BATCH_SIZE, len(rows)), len(rows))
    return {system: Counts.concatenate(parts.pop(system)) for system in outputs if system in parts}


def _count_batch(
    scorers: Sequence[Scorer], masked: bool, rows: Sequence[tuple[str, PreparedCase, str]]
) -> dict[str, Counts]:
    tokenize, indices_by_system = cache(TokenizedText), defaultdict(list)
    pairs = [
        TextPair(case, tokenize(output, masked), tokenize("".join(case.rationale_words)))
        for _system, case, output in rows
    ]
    arrays = {scorer.name: _compress_dtype(np.asarray(scorer.count(pairs), float)) for scorer in scorers}
    batch_counts = Counts(
        [pair.case.id for pair in pairs], arrays, {scorer.name: scorer.signature for scorer in scorers}
    )
    for index, (system, *_rest) in enumerate(rows):
        indices_by_system[system].append(index)
    return {system: batch_counts.take_rows(indices) for system, indices in indices_by_system.items()}


def _compress_dtype(counts: Floats) -> NDArray[Any]:
    """Convert `counts` to int16 if that is lossless, which cuts memory and load time to a quarter."""
    is_lossless = (counts == counts.round()).all() and (np.abs(counts) < 2**15).all()
    return counts.astype(np.int16) if is_lossless else counts


def _validate_outputs(cases: Sequence[PreparedCase], outputs: list[tuple[str, str]]) -> dict[str, str]:
    """Return `outputs` as a dict. Raise `InputError` unless their ids match those of `cases` one to one."""
    case_ids, output_ids = Counter(case.id for case in cases), Counter(id for id, _text in outputs)
    if duplicates := [id for id, frequency in chain(case_ids.items(), output_ids.items()) if frequency > 1]:
        raise InputError(Message("metrics.duplicate_id", "The id {id!r} is given twice.").format(id=duplicates[0]))
    if extra := output_ids.keys() - case_ids.keys():
        raise InputError(
            Message("metrics.unknown_case", "There is an output for {id!r}, but no such case.").format(id=min(extra))
        )
    if missing := case_ids.keys() - output_ids.keys():
        raise InputError(Message("metrics.missing_output", "Case {id!r} has no output.").format(id=min(missing)))
    return dict(outputs)
