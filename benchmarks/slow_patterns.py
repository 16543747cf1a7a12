"""Search for inputs on which the parser, the name finder or masking takes superlinear time. There is no baseline.

Each trial repeats a random substring of a synthetic judgment in place, up to --size characters and up to a tenth of
that. In half of the trials, two characters of the substring are randomized in each repeat, which produces new people,
charges and locations. The slowest trials at the large size are listed with their growth in CPU time.
"""

import argparse
import json
import sys
import time
from random import Random
from typing import NamedTuple

from cvplatform.demo.judgments import generate_judgments
from modelzoo.text.judgments import parse
from modelzoo.text.people.lexicon import GIVEN_NAME_CHARACTERS
from modelzoo.text.prepare import prepare

REPORTED_TRIAL_COUNT = 12


class RepetitionTrial(NamedTuple):
    prefix: str
    substring: str
    suffix: str
    random_offset: int | None  # of the two randomized characters in `substring`

    def build_text(self, size: int) -> str:
        rng, repeats = Random(0), [self.substring] * (size // len(self.substring))
        if (offset := self.random_offset) is not None:
            repeats = [
                repeat[:offset] + "".join(rng.choices(GIVEN_NAME_CHARACTERS, k=2)) + repeat[offset + 2 :]
                for repeat in repeats
            ]
        return self.prefix + "".join(repeats) + self.suffix


def sample_trial(judgment: str, rng: Random) -> RepetitionTrial:
    start = rng.randrange(len(judgment) - 1)
    substring = judgment[start : start + 1 + round(60 ** rng.random())]
    random_offset = rng.choice([None, rng.randrange(len(substring) - 1)])
    return RepetitionTrial(judgment[:start], substring, judgment[start + len(substring) :], random_offset)


def measure_cpu_seconds(judgment: str) -> float:
    start = time.process_time()
    parsed = parse(judgment)
    for case in parsed.cases[:1]:  # each case is prepared separately, so one is representative
        prepare("", case.charge, case.fact, case.rationale, case.defendant, parsed.people)
    return time.process_time() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--trials", type=int, default=500)
    parser.add_argument("--size", type=int, default=200_000, help="the large size, in characters")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    rng = Random(options.seed)
    trials = [sample_trial(row["text"], rng) for row in generate_judgments(options.trials, options.seed)]
    measure_cpu_seconds(trials[0].build_text(options.size))  # loads the dictionary and the weights
    timings = [(measure_cpu_seconds(trial.build_text(options.size)), trial) for trial in trials]
    slowest = sorted(timings, key=lambda timing: -timing[0])[:REPORTED_TRIAL_COUNT]
    growths = [seconds / measure_cpu_seconds(trial.build_text(options.size // 10)) for seconds, trial in slowest]
    for (seconds, trial), growth in zip(slowest, growths, strict=True):
        print(
            f"{seconds:7.2f} s {growth:6.1f}x  {trial.substring!r}, randomized at {trial.random_offset}",
            file=sys.stderr,
        )
    print(
        json.dumps({"trials": len(trials), "worst_seconds": round(slowest[0][0], 2), "growth": round(max(growths), 1)})
    )


if __name__ == "__main__":
    main()
