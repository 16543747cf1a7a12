from dataclasses import replace

import numpy as np

from modelzoo.systems.predictor import ChargePredictor


def test_charges_are_ranked_with_probabilities(grounded_system, held_out_cases):
    ranked = grounded_system.predictor.predict([case.fact for case in held_out_cases])
    assert (
        np.mean(
            [predictions[0].charge == case.charge for predictions, case in zip(ranked, held_out_cases, strict=True)]
        )
        > 0.85
    )
    for predictions in ranked:
        probabilities = [probability for _, probability in predictions]
        assert probabilities == sorted(probabilities, reverse=True)
        assert 0 < sum(probabilities) <= 1


def test_probabilities_match_the_prior_when_labels_are_random(synthetic_cases):
    """Two charges are assigned at random in a 3:1 ratio, independently of the fact."""
    rng = np.random.default_rng(0)
    cases = [replace(case, charge=str(rng.choice(["甲罪", "乙罪"], p=[0.75, 0.25]))) for case in synthetic_cases]
    ranked = ChargePredictor.fit(cases[55:]).predict([case.fact for case in cases[:55]])
    probabilities = [dict(predictions)["甲罪"] for predictions in ranked]
    assert 0.65 < np.median(probabilities) < 0.85
    assert max(probabilities) < 0.95


def test_cases_without_a_charge_are_ignored_in_training(synthetic_cases):
    cases, facts = synthetic_cases[:30], [case.fact for case in synthetic_cases[30:35]]
    unlabeled = [replace(case, charge="") for case in cases]
    assert ChargePredictor.fit([*cases, *unlabeled]).predict(facts) == ChargePredictor.fit(cases).predict(facts)


def test_replace_charges_ignores_the_true_charge(grounded_system, held_out_cases):
    unlabeled = [replace(case, charge="") for case in held_out_cases]
    assert grounded_system.predictor.replace_charges(unlabeled) == grounded_system.predictor.replace_charges(
        held_out_cases
    )
