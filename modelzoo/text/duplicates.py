"""Detection of duplicate and near-duplicate texts.

Two facts are near-duplicates if the Jaccard similarity of their four-character shingles is at least 0.5, ignoring
punctuation and aliases. MinHash estimates the similarity from 96 one-byte minima. Locality-sensitive hashing with bands
of four minima finds the candidates.
"""

import hashlib
from array import array
from collections.abc import Iterable
from functools import lru_cache, reduce
from string import ascii_uppercase

import numpy as np
from numpy.typing import NDArray

SHINGLE_SIZE = 4
SKETCH_SIZE = 96
SIMILARITY_THRESHOLD = 0.5
SHINGLE_BATCH_SIZE = 2048  # shingles hashed per batch
MAX_CANDIDATES_PER_BAND = 32  # without a limit, boilerplate would make the search quadratic
MAX_PENDING_SKETCHES = 4096  # sketches buffered in a dict before they are merged into the sorted entries

_ALIAS_CHARACTERS = "被告害人证同案某甲乙丙丁戊己庚辛壬癸" + ascii_uppercase
# Boolean masks, indexed by UTF-16 code unit, of the units to keep.
_DIGEST_MASK = np.array([chr(code).isalnum() or 0xD800 <= code < 0xE000 for code in range(0x10000)])
_SKETCH_MASK = _DIGEST_MASK & ~np.isin(np.arange(0x10000), list(map(ord, _ALIAS_CHARACTERS)))
_MULTIPLIERS = np.frombuffer(hashlib.shake_128(b"MinHash").digest(4 * SKETCH_SIZE), "<u4")[:, None] | np.uint32(1)
_MIX_MULTIPLIER = np.uint32(0x9E3779B1)


def compute_digest(*texts: str) -> int:
    """Return a 63-bit hash of `texts` that ignores whitespace and punctuation."""
    hasher = hashlib.blake2b(digest_size=8)
    for text in texts:
        hasher.update(_filter_code_units(text, _DIGEST_MASK) + b"\0\0")
    return int.from_bytes(hasher.digest()) >> 1


def compute_sketch(fact: str) -> bytes:
    """Return the MinHash sketch of the anonymized `fact`."""
    return _hash_shingles(_filter_code_units(fact, _SKETCH_MASK))


@lru_cache(maxsize=8)  # the facts of one judgment's cases differ only in their aliases, which are filtered out
def _hash_shingles(encoded: bytes) -> bytes:
    """Return the MinHash sketch of the UTF-16 text `encoded`."""
    code_units = np.frombuffer(encoded.ljust(2 * SHINGLE_SIZE, b"\0"), "<u2").astype(np.uint32)
    shingle_count = len(code_units) - SHINGLE_SIZE + 1
    shingles = np.zeros(shingle_count, np.uint32)
    for offset in range(SHINGLE_SIZE):
        shingles ^= code_units[offset : offset + shingle_count]
        shingles *= _MIX_MULTIPLIER
        shingles ^= shingles >> 15
    batch_minima = (
        (_MULTIPLIERS * shingles[start : start + SHINGLE_BATCH_SIZE]).min(axis=1)
        for start in range(0, shingle_count, SHINGLE_BATCH_SIZE)
    )
    return bytes(((reduce(np.minimum, batch_minima) * _MIX_MULTIPLIER) >> 24).astype(np.uint8).tobytes())


def are_near_duplicates(first: bytes, second: bytes) -> bool:
    """Return whether the sketches `first` and `second` agree in at least `SIMILARITY_THRESHOLD` of their bytes."""
    differences = (int.from_bytes(first) ^ int.from_bytes(second)).to_bytes(SKETCH_SIZE)
    return len(first) == len(second) and differences.count(0) >= SIMILARITY_THRESHOLD * SKETCH_SIZE


def _filter_code_units(text: str, keep_mask: NDArray[np.bool_]) -> bytes:
    """Return `text` in UTF-16, without the code units that `keep_mask` excludes."""
    code_units = np.frombuffer(text.encode("utf-16-le"), "<u2")
    return code_units.compress(keep_mask.take(code_units)).tobytes()


class SketchIndex:
    """A searchable list of sketches, which uses about 300 bytes per sketch."""

    def __init__(self, sketches: Iterable[bytes] = ()) -> None:
        self.minima = bytearray()
        for sketch in sketches:
            self.minima += sketch
        self.entries = array("Q")  # sorted; the high 32 bits are a band, the low 32 bits its sketch's position
        self.pending: dict[int, tuple[int, ...]] = {}  # unlike lists, tuples of integers are not tracked by gc
        self.merged_count = 0
        self._merge_pending()

    def __len__(self) -> int:
        return len(self.minima) // SKETCH_SIZE

    def add(self, sketch: bytes) -> None:
        position = (len(self),)
        for band in array("I", sketch):
            self.pending[band] = self.pending.get(band, ())[1 - MAX_CANDIDATES_PER_BAND :] + position
        self.minima += sketch
        if len(self) - self.merged_count >= MAX_PENDING_SKETCHES:
            self._merge_pending()

    def find_near_duplicates(self, query: bytes) -> list[int]:
        """Return the positions of the near-duplicates of the sketch `query`."""
        bands = np.frombuffer(query, np.uint32)
        entries = np.frombuffer(self.entries, np.uint64)
        lower_bounds = bands.astype(np.uint64) << 32
        starts, ends = entries.searchsorted([lower_bounds, lower_bounds | 0xFFFFFFFF]).tolist()
        candidates: set[int] = set()
        for band, start, end in zip(bands.tolist(), starts, ends, strict=True):
            candidates.update(self.pending.get(band, ()))
            if end > start:
                candidates.update(entries[max(start, end - MAX_CANDIDATES_PER_BAND) : end].astype(np.uint32).tolist())
        if not candidates:
            return []
        positions = np.array(sorted(candidates))
        minima = np.frombuffer(self.minima, np.uint8).reshape(-1, SKETCH_SIZE)
        match_counts = (minima[positions] == np.frombuffer(query, np.uint8)).sum(axis=1)
        return list(positions[match_counts >= SIMILARITY_THRESHOLD * SKETCH_SIZE].tolist())

    def _merge_pending(self) -> None:
        bands = np.frombuffer(self.minima[self.merged_count * SKETCH_SIZE :], np.uint32).reshape(-1, SKETCH_SIZE // 4)
        new_entries = bands.astype(np.uint64) << 32 | np.arange(self.merged_count, len(self), dtype=np.uint64)[:, None]
        self.entries.frombytes(np.sort(new_entries, axis=None).tobytes())
        np.frombuffer(self.entries, np.uint64).sort(kind="stable")  # only merges two sorted runs
        self.pending.clear()
        self.merged_count = len(self)
