"""Assignment of new cases to the train, dev and test splits."""

import hashlib
from array import array
from collections.abc import Iterator, Sequence

from annotation.cases.models import Corpus, Split
from modelzoo.io.cases import ImportedCase
from modelzoo.text.duplicates import SketchIndex

SPLIT_BUCKETS = [Split.TRAIN] * 8 + [Split.DEV, Split.TEST]
MAX_RANDOM_GROUP_SIZE = 25  # a larger group, as from one court's boilerplate, would dominate dev or test


class SplitGroups:
    """A union-find of the cases that must share a split: those of one judgment, and their near-duplicates.

    A group's split is fixed if one of its cases has an explicit split or is from an earlier import. Any other group's
    split is a hash of the corpus's seed and the group's lowest digest, so it is independent of the document order.
    All arrays have one entry per case, in order of insertion.
    """

    def __init__(self, corpus: Corpus) -> None:
        self.seed = corpus.seed
        self.pks = array("q")
        self.splits: list[str] = []  # as stored in the database
        self.sketches = SketchIndex(self._load_cases(corpus))
        self.parents = array("q", range(len(self.pks)))
        self.digests = array("q", bytes(8 * len(self.pks)))
        self.sizes = array("q", [1]) * len(self.pks)
        self.fixed_splits = self.splits.copy()  # read at a group's root; "" if the split is not fixed

    def _load_cases(self, corpus: Corpus) -> Iterator[bytes]:
        """Fill `pks` and `splits` with the existing cases, and yield their sketches."""
        for pk, split, sketch in corpus.cases.values_list("pk", "split", "sketch").iterator():
            if sketch:
                self.pks.append(pk)
                self.splits.append(Split(split))
                yield bytes(sketch)

    def find_neighbors(self, cases: Sequence[ImportedCase]) -> list[int]:
        """Return the indices of the near-duplicates of `cases`."""
        sketches = {case.sketch for case in cases}
        return sorted({index for sketch in sketches for index in self.sketches.find_near_duplicates(sketch)})

    def get_fixed_splits(self, indices: Sequence[int]) -> dict[str, int]:
        """Map each fixed split among the cases at `indices` to the first index that has it."""
        return {split: index for index in reversed(indices) if (split := self.fixed_splits[self._find_root(index)])}

    def add(self, cases: Sequence[ImportedCase], neighbors: Sequence[int], fixed_split: str) -> str:
        """Merge a document's `cases` with the unfixed groups of `neighbors`, and return their provisional split."""
        root = len(self.parents)
        merged_roots = {other for other in map(self._find_root, neighbors) if not self.fixed_splits[other]}
        min_digest = min([case.digest for case in cases] + [self.digests[other] for other in merged_roots])
        for other in merged_roots:
            self.parents[other] = root
        size = len(cases) + sum(self.sizes[other] for other in merged_roots)
        split = fixed_split or (Split.TRAIN if size > MAX_RANDOM_GROUP_SIZE else self._draw_split(min_digest))
        for case in cases:
            self.sketches.add(case.sketch)
            self.parents.append(root)
            self.digests.append(min_digest)
            self.sizes.append(size)
            self.fixed_splits.append(fixed_split)
            self.splits.append(split)
        return split

    def iter_split_changes(self) -> Iterator[tuple[int, str]]:
        """Yield the primary key and final split of each case whose group changed its split after it was stored."""
        for index, stored_split in enumerate(self.splits):
            if (root := self._find_root(index)) != index and self.splits[root] != stored_split:
                yield self.pks[index], self.splits[root]

    def _draw_split(self, digest: int) -> str:
        hashed = hashlib.sha256(f"{self.seed} {digest}".encode()).digest()
        return SPLIT_BUCKETS[int.from_bytes(hashed) % len(SPLIT_BUCKETS)]

    def _find_root(self, index: int) -> int:
        while self.parents[index] != index:
            self.parents[index] = self.parents[self.parents[index]]
            index = self.parents[index]
        return index
