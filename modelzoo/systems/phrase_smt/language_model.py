"""A trigram model with interpolated Kneser-Ney smoothing (Chen and Goodman, 1998)."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from math import log

from modelzoo.case import Words

History = tuple[str, ...]

START, END = "<s>", "</s>"
INITIAL_HISTORY: History = (START, START)
DISCOUNT = 0.75


def count_trigrams(texts: Iterable[Words]) -> Counter[str]:
    padded = ([*INITIAL_HISTORY, *text, END] for text in texts)
    return Counter(" ".join(words[i : i + 3]) for words in padded for i in range(len(words) - 2))


class TrigramModel:
    def __init__(self, trigrams: dict[str, int]) -> None:
        self.trigrams = trigrams
        self.counts_by_history: dict[History, Counter[str]] = defaultdict(Counter)
        ngrams = {tuple(trigram.split()): count for trigram, count in trigrams.items()}
        for _ in range(3):
            for ngram, count in ngrams.items():
                self.counts_by_history[ngram[:-1]][ngram[-1]] = count
            ngrams = Counter(ngram[1:] for ngram in ngrams)  # continuation counts: distinct preceding words
        self.totals = {history: counts.total() for history, counts in self.counts_by_history.items()}

    def compute_probability(self, word: str, history: History) -> float:
        if not history:
            return self.counts_by_history[()][word] / self.totals[()]
        backoff = self.compute_probability(word, history[1:])
        if history not in self.totals:
            return backoff
        counts = self.counts_by_history[history]
        return (max(counts.get(word, 0) - DISCOUNT, 0) + DISCOUNT * len(counts) * backoff) / self.totals[history]

    def score_phrase(self, history: History, phrase: str) -> tuple[float, History]:
        """Return the log probability of `phrase`, whose words must be in the vocabulary, and the history after it."""
        total = 0.0
        for word in phrase.split():
            total += log(self.compute_probability(word, history))
            history = (history[-1], word)
        return total, history
