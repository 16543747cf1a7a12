"""Word alignment: IBM Model 1 in each direction, symmetrized by grow-diag-final-and (Koehn et al., 2003)."""

from collections.abc import Iterable, Sequence
from itertools import chain, product

import numpy as np
from numpy.typing import NDArray

from modelzoo.arrays import Floats
from modelzoo.case import Words
from modelzoo.monitor import SILENT, Monitor

Link = tuple[int, int]  # (source position, target position)

NULL = ""  # the source word of unaligned target words


class TranslationLexicon:
    """p(target word | source word), for the word pairs that co-occur in the training data."""

    def __init__(
        self, sources: Sequence[Words], targets: Sequence[Words], iterations: int, monitor: Monitor = SILENT
    ) -> None:
        self.ids = {word: index for index, word in enumerate(dict.fromkeys(chain([NULL], *sources, *targets)))}
        matrices = [self._encode_pairs(source, target) for source, target in zip(sources, targets, strict=True)]
        self.keys, key_indices = np.unique(np.concatenate(matrices, axis=None), return_inverse=True)
        # The matrices are flattened and concatenated. Each row is one target word's posterior over its source words.
        widths = np.repeat([matrix.shape[1] for matrix in matrices], [matrix.shape[0] for matrix in matrices])
        source_ids = self.keys % len(self.ids)
        self.probabilities = np.ones(len(self.keys))
        for iteration in range(1, iterations + 1):
            posteriors = self.probabilities[key_indices]
            posteriors /= np.repeat(np.add.reduceat(posteriors, widths.cumsum() - widths), widths)
            counts = np.bincount(key_indices, posteriors)
            self.probabilities = counts / np.bincount(source_ids, counts)[source_ids]
            monitor.progress("aligning", iteration, iterations)

    def get_probabilities(self, source: Words, target: Words) -> Floats:
        """Return a (target word, NULL + source word) matrix. All the words must come from one training pair."""
        return self.probabilities[np.searchsorted(self.keys, self._encode_pairs(source, target))]

    def align(self, source: Words, target: Words) -> set[Link]:
        """Link each target word to its most probable source word. Ties, as for commas, go to the most diagonal link."""
        probabilities = self.get_probabilities(source, target)
        distance = np.subtract.outer(np.linspace(0, 1, len(target)), np.linspace(0, 1, len(source)))
        probabilities[:, 1:] *= 1 + 1e-9 * (2 - abs(distance))
        return {(int(i) - 1, j) for j, i in enumerate(probabilities.argmax(axis=1)) if i}

    def compute_log_probability(self, source: Words, target: Words) -> float:
        """Return log p(`target` | `source`) for a phrase pair, summed over all alignments (Zens and Ney, 2004)."""
        return float(np.log(self.get_probabilities(source, target).mean(axis=1)).sum())

    def _encode_pairs(self, source: Words, target: Words) -> NDArray[np.int64]:
        rows, columns = [self.ids[word] for word in target], [self.ids[word] for word in (NULL, *source)]
        return np.add.outer(np.array(rows, np.int64) * len(self.ids), columns)


def symmetrize_links(forward: set[Link], backward: set[Link]) -> set[Link]:
    """Return the intersection of `forward` and `backward`, extended by links of their union to unaligned words."""
    links = forward & backward
    aligned_sources, aligned_targets = {i for i, _ in links}, {j for _, j in links}

    def add_links(candidates: Iterable[Link], min_unaligned: int) -> bool:
        previous_count = len(links)
        for i, j in candidates:
            if (i not in aligned_sources) + (j not in aligned_targets) >= min_unaligned:
                links.add((i, j))
                aligned_sources.add(i)
                aligned_targets.add(j)
        return len(links) > previous_count

    union = forward | backward
    while add_links(
        [neighbor for link in sorted(links) for neighbor in _list_neighbors(link) if neighbor in union], min_unaligned=1
    ):
        pass
    add_links([*sorted(forward), *sorted(backward)], min_unaligned=2)
    return links


def _list_neighbors(link: Link) -> list[Link]:
    """Return the eight links adjacent to `link`, with the diagonal ones last."""
    i, j = link
    return [(i - 1, j), (i, j - 1), (i + 1, j), (i, j + 1), *product((i - 1, i + 1), (j - 1, j + 1))]
