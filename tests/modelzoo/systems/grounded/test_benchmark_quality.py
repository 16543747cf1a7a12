"""Quality floors on dev and in cross-validation."""

import pytest

from benchmarks import grounded

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("test_data")]


def test_draft_scores_on_dev():
    scores = grounded.score_outputs(
        grounded.load_rows("dev"), grounded.write_rationales(grounded.train_writer(), grounded.load_cases("dev"))
    )
    assert scores["BLEU-4"] >= 48
    assert scores["R-L"] >= 66
    assert scores["detail-F1"] >= 82
    assert scores["clash-%"] <= 10


def test_draft_scores_in_cross_validation():
    results = grounded.measure_folds("train")
    assert results["grounded"]["BLEU-4"] >= 48
    assert results["grounded"]["R-L"] >= 67
    assert results["grounded"]["detail-F1"] >= 80
    assert results["grounded"]["clash-%"] <= 10
    scores, baseline = results["corruption"]["grounded"], results["corruption"]["bm25_charge"]
    assert scores["BLEU-4"] >= baseline["BLEU-4"] + 10
    assert scores["detail-F1"] >= baseline["detail-F1"] + 14


def test_charge_accuracy_and_calibration():
    results = grounded.measure_charges("dev")
    assert results["first, 50 commonest"]["percent"] >= 88
    assert results["calibration error"] <= 6


def test_checker_flag_rates():
    for results in grounded.measure_checker("dev").values():
        assert results["corrupted"]["percent"] >= 90
        assert results["untouched"]["percent"] <= 5
        assert results["bm25_charge"]["percent"] >= 75
