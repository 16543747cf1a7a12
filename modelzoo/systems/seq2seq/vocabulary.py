"""Mapping of words and charges to integer ids."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, repeat
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from modelzoo.case import PreparedCase
from modelzoo.systems.labels import select_top_charges
from modelzoo.systems.seq2seq.settings import Seq2SeqSettings

PAD, UNKNOWN, START, END = range(4)
RESERVED_COUNT = 4
FUNCTION_WORD_COUNT = 12  # the most frequent rationale words, which also occur in almost every fact

Ids = NDArray[np.int64]


class Vocabulary:
    def __init__(self, words: Sequence[str]) -> None:
        self.words = list(words)
        self._ids = {word: word_id for word_id, word in enumerate(words, RESERVED_COUNT)}

    @classmethod
    def from_texts(cls, texts: Iterable[Sequence[str]], max_size: int, min_count: int = 1) -> Self:
        counts = Counter(chain.from_iterable(texts))
        return cls([word for word, count in counts.most_common(max_size) if count >= min_count])

    def __len__(self) -> int:
        return RESERVED_COUNT + len(self.words)

    def encode_words(self, words: Sequence[str]) -> Ids:
        return np.fromiter(map(self._ids.get, words, repeat(UNKNOWN)), np.int64, len(words))

    def decode_ids(self, ids: Iterable[int]) -> list[str]:
        return [self.words[word_id - RESERVED_COUNT] for word_id in ids]


class Example(NamedTuple):
    source: Ids
    target: Ids  # ends with END, unless it was truncated
    label: int


@dataclass(frozen=True)
class Lexicon:
    source: Vocabulary
    target: Vocabulary
    charges: Vocabulary  # its UNKNOWN is the label "other"

    @classmethod
    def from_cases(cls, cases: Sequence[PreparedCase], settings: Seq2SeqSettings) -> Self:
        facts = (case.fact_words[: settings.source_length] for case in cases)
        rationales = (case.rationale_words[: settings.target_length] for case in cases)
        return cls(
            Vocabulary.from_texts(facts, settings.source_vocabulary, settings.min_count),
            Vocabulary.from_texts(rationales, settings.target_vocabulary, settings.min_count),
            Vocabulary(select_top_charges(case.charge for case in cases)),
        )

    def map_target_to_source(self) -> Ids:
        """Return the source id of each target word, or -1 for reserved ids, function words and unknown source words."""
        source_ids = self.source.encode_words([""] * RESERVED_COUNT + self.target.words)
        source_ids[: RESERVED_COUNT + FUNCTION_WORD_COUNT] = UNKNOWN
        return np.where(source_ids == UNKNOWN, -1, source_ids)

    def encode_case(self, case: PreparedCase, settings: Seq2SeqSettings) -> Example:
        source = self.source.encode_words(case.fact_words[: settings.source_length] or [""])
        target = self.target.encode_words(case.rationale_words[: settings.target_length])
        if len(case.rationale_words) <= settings.target_length:
            target = np.append(target, END)
        return Example(source, target, int(self.charges.encode_words([case.charge])[0]))
