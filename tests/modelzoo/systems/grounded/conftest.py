import pytest

from cvplatform.demo.judgments import generate_judgments
from modelzoo import systems
from modelzoo.text.judgments import parse
from modelzoo.text.prepare import prepare


@pytest.fixture(scope="session")
def synthetic_cases():
    parsed = [(row["id"], parse(row["text"])) for row in generate_judgments(400, 1)]
    return [
        prepare(case_id, case.charge, case.fact, case.rationale, case.defendant, judgment.people)
        for case_id, judgment in parsed
        for case in judgment.cases
    ]


@pytest.fixture(scope="session")
def held_out_cases(synthetic_cases):
    return synthetic_cases[:55]


@pytest.fixture(scope="session")
def grounded_system(synthetic_cases):
    system = systems.create("grounded")
    system.fit(synthetic_cases[55:], [])
    return system
