from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from random import Random

import numpy as np

from modelzoo.case import PreparedCase
from modelzoo.errors import InputError
from modelzoo.i18n import Message
from modelzoo.metrics import bleu
from modelzoo.metrics.base import TextPair, TokenizedText
from modelzoo.monitor import SILENT, Monitor
from modelzoo.systems.base import TrainableSystem
from modelzoo.systems.baseline_settings import PhraseSettings
from modelzoo.systems.model_file import ModelState
from modelzoo.systems.phrase_smt.decoder import INITIAL_WEIGHTS, PhraseDecoder
from modelzoo.systems.phrase_smt.language_model import TrigramModel, count_trigrams
from modelzoo.systems.phrase_smt.mert import NBestList, optimize_weights
from modelzoo.systems.phrase_smt.phrases import Translation, build_phrase_table

NO_TRAINING_CASES = Message(
    "phrase_smt.no_training_cases", "There are no training cases with both a fact and a rationale."
)
EMPTY_TABLE = Message(
    "phrase_smt.empty_table", "No pair of phrases occurs min_count times; lower it or import more cases."
)
LEARNING_PHRASES = Message(
    "phrase_smt.learning_phrases", "Learning phrases from {sample_size} of {case_count} training cases."
)
NO_DEV_CASES = Message("phrase_smt.no_dev_cases", "There are no development cases, so the weights stay untuned.")
TUNING_ROUND = Message(
    "phrase_smt.tuning_round", "Round {round} of MERT: BLEU-4 {score:.1f} on {case_count} development cases."
)


class PhraseSMT(TrainableSystem[PhraseSettings]):
    def fit(
        self,
        train: Sequence[PreparedCase],
        dev: Sequence[PreparedCase],
        monitor: Monitor = SILENT,
        checkpoint: Path | None = None,
    ) -> None:
        sample = self._sample_cases(train, self.settings.max_cases)
        if not sample:
            raise InputError(NO_TRAINING_CASES)
        monitor.log(LEARNING_PHRASES.format(sample_size=len(sample), case_count=len(train)))
        facts = [case.fact_words[: self.settings.max_words] for case in sample]
        rationales = [case.rationale_words[: self.settings.max_words] for case in sample]
        self.table = build_phrase_table(facts, rationales, self.settings, monitor)
        if not self.table:
            raise InputError(EMPTY_TABLE)
        self.model = TrigramModel(count_trigrams(case.rationale_words for case in train))
        self.weights = np.array(list(INITIAL_WEIGHTS.values()))
        if dev_sample := self._sample_cases(dev, self.settings.tuning_cases):
            self._tune_weights(dev_sample, monitor)
        else:
            monitor.log(NO_DEV_CASES)

    def iter_outputs(self, cases: Sequence[PreparedCase]) -> Iterator[tuple[int, str]]:
        decoder = PhraseDecoder(self.table, self.model, self.weights, self.settings)
        for index, case in enumerate(cases):
            yield index, next(decoder.decode(case.fact_words)).text

    def get_state(self) -> ModelState:
        return ModelState({"weights": self.weights}, {"table": self.table, "trigrams": self.model.trigrams})

    def restore(self, state: ModelState) -> None:
        self.table = {source: [Translation(*row) for row in rows] for source, rows in state.data["table"].items()}
        self.model = TrigramModel(state.data["trigrams"])
        self.weights = state.arrays["weights"]

    def _sample_cases(self, cases: Sequence[PreparedCase], limit: int) -> list[PreparedCase]:
        """Return at most `limit` of the cases that have both a fact and a rationale."""
        complete = [case for case in cases if case.fact_words and case.rationale_words]
        return complete if len(complete) <= limit else Random(self.settings.seed).sample(complete, limit)

    def _tune_weights(self, dev: Sequence[PreparedCase], monitor: Monitor) -> None:
        """Run MERT, accumulating n-best lists over rounds. Keep the weights whose decoded outputs had the best BLEU."""
        rng, round_count = np.random.default_rng(self.settings.seed), self.settings.tuning_rounds
        weights, best_score = self.weights, -1.0
        accumulated: list[NBestList] = []
        for round_index in range(round_count):
            if accumulated:
                weights = optimize_weights(accumulated, weights, rng)
            decoder = PhraseDecoder(self.table, self.model, weights, self.settings)
            nbest_lists = []
            for case in dev:
                nbest_lists.append(self._decode_nbest(decoder, case))
                monitor.progress("tuning", round_index * len(dev) + len(nbest_lists), round_count * len(dev))
            score = float(bleu.compute_score(np.sum([nbest.counts[0] for nbest in nbest_lists], axis=0)))
            monitor.log(TUNING_ROUND.format(round=round_index + 1, score=score, case_count=len(dev)))
            if score > best_score:
                self.weights, best_score = weights, score
            accumulated = list(map(_merge_nbest_lists, accumulated, nbest_lists)) if accumulated else nbest_lists

    def _decode_nbest(self, decoder: PhraseDecoder, case: PreparedCase) -> NBestList:
        hypotheses = list(islice(decoder.decode(case.fact_words), self.settings.candidates))
        reference = TokenizedText("".join(case.rationale_words))
        pairs = [TextPair(case, TokenizedText(hypothesis.text), reference) for hypothesis in hypotheses]
        counts = np.asarray(bleu.compute_counts(pairs, "characters"), float)
        return NBestList(np.array([hypothesis.features for hypothesis in hypotheses]), counts)


def _merge_nbest_lists(old: NBestList, new: NBestList) -> NBestList:
    return NBestList(np.vstack([old.features, new.features]), np.vstack([old.counts, new.counts]))
