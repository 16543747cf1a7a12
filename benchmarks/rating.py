"""Save-and-next against Pearmut's shared pool, over HTTP on this machine.

Both servers get the same invented cases (a fact of 340 characters and six different candidates), the same 20 raters,
and a pool in which each case needs one of them. One operation saves 18 answers and receives the next case: one
request to `courtview serve`, with its default settings, SQLite and every middleware, and two requests to Pearmut.
CourtView commits each save to disk before it answers, and the stored ratings are counted afterwards.

The median is over one rater working alone, and the throughput over all concurrently, with no pauses. Pearmut rewrites
every rater's progress on each save, so it is faster in a study with fewer raters: see --raters. The two alternate
over several rounds, so that transient load on the machine affects both.
"""

import argparse
import json
import os
import random
import statistics
import sys
import tempfile
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from http.cookies import SimpleCookie

import django

from benchmarks import pearmut_peer
from benchmarks.harness import measure_seconds, print_result
from benchmarks.serving import HttpClient, run_server

BenchmarkCases = Sequence[tuple[str, dict[str, str]]]
Step = Callable[[], None]
SYSTEMS = [f"system{n}" for n in range(6)]
VALUES = [5, 4, 1]
ROUNDS = 5
WARMUP_STEPS = 2  # operations by each rater, so that every server process has loaded its code


def generate_cases(count: int) -> BenchmarkCases:
    rng = random.Random(1)

    def generate_text(length: int) -> str:
        return "".join(rng.choices("以非法占有为目的秘密窃取他财物数额较大故意伤害身体致轻伤", k=length))

    return [(generate_text(340), {system: generate_text(50) for system in SYSTEMS}) for _ in range(count)]


def make_study(cases: BenchmarkCases, names: Sequence[str]) -> list[str]:
    """Create an open study, and return its raters' links."""
    from django.utils import timezone

    from annotation.cases.models import Case, Corpus
    from annotation.runs.models import Output
    from annotation.studies import designing, raters
    from cvplatform.home import migrate_database

    migrate_database()
    corpus = Corpus.objects.create(name="benchmark", synthetic=True)
    rows = [
        Case(corpus=corpus, key=str(n), split="test", charge="盗窃罪", fact=case[0]) for n, case in enumerate(cases)
    ]
    Case.objects.bulk_create(rows)
    configurations = [corpus.configurations.create(name=name, system=name, train_corpus=corpus) for name in SYSTEMS]
    runs = [configuration.runs.create(corpus=corpus, finished=timezone.now()) for configuration in configurations]
    Output.objects.bulk_create(
        Output(run=run, case=row, masked=texts[run.name])
        for row, (_fact, texts) in zip(rows, cases, strict=True)
        for run in runs
    )
    study = designing.create_study("benchmark", runs, size=len(cases), quota=1, simulated=True)
    print(f"Opening the study took {measure_seconds(lambda: designing.open_study(study)):.1f} s", file=sys.stderr)
    invited = [raters.invite(study, name) for name in names]
    for rater in invited:
        raters.record_consent(rater, "unstated")
    return [rater.get_absolute_url() for rater in invited]


def make_courtview_rater(port: int, link: str) -> Step:
    client = HttpClient(port)
    client.fetch(link)
    token = SimpleCookie(client.response.headers["Set-Cookie"])["csrftoken"].value
    client.headers |= {"Cookie": f"csrftoken={token}", "X-CSRFToken": token}
    case = json.loads(client.fetch(link + "case/", {}))["case"]

    def submit_case() -> None:
        answers = [{"values": VALUES} for _ in case["candidates"]]
        payload = {"number": case["number"], "key": uuid.uuid4().hex, "answers": answers}
        case.update(json.loads(client.fetch(link + "save/", payload))["case"])

    return submit_case


def make_pearmut_rater(port: int, name: str) -> Step:
    client, identity = HttpClient(port), {"campaign_id": pearmut_peer.CAMPAIGN, "user_id": name}
    item = json.loads(client.fetch("/get-next-item", identity))

    def submit_case() -> None:
        answers = dict.fromkeys(item["payload"][0]["tgt"], VALUES)
        client.fetch("/log-response", pearmut_peer.build_response(name, item["info"]["item_i"], answers))
        item.update(json.loads(client.fetch("/get-next-item", identity)))

    return submit_case


def measure_throughput(steps: Sequence[Step], step_count: int) -> float:
    """Return the operations per second when every rater concurrently performs `step_count` of them."""
    with ThreadPoolExecutor(len(steps)) as pool:
        elapsed = measure_seconds(lambda: list(pool.map(lambda step: [step() for _ in range(step_count)], steps)))
    return len(steps) * step_count / elapsed


def compare_servers(servers: dict[str, list[Step]], step_count: int) -> dict[str, dict[str, float]]:
    times: dict[str, list[float]] = {name: [] for name in servers}
    rates: dict[str, list[float]] = {name: [] for name in servers}
    for steps in servers.values():
        measure_throughput(steps, WARMUP_STEPS)
    for _ in range(ROUNDS):
        for name, steps in servers.items():
            times[name] += [measure_seconds(steps[0]) for _ in range(4 * step_count)]
            rates[name].append(measure_throughput(steps, step_count))
    return {
        name: {
            "median_ms": round(1000 * statistics.median(times[name]), 2),
            "per_second": round(statistics.harmonic_mean(rates[name]), 1),
        }
        for name in servers
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cases", type=int, default=10_000)
    parser.add_argument("--raters", type=int, default=20)
    parser.add_argument("--each", type=int, default=10, help="operations by each rater in a round")
    options = parser.parse_args()
    save_count = options.raters * WARMUP_STEPS + ROUNDS * options.each * (4 + options.raters)
    if options.cases < save_count + options.raters:
        parser.error(f"this needs {save_count + options.raters} cases or more")
    cases, names = generate_cases(options.cases), [f"rater{n}" for n in range(options.raters)]
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(COURTVIEW_HOME=home, DATABASE_URL="", CELERY_BROKER_URL="", COURTVIEW_URL="")
        os.environ["DJANGO_SETTINGS_MODULE"] = "cvplatform.settings"
        django.setup()
        from annotation.studies.models import Rating

        links = make_study(cases, names)
        with (
            run_server([sys.executable, "-m", "cvplatform", "serve"], os.environ) as courtview_port,
            pearmut_peer.serve_pearmut(cases, names) as pearmut_port,
        ):
            servers = {
                "courtview": [make_courtview_rater(courtview_port, link) for link in links],
                "pearmut": [make_pearmut_rater(pearmut_port, name) for name in names],
            }
            results = compare_servers(servers, options.each)
        if (rating_count := Rating.objects.count()) != save_count * len(SYSTEMS) * len(VALUES):
            sys.exit(f"{save_count} saves left {rating_count} ratings")
    latency_ratio = results["pearmut"]["median_ms"] / results["courtview"]["median_ms"]
    throughput_ratio = results["courtview"]["per_second"] / results["pearmut"]["per_second"]
    ratios = {"median_ratio": round(latency_ratio, 2), "throughput_ratio": round(throughput_ratio, 2)}
    print_result(min(latency_ratio, throughput_ratio), **ratios, **results, cases=options.cases, raters=options.raters)


if __name__ == "__main__":
    main()
