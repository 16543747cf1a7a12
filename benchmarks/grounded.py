"""Measure `grounded`, its charge predictor and its checker on the benchmark, using the benchmark's score.py.

drafts    train on the train split and score a split against bm25_charge, with bootstrap intervals over cases
folds     cross-validate on train (case i is in fold i mod 5), on all charges and on bribery and corruption only
ablation  score a split with each step disabled in turn
charges   top-1 and top-3 accuracy and calibration error of the charge predictor
totals    how often the extracted total is within 1% of a quantity in the reference, or of their sum
checker   flag rates on references, unchanged and with one detail corrupted, and on outputs that clash per score.py
"""

import argparse
import json
import random
import runpy
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from math import isclose
from pathlib import Path
from typing import Any

import numpy as np
from sacrebleu.metrics.bleu import BLEU

from benchmarks.harness import get_data_directory, read_rows
from modelzoo import systems
from modelzoo.case import PreparedCase
from modelzoo.evidence.analysis import FactAnalysis
from modelzoo.evidence.checker import Verdict, check_rationale
from modelzoo.evidence.elements import fits_charge
from modelzoo.evidence.quantities import find_quantities, get_bound_type
from modelzoo.evidence.tiers import TierTable, load_statutory_tiers
from modelzoo.systems.base import TrainableSystem
from modelzoo.systems.grounded.settings import GroundedSettings
from modelzoo.systems.grounded.writer import RationaleWriter
from modelzoo.systems.labels import select_top_charges
from modelzoo.systems.predictor import ChargePredictor
from modelzoo.text.details import corrupt
from modelzoo.text.masks import mask
from modelzoo.text.prepare import prepare

Row = dict[str, str]
Measurements = dict[str, Any]

FOLD_COUNT, RESAMPLE_COUNT = 5, 1000
CORRUPTION_KEYWORDS = ("贿", "贪污", "挪用", "职务侵占", "私分")
ABLATION_SETTINGS = ("edit_details", "choose_details", "drop_particulars", "compose")


@cache
def load_scorer() -> dict[str, Any]:
    return runpy.run_path(str(get_data_directory() / "benchmark" / "score.py"))


@cache
def load_rows(split: str) -> list[Row]:
    return read_rows(get_data_directory() / "benchmark" / f"{split}.jsonl.xz")


@cache
def load_cases(split: str) -> list[PreparedCase]:
    return [
        prepare(row["id"], row["charge"], row["fact"], row["rationale"], row["defendant"]) for row in load_rows(split)
    ]


@cache
def train_writer() -> RationaleWriter:
    return RationaleWriter.fit(GroundedSettings(), load_cases("train"))


def write_rationales(writer: RationaleWriter, cases: Sequence[PreparedCase]) -> list[str]:
    return [text for _index, text in sorted(writer.iter_rationales(cases))]


def score_outputs(rows: Sequence[Row], texts: Sequence[str]) -> Measurements:
    outputs = {row["id"]: mask(text) for row, text in zip(rows, texts, strict=True)}
    return {name: round(value, 1) for name, value in load_scorer()["score"](rows, outputs).items()}


def generate_baseline(train: Sequence[PreparedCase], cases: Sequence[PreparedCase]) -> list[str]:
    system: TrainableSystem[Any] = systems.create("bm25_charge")
    system.fit(train, [])
    return system.generate(cases)


def measure_drafts(split: str) -> Measurements:
    rows, texts = load_rows(split), write_rationales(train_writer(), load_cases(split))
    baseline = score_outputs(rows, generate_baseline(load_cases("train"), load_cases(split)))
    return {
        "grounded": score_outputs(rows, texts),
        "intervals": bootstrap_intervals(rows, texts),
        "bm25_charge": baseline,
    }


def bootstrap_intervals(rows: Sequence[Row], texts: Sequence[str]) -> Measurements:
    counts = np.array([_compute_statistics(row, mask(text)) for row, text in zip(rows, texts, strict=True)])
    samples = np.random.default_rng(0).integers(len(rows), size=(RESAMPLE_COUNT, len(rows)))
    resampled = np.array([_score_statistics(counts[sample].sum(axis=0)) for sample in samples])
    bounds = np.percentile(resampled, [2.5, 97.5], axis=0).T.round(1).tolist()
    return dict(zip(("BLEU-4", "R-L", "detail-F1", "clash-%", "repeat-F1"), bounds, strict=True))


def _compute_statistics(row: Row, text: str) -> list[float]:
    predicted, gold = load_scorer()["details"](text), load_scorer()["details"](row["rationale"])
    output, reference = (
        " ".join(load_scorer()["tokens"](value, row["defendant"])) for value in (text, row["rationale"])
    )
    bleu = BLEU(tokenize="none", force=True).corpus_score([output], [[reference]])
    repeated = "repeated" in predicted, "repeated" in gold
    return [
        *(*bleu.counts, *bleu.totals, bleu.sys_len, bleu.ref_len),
        *(load_scorer()["score"]([row], {row["id"]: text})["R-L"] / 100, 1),
        *(2 * len(predicted.items() & gold.items()), len(predicted) + len(gold)),
        *(has_contradiction(row, text), bool(predicted.keys() & gold.keys())),
        *(2 * all(repeated), sum(repeated)),
    ]


def _score_statistics(sums: Any) -> list[float]:
    bleu = BLEU.compute_bleu(list(sums[:4]), list(sums[4:8]), int(sums[8]), int(sums[9]))
    return [bleu.score, *(100 * sums[10::2] / np.maximum(sums[11::2], 1))]


def has_contradiction(row: Row, text: str) -> bool:
    predicted, gold = load_scorer()["details"](text), load_scorer()["details"](row["rationale"])
    return any(predicted[slot] != gold[slot] for slot in predicted.keys() & gold.keys())


def measure_folds(split: str) -> Measurements:
    rows, cases = load_rows("train"), load_cases("train")
    texts = {name: [""] * len(cases) for name in ("grounded", "bm25_charge")}
    for fold in range(FOLD_COUNT):
        train, held_out = [case for i, case in enumerate(cases) if i % FOLD_COUNT != fold], cases[fold::FOLD_COUNT]
        texts["grounded"][fold::FOLD_COUNT] = write_rationales(RationaleWriter.fit(GroundedSettings(), train), held_out)
        texts["bm25_charge"][fold::FOLD_COUNT] = generate_baseline(train, held_out)
    subset = [i for i, case in enumerate(cases) if any(word in case.charge for word in CORRUPTION_KEYWORDS)]
    subset_scores = {
        name: score_outputs([rows[i] for i in subset], [outputs[i] for i in subset]) for name, outputs in texts.items()
    }
    overall = {name: score_outputs(rows, outputs) for name, outputs in texts.items()}
    return overall | {"corruption": subset_scores | {"n": len(subset)}}


def measure_ablation(split: str) -> Measurements:
    full_writer = train_writer()
    writers = {
        step: replace(full_writer, settings=GroundedSettings.model_validate({step: False}))
        for step in ABLATION_SETTINGS
    }
    writers["learn_tiers"] = RationaleWriter.fit(GroundedSettings(learn_tiers=False), load_cases("train"))
    writers["one precedent"] = replace(full_writer, settings=GroundedSettings(precedents=1))
    return {
        name: score_outputs(load_rows(split), write_rationales(writer, load_cases(split)))
        for name, writer in writers.items()
    }


def measure_charges(split: str) -> Measurements:
    predictor, cases = ChargePredictor.fit(load_cases("train")), load_cases(split)
    top_charges = select_top_charges(case.charge for case in load_cases("train"))
    is_frequent = np.array([case.charge in top_charges for case in cases])
    ranked = predictor.predict([case.fact for case in cases], top=3)
    is_correct = np.array(
        [[charge == case.charge for charge, _ in predictions] for case, predictions in zip(cases, ranked, strict=True)]
    )
    confidence = np.array([predictions[0].probability for predictions in ranked])
    error = np.abs(np.bincount((confidence * 10).astype(int), confidence - is_correct[:, 0])).sum() / len(cases)
    predictable = [case for case in cases if case.charge in predictor.charges]
    return {
        "first, 50 commonest": _summarize_rate(is_correct[is_frequent, 0]),
        "in three, 50 commonest": _summarize_rate(is_correct[is_frequent].any(axis=1)),
        "first, all": _summarize_rate(is_correct[:, 0]),
        "calibration error": round(100 * error, 1),
        **_measure_charge_fit(predictable, lambda text, charge: predictor.match_charge(text, charge) == charge),
    }


def measure_totals(split: str) -> Measurements:
    hits: dict[str, list[bool]] = defaultdict(list)
    for case in load_cases("train") + load_cases(split):
        quantities = [
            quantity for quantity in find_quantities(case.rationale) if not get_bound_type(case.rationale, quantity)
        ]
        for unit in {quantity.unit for quantity in quantities}:
            values = [quantity.value for quantity in quantities if quantity.unit is unit]
            total = FactAnalysis.from_fact(case.fact).totals.get(unit)
            hits[unit].append(
                any(total and isclose(total.value, value, rel_tol=0.01) for value in (*values, sum(values)))
            )
    return {unit: _summarize_rate(unit_hits) for unit, unit_hits in sorted(hits.items())}


def measure_checker(split: str, outputs: Sequence[Path] = ()) -> Measurements:
    cases = load_cases(split)
    texts = {"bm25_charge": generate_baseline(load_cases("train"), cases)}
    for path in outputs:
        by_id = {row["id"]: row["text"] for row in map(json.loads, path.read_text("utf-8").splitlines())}
        texts[path.stem] = [by_id[case.id] for case in cases]
    results = {
        "learnt": _measure_flag_rates(split, texts, train_writer().tiers),
        "statute": _measure_flag_rates(split, texts, load_statutory_tiers()),
    }
    results["statute"] |= _measure_charge_fit(cases, fits_charge)
    return results


def _measure_charge_fit(cases: Sequence[PreparedCase], is_match: Callable[[str, str], bool]) -> Measurements:
    shuffled = random.Random(0).sample(cases, len(cases))
    pairs = [(case, other) for case, other in zip(cases, shuffled, strict=True) if case.charge != other.charge]
    return {
        "reference fits its charge": _summarize_rate([is_match(case.rationale, case.charge) for case in cases]),
        "reference fits another case's": _summarize_rate(
            [is_match(case.rationale, other.charge) for case, other in pairs]
        ),
    }


def _measure_flag_rates(split: str, texts: dict[str, list[str]], tiers: TierTable) -> Measurements:
    def is_flagged(case: PreparedCase, text: str) -> bool:
        findings = check_rationale(FactAnalysis.from_fact(case.fact), case.charge, text, tiers)
        return any(finding.result.verdict is Verdict.CONTRADICTED for finding in findings)

    cases, rng = load_cases(split), random.Random(0)
    results = {
        "corrupted": _summarize_rate(
            [is_flagged(case, text) for case in cases if (text := corrupt(case.rationale, rng))]
        ),
        "untouched": _summarize_rate([is_flagged(case, case.rationale) for case in cases]),
    }
    for name, outputs in texts.items():
        pairs = zip(load_rows(split), cases, outputs, strict=True)
        results[name] = _summarize_rate(
            [is_flagged(case, text) for row, case, text in pairs if has_contradiction(row, text)]
        )
    return results


def _summarize_rate(hits: Any) -> Measurements:
    return {"percent": round(100 * float(np.mean(hits)), 1), "n": len(hits)}


def main() -> None:
    parts: dict[str, Callable[[str], Measurements]] = {
        "drafts": measure_drafts,
        "folds": measure_folds,
        "ablation": measure_ablation,
        "charges": measure_charges,
        "totals": measure_totals,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="+", choices=[*parts, "checker"])
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    parser.add_argument("--outputs", type=Path, nargs="*", default=[], help="more systems for the checker: id, text")
    options = parser.parse_args()
    parts["checker"] = lambda split: measure_checker(split, options.outputs)
    for name in options.parts:
        print(json.dumps({name: parts[name](options.split)}, ensure_ascii=False), flush=True)


if __name__ == "__main__":
    main()
