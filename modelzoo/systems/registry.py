"""The registry of systems, in the order of the paper's tables."""

from typing import Any

from modelzoo.errors import InputError
from modelzoo.i18n import Message
from modelzoo.systems.baseline_settings import BM25Settings, PhraseSettings
from modelzoo.systems.grounded.settings import GroundedSettings
from modelzoo.systems.seq2seq.settings import ARCHITECTURES, PAPER, Seq2SeqSettings
from modelzoo.systems.spec import SystemSpec

_BASELINES = [
    SystemSpec("rand_all", "Rand (all)", "modelzoo.systems.random:RandomRationale"),
    SystemSpec("rand_charge", "Rand (charge)", "modelzoo.systems.random:RandomWithinCharge", labelled=True),
    SystemSpec("bm25", "BM25 (f2f)", "modelzoo.systems.bm25:BM25", BM25Settings),
    SystemSpec(
        "bm25_charge", "BM25 (f2f + charge)", "modelzoo.systems.bm25:BM25WithinCharge", BM25Settings, labelled=True
    ),
    SystemSpec(
        "phrase_smt", "Phrase-based SMT", "modelzoo.systems.phrase_smt.system:PhraseSMT", PhraseSettings, slow=True
    ),
]


def _make_neural_spec(name: str, title: str) -> SystemSpec:
    implementation, is_labeled = "modelzoo.systems.seq2seq.system:Seq2Seq", ARCHITECTURES[name].is_labeled
    presets: dict[str, dict[str, Any]] = {"small": {}, "paper": PAPER}
    return SystemSpec(name, title, implementation, Seq2SeqSettings, presets, neural=True, labelled=is_labeled)


_NEURAL = [
    _make_neural_spec("nn_s2s", "NN-S2S"),
    _make_neural_spec("ras", "RAS"),
    _make_neural_spec("label_s2s", "Label-conditioned S2S"),
    _make_neural_spec("label_s2s_no_softmax", "Label S2S / softmax comp."),
    _make_neural_spec("label_s2s_no_hidden", "Label S2S / hidden comp."),
    _make_neural_spec("label_s2s_no_charge", "Label S2S / charge comp."),
]

_GROUNDED = SystemSpec(
    "grounded", "Grounded", "modelzoo.systems.grounded.system:Grounded", GroundedSettings, labelled=True, in_paper=False
)

SYSTEMS = {spec.name: spec for spec in (*_BASELINES, *_NEURAL, _GROUNDED)}
PRESETS = tuple(dict.fromkeys(preset for spec in SYSTEMS.values() for preset in spec.presets))  # of any system


def get_spec(name: str) -> SystemSpec:
    if name not in SYSTEMS:
        message = Message("system.unknown", "There is no system {name!r}; choose from {known}.")
        raise InputError(message.format(name=name, known=", ".join(SYSTEMS)))
    return SYSTEMS[name]
