"""The phrase table: the phrase pairs that are consistent with the word alignment, and their scores."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import product
from math import log
from typing import NamedTuple

from modelzoo.case import Words
from modelzoo.monitor import SILENT, Monitor
from modelzoo.systems.baseline_settings import PhraseSettings
from modelzoo.systems.phrase_smt.alignment import Link, TranslationLexicon, symmetrize_links


class Translation(NamedTuple):
    """A target phrase with its log probabilities in both directions, by relative frequency and by lexical weighting."""

    phrase: str
    forward: float
    backward: float
    lexical_forward: float
    lexical_backward: float


PhraseTable = dict[str, list[Translation]]  # keyed by source phrase; a phrase is words joined by spaces


def build_phrase_table(
    sources: Sequence[Words], targets: Sequence[Words], settings: PhraseSettings, monitor: Monitor = SILENT
) -> PhraseTable:
    forward = TranslationLexicon(sources, targets, settings.alignment_rounds, monitor)
    backward = TranslationLexicon(targets, sources, settings.alignment_rounds, monitor)
    pair_counts: Counter[tuple[str, str]] = Counter()
    for done, (source, target) in enumerate(zip(sources, targets, strict=True), 1):
        links = symmetrize_links(forward.align(source, target), {(i, j) for j, i in backward.align(target, source)})
        pair_counts.update(extract_phrase_pairs(source, target, links, settings.phrase_words))
        monitor.progress("extracting", done, len(sources))
    return _score_phrase_pairs(pair_counts, forward, backward, settings)


def extract_phrase_pairs(source: Words, target: Words, links: set[Link], max_length: int) -> Iterator[tuple[str, str]]:
    """Yield each pair of spans of up to `max_length` words that are linked to each other and to no word outside."""
    targets_by_source, sources_by_target = defaultdict(list), defaultdict(list)
    for i, j in links:
        targets_by_source[i].append(j)
        sources_by_target[j].append(i)
    for start in range(len(source)):
        linked: list[int] = []
        for end in range(start + 1, min(start + max_length, len(source)) + 1):
            linked += targets_by_source[end - 1]
            if not linked:
                continue
            first, last = min(linked), max(linked)
            if all(start <= i < end for j in range(first, last + 1) for i in sources_by_target[j]):
                phrase = " ".join(source[start:end])
                lefts = _extend_boundary(first, -1, sources_by_target, target)
                rights = _extend_boundary(last, 1, sources_by_target, target)
                for left, right in product(lefts, rights):
                    if right - left < max_length:
                        yield phrase, " ".join(target[left : right + 1])


def _extend_boundary(position: int, step: int, sources_by_target: dict[int, list[int]], target: Words) -> Iterator[int]:
    """Yield `position`, then each further position in the direction `step` while the target word is unaligned."""
    yield position
    while 0 <= (position := position + step) < len(target) and not sources_by_target[position]:
        yield position


def _score_phrase_pairs(
    pair_counts: Counter[tuple[str, str]],
    forward: TranslationLexicon,
    backward: TranslationLexicon,
    settings: PhraseSettings,
) -> PhraseTable:
    source_counts: Counter[str] = Counter()
    target_counts: Counter[str] = Counter()
    for (source, target), count in pair_counts.items():
        source_counts[source] += count
        target_counts[target] += count
    table: PhraseTable = {}
    for (source, target), count in pair_counts.most_common():
        if count < settings.min_count:
            break
        if len(translations := table.setdefault(source, [])) < settings.translations:
            frequency_scores = log(count / source_counts[source]), log(count / target_counts[target])
            words = source.split(), target.split()
            lexical_scores = forward.compute_log_probability(*words), backward.compute_log_probability(*reversed(words))
            translations.append(Translation(target, *frequency_scores, *lexical_scores))
    return table
