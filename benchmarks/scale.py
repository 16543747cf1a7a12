"""Times every page, endpoint and command on a baseline site and on one ten times as large.

The large site has 170,000 cases recombined from the benchmark's training split, 12 runs with an output for each of its
9,445 test cases, and a study of them with about a million simulated ratings from 94 raters. Both sites use SQLite.

Commands are timed as processes, including startup. Requests go through Django's test client and are rolled back.
Nothing is cached except the study's report, which a job computes. Routes come from the URL configuration. A route that
returns an error fails the benchmark, as does a command that is not listed here. Drafting uses a model trained on 364
cases on both sites, and no neural system is trained: the other benchmarks time those.

The table lists the slowest first. `growth` is CPU time on the large site divided by that on the baseline: near 1 for
constant work, and near 10 for work that is linear in the site's size. The last line has the worst figures.
"""

import argparse
import json
import re
import shlex
import shutil
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import get_data_directory
from benchmarks.serving import BenchmarkHome

Costs = dict[str, dict[str, float]]

MIN_CPU_SECONDS = 0.05  # below this, the growth ratio is mostly noise
REPORT_JOB = "shell --no-imports -c 'from annotation.jobs.executor import execute_job; execute_job(1)'"
UNTIMED_COMMANDS = {"makemessages"}  # for developers; independent of the site's data
COMMANDS_BEFORE_PAGES = ["import_cases @/cases.jsonl --corpus small", "run_system grounded --corpus small", REPORT_JOB]
COMMANDS_AFTER_PAGES = [
    *("--help", "serve --help", "demo --help", "worker --help", "sign_in_link benchmark"),
    *("report --study rated", "report --corpus large"),
    *("export_cases --corpus large", "export_outputs --corpus large --system bm25"),
    *(f"export_ratings --study rated --format {format}" for format in ("csv", "jsonl", "xlsx")),
    "export_ratings --study rated --no-texts > @/ratings.csv",
    "backup @/backup.zip",
    "restore @/backup.zip",
    "import_ratings @/ratings.csv --study again",
    "import_metrics @/scores.jsonl --corpus large",
    "import_outputs @/outputs.jsonl --corpus large --system outside",
    "import_cases @/cases.jsonl --corpus large",
    "run_system rand_charge --corpus large",
]


def check_commands() -> None:
    listed = {line.split()[0] for line in COMMANDS_BEFORE_PAGES + COMMANDS_AFTER_PAGES}
    files = (Path(__file__).parents[1] / "cvplatform" / "management" / "commands").glob("[a-z]*.py")
    if unknown := {file.stem for file in files} - listed - UNTIMED_COMMANDS:
        sys.exit(f"Add the command {min(unknown)} to COMMANDS_AFTER_PAGES in benchmarks/scale.py.")


def call_in_shell(home: BenchmarkHome, module: str, function: str, argument: object) -> str:
    code = f"from benchmarks.{module} import {function}; {function}({argument!r})"
    return home.run("shell", "--no-imports", "-c", code)


def get_or_build_site(directory: Path, case_count: int) -> Path:
    site = directory / str(case_count)
    if not (site / "cases.jsonl").exists():  # this file is written last
        shutil.rmtree(site, ignore_errors=True)
        call_in_shell(BenchmarkHome(site), "scale_site", "build_site", case_count)
    return site


def measure_commands(directory: Path, lines: list[str]) -> Costs:
    """Run and measure each command line. `@` is replaced by `directory`."""
    costs = {}
    for line in lines:
        command, _, output = line.replace("@", shlex.quote(str(directory))).partition(" > ")
        home = BenchmarkHome(directory / "restored" if line.startswith("restore") else directory)
        title = "the report job" if line == REPORT_JOB else line.replace("@/", "")
        costs[title] = home.measure(*shlex.split(command), output=output.strip("'") or directory / "output")
        print(f"{costs[title]['seconds']:6.1f} s  {title}", file=sys.stderr)
    return costs


def measure_site(site: Path, pattern: str) -> Costs:
    """Measure a copy of `site`, so that the original can be reused."""
    with tempfile.TemporaryDirectory(dir=site.parent) as copy:
        directory = shutil.copytree(site, Path(copy) / "site")
        costs = measure_commands(directory, COMMANDS_BEFORE_PAGES)
        costs |= json.loads(call_in_shell(BenchmarkHome(directory), "scale_pages", "main", pattern))
        return costs | measure_commands(directory, [line for line in COMMANDS_AFTER_PAGES if re.search(pattern, line)])


def print_costs(baseline: Costs, large: Costs) -> None:
    growth = {title: cost["cpu"] / baseline[title]["cpu"] for title, cost in large.items()}
    slowest = sorted(large, key=lambda title: -large[title]["cpu"])
    print(f"{'base s':>8}{'large s':>9}{'cpu s':>9}{'growth':>8}{'queries or MB':>16}")
    for title in slowest:
        unit = "queries" if "queries" in large[title] else "megabytes"
        amounts = f"{baseline[title][unit]} to {large[title][unit]}" + " MB" * (unit == "megabytes")
        times = f"{baseline[title]['seconds']:8.3f}{large[title]['seconds']:9.3f}{large[title]['cpu']:9.3f}"
        print(f"{times}{growth[title]:8.1f}{amounts:>16}  {title}")
    worst = max((title for title in large if large[title]["cpu"] > MIN_CPU_SECONDS), key=growth.__getitem__)
    requests = [title for title in slowest if "queries" in large[title]]
    figures = {
        "timed": len(large),
        "worst_growth": {worst: round(growth[worst], 1)},
        "slowest": {title: round(large[title]["seconds"], 2) for title in slowest[:3] + requests[:3]},
        "requests_over_a_second": sum(large[title]["seconds"] > 1 for title in requests),
        "peak_megabytes": max(cost.get("megabytes", 0) for cost in large.values()),
    }
    print(json.dumps(figures, ensure_ascii=False))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--cases", type=int, default=170_000, help="cases in the large site; the baseline has 1/10")
    parser.add_argument("--keep", type=Path, metavar="DIRECTORY", help="build the sites here, or reuse existing ones")
    parser.add_argument("--only", default="", metavar="PATTERN", help="only the requests and commands that match")
    options = parser.parse_args()
    get_data_directory()
    check_commands()
    with tempfile.TemporaryDirectory() as temporary:
        sites = (
            get_or_build_site(options.keep or Path(temporary), case_count)
            for case_count in (options.cases // 10, options.cases)
        )
        baseline, large = (measure_site(site, options.only) for site in sites)
    print_costs(baseline, large)
    if failed := [title for title, cost in large.items() if cost.get("failed")]:
        sys.exit(f"Failed requests: {', '.join(failed)}. Add their parameters to benchmarks/scale_pages.py.")


if __name__ == "__main__":
    main()
