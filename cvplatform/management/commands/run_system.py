"""Train a system, decode the test split and score it, in this process or on a worker."""

from argparse import ArgumentParser, RawDescriptionHelpFormatter
from typing import Any

import annotation.runs.tasks  # noqa: F401 (registers the handler without importing every app's)
from annotation.cases.models import Corpus
from annotation.jobs.executor import execute_job
from annotation.jobs.models import Job, JobState
from annotation.runs.lifecycle import start_decoding, start_run
from annotation.runs.models import Run
from cvplatform.command import CourtViewCommand
from modelzoo.errors import InputError
from modelzoo.systems.registry import PRESETS, SYSTEMS, get_spec


class Command(CourtViewCommand):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("system", metavar="SYSTEM", help=", ".join(SYSTEMS))
        parser.add_argument("--corpus", required=True)
        parser.add_argument("--preset", choices=PRESETS, default="", help="(default: the system's first, small)")
        parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="change a setting")
        parser.add_argument("--name", default="", help="the run's display name")
        parser.add_argument("--all-cases", action="store_true", help="include multiple defendants or charges")
        parser.add_argument("--predicted-charges", action="store_true", help="decode under predicted charges")
        parser.add_argument("--model-of", type=int, metavar="RUN", help="decode with that run's model; no training")
        parser.add_argument("--queue", action="store_true", help="queue the run for a worker")
        parser.formatter_class, parser.epilog = RawDescriptionHelpFormatter, describe_settings()

    def handle(self, *, system: str, preset: str, queue: bool, all_cases: bool, **options: Any) -> None:
        corpus, changes = Corpus.get_by_name(options["corpus"]), parse_changes(options["set"])
        run_options = {
            "name": options["name"].strip(),
            "predicted_charges": options["predicted_charges"],
            "queued": queue,
        }
        if options["model_of"] is None:
            run = start_run(corpus, system, preset, changes, single_only=not all_cases, **run_options)
        elif changes or all_cases or preset not in ("", get_spec(system).default_preset):
            raise InputError("--model-of keeps that run's settings, so --set, --preset and --all-cases do not apply.")
        else:
            run = start_decoding(get_trained_run(options["model_of"], system), corpus, **run_options)
        if queue:
            self.stdout.write(f"Run {run.pk} ({run.name}) is queued.")
            return
        assert run.job_id
        execute_job(run.job_id, self.monitor)
        self.monitor.close()
        self.print_result(Job.objects.filter(pk=run.job_id).first())

    def print_result(self, job: Job | None) -> None:
        if not (job and job.state == JobState.DONE):
            raise InputError((job and job.error) or "The run was cancelled.")
        self.stdout.write(f"Run {job.run.pk} ({job.run.name}) wrote {job.run.outputs.count():,} outputs.")
        for score in job.run.scores:
            self.stdout.write(f"{score['title']:22}{score['tokens']:11}{score['value']:6.2f}  {score['signature']}")


def parse_changes(pairs: list[str]) -> dict[str, str]:
    if invalid := [pair for pair in pairs if "=" not in pair]:
        raise InputError(f"--set takes KEY=VALUE, not {invalid[0]!r}.")
    return {key.strip(): value.strip() for key, value in (pair.split("=", 1) for pair in pairs)}


def get_trained_run(pk: int, system: str) -> Run:
    if not (run := Run.objects.filter(pk=pk, configuration__system=system).first()):
        raise InputError(f"There is no run {pk} of {system}.")
    return run


def describe_settings() -> str:
    """Return the help text of each settings class: the systems that use it, and its defaults (the small preset)."""
    lines = []
    for settings in dict.fromkeys(spec.settings for spec in SYSTEMS.values()):
        specs = [spec for spec in SYSTEMS.values() if spec.settings is settings]
        lines += ["", f"settings of {', '.join(spec.name for spec in specs)}:"]
        for name, value in settings():
            lines.append(f"  {f'{name}={value}':28}{settings.model_fields[name].description}".replace("%", "%%"))
    return "\n".join(lines[1:])
