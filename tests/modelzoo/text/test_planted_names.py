"""Measure how many names of victims, witnesses and accomplices leak, with labels independent of the name finder.

Courts usually redact these names, which makes them easy to detect. In each real judgment, the redacted names with
such a role are therefore replaced with the full names of judges who signed other judgments. The finder's weights were
trained on synthetic text, and its thresholds were tuned on other names and judgments.
"""

import random
import re
from collections import Counter
from zlib import crc32

import pytest
import rjieba

from benchmarks.harness import read_rows
from modelzoo.text.judgments import parse
from modelzoo.text.prepare import prepare

REDACTED_NAME_REGEX = r"[\u4e00-\u9fff]某[某甲乙丙丁戊己庚辛\d]?"
# 韦某海 is skipped: replacing its 韦某 would produce a four-character name.
PARTLY_REDACTED_REGEX = (
    r"([\u4e00-\u9fff]某)(?=[^\W\d某甲乙丙丁戊己庚辛等的处家](?:、|（[另已在均男女]|的?(?:证言|陈述)))"
)
REGEX_BY_ROLE = {
    "victim": f"被害人({REDACTED_NAME_REGEX})",
    "witness": f"证人({REDACTED_NAME_REGEX})",
    "accomplice": f"({REDACTED_NAME_REGEX})（均?(?:另案处理|已判[刑决]|在逃)",
}
MAX_LEAK_RATES = {("witness", "pre-extracted case"): 0.017}  # by (role, input form); the default is 0.01
MAX_SAMPLE_LEAK_RATES = {"judgment": 0.004, "pre-extracted case": 0.008}  # over all roles
JUDGE_SIGNATURE_REGEX = r"(?:审判[长员]|陪审员)\s*([\u4e00-\u9fff]{2,3}?)\s*(?=审判员|人民陪审员|代理审判员|二[〇○0Ｏ])"


@pytest.fixture(scope="module")
def rows(test_data):
    return [row for path in sorted(test_data.glob("judgments/*.jsonl.xz")) for row in read_rows(path)]


@pytest.fixture(scope="module")
def held_out(rows):
    """One third of the judgments. The thresholds were tuned on the rest."""
    return [row["text"] for row in rows if crc32(row["id"].encode()) % 6 < 2]


def extract_judge_names(texts):
    """Return the judges' real names.

    The data set replaced most given names with 56 common characters. Those names are too easy, so they are excluded.
    """
    names = {name for text in texts for name in re.findall(JUDGE_SIGNATURE_REGEX, text) if "某" not in name}
    substitutes = {character for character, _ in Counter("".join(name[1:] for name in names)).most_common(56)}
    return sorted(name for name in names if not substitutes.issuperset(name[1:]))


def inject_names(text, names, rng):
    """Replace the redacted names in `text` with random `names`. Return the new text and each name's role."""
    roles = {name: role for role, pattern in REGEX_BY_ROLE.items() for name in re.findall(pattern, text)}
    partly_redacted = set(re.findall(PARTLY_REDACTED_REGEX, text))
    replacements = {
        name: rng.choice(names) for name in roles if f"被告人{name}" not in text and name not in partly_redacted
    }
    injected = re.sub(REDACTED_NAME_REGEX, lambda match: replacements.get(match[0], match[0]), text)
    return injected, {replacements[name]: roles[name] for name in replacements}


def measure_leaks(rows, texts):
    """Return the outcomes by (role, input form), True for a leak, and the share of names found with exact bounds."""
    names = extract_judge_names([row["text"] for row in rows])[::2]  # the other half was used to tune the thresholds
    rng = random.Random(0)
    leaks = {(role, form): [] for role in REGEX_BY_ROLE for form in ("judgment", "pre-extracted case")}
    exact_matches = []
    for text, roles in (inject_names(text, names, rng) for text in texts):
        if not roles:
            continue
        parsed = parse(text)
        for raw in parsed.cases[:1]:
            for form, people in ("judgment", parsed.people), ("pre-extracted case", None):
                case = prepare("", raw.charge, raw.fact, raw.rationale, raw.defendant, people)
                for name in (name for name in roles if name in raw.fact):
                    leaks[roles[name], form].append(name in case.fact + "".join(case.fact_words))
            exact_matches += [name in parsed.people for name in roles if name in raw.fact]
    exact_rate = sum(exact_matches) / len(exact_matches)
    print(f"\n{len(names)} names; found with exact boundaries: {exact_rate:.2%}")
    for key, outcomes in leaks.items():
        print(*key, f"{sum(outcomes)} of {len(outcomes)}, {sum(outcomes) / len(outcomes):.2%}")
    return leaks, exact_rate


def measure_false_positive_rate(texts):
    """On unmodified judgments, a false positive is a dictionary word that is not tagged as a person or a place."""
    has_false_positive = []
    for parsed in filter(lambda parsed: parsed.cases, map(parse, texts)):
        fact = parsed.cases[0].fact
        unquoted = (name for name in parsed.people if len(name) > 1 and name in fact and f"“{name}”" not in fact)
        words = [name for name in unquoted if rjieba.has_word(name) and rjieba.tag(name)[0][1][:2] not in ("nr", "ns")]
        has_false_positive.append(bool(words))
    error_count, fact_count = sum(has_false_positive), len(has_false_positive)
    print(f"\nfacts with a false positive: {error_count} of {fact_count}, {error_count / fact_count:.2%}")
    return error_count / fact_count


@pytest.mark.slow
def test_full_name_leak_rate_is_low(rows, held_out):
    leaks, exact_rate = measure_leaks(rows, held_out * 3)
    assert all(sum(outcomes) <= MAX_LEAK_RATES.get(key, 0.01) * len(outcomes) for key, outcomes in leaks.items())
    assert exact_rate >= 0.988


@pytest.mark.slow
def test_false_positive_rate_is_low(held_out):
    assert measure_false_positive_rate(held_out) <= 0.01


def test_full_name_leak_rate_is_low_in_a_sample(rows, held_out):
    leaks, exact_rate = measure_leaks(rows, held_out[::3])
    for form, max_rate in MAX_SAMPLE_LEAK_RATES.items():
        outcomes = [outcome for role in REGEX_BY_ROLE for outcome in leaks[role, form]]
        assert len(outcomes) > 700
        assert sum(outcomes) <= max_rate * len(outcomes)
    assert exact_rate >= 0.988


def test_false_positive_rate_is_low_in_a_sample(held_out):
    assert measure_false_positive_rate(held_out[::5]) <= 0.008
