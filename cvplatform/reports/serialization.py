"""Codecs for cached results. They use JSON and plain arrays, never pickle."""

import io
import json
import zlib
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from modelzoo.metrics import Counts
from modelzoo.stats.ratings import Ratings

RATINGS_LABEL_FIELDS = ("cases", "systems", "raters", "scale")
RATINGS_ARRAY_FIELDS = ("case", "system", "rater", "value", "original")


class Codec(NamedTuple):
    encode: Callable[[Any], bytes]
    decode: Callable[[bytes], Any]


def _encode_json(value: object) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def _decode_json(data: bytes) -> Any:
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:  # orjson is several times faster, but rejects the NaN that `json` writes
        return json.loads(data)


def _encode_arrays(arrays: Mapping[str, NDArray[Any]]) -> bytes:
    file = io.BytesIO()
    file.write(_encode_json(list(arrays)) + b"\n")
    for array in arrays.values():
        np.save(file, array, allow_pickle=False)
    return zlib.compress(file.getbuffer(), level=1)


def _decode_arrays(data: bytes) -> dict[str, NDArray[Any]]:
    file = io.BytesIO(zlib.decompress(data))
    return {name: np.load(file, allow_pickle=False) for name in json.loads(file.readline())}


def _encode_ratings(ratings: Ratings) -> bytes:
    labels = _encode_json({name: getattr(ratings, name) for name in RATINGS_LABEL_FIELDS})
    arrays = {name: getattr(ratings, name) for name in RATINGS_ARRAY_FIELDS}
    return _encode_arrays({"labels": np.frombuffer(labels, np.uint8), **arrays})


def _decode_ratings(data: bytes) -> Ratings:
    arrays = _decode_arrays(data)
    labels = json.loads(arrays.pop("labels").tobytes())
    return Ratings(**labels | {"scale": tuple(labels["scale"])} | arrays)


def _encode_counts(by_system: Mapping[str, Counts]) -> bytes:
    return _encode_arrays({system: np.frombuffer(counts.to_bytes(), np.uint8) for system, counts in by_system.items()})


def _decode_counts(data: bytes) -> dict[str, Counts]:
    return {system: Counts.from_bytes(array.tobytes()) for system, array in _decode_arrays(data).items()}


JSON = Codec(_encode_json, _decode_json)  # decodes a tuple as a list
ARRAY = Codec(lambda array: _encode_arrays({"": array}), lambda data: _decode_arrays(data)[""])
ARRAYS_BY_NAME = Codec(_encode_arrays, _decode_arrays)
RATINGS = Codec(_encode_ratings, _decode_ratings)
COUNTS_BY_SYSTEM = Codec(_encode_counts, _decode_counts)
