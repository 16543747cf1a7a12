"""A large study's report takes too long for a request, so a worker computes all of it and pages only read it."""

from datetime import datetime

from annotation.studies.models import Rating, Study
from cvplatform.reports.base import get_schema_digest
from cvplatform.reports.contents import build_document
from cvplatform.reports.study import StudyReport

LARGE_STUDY_RATINGS = 30_000
LARGE_STUDY_MEANS = 5000  # texts × criteria, which the cost of scoring and correlating grows with
MANIFEST = "manifest"  # the cache entry that describes a complete report


def is_large_study(study: Study) -> bool:
    ratings = Rating.objects.filter(assignment__study=study)
    means = ratings.values("candidate", "criterion").distinct()
    return ratings[LARGE_STUDY_RATINGS - 1 :].exists() or means[LARGE_STUDY_MEANS - 1 :].exists()


def needs_worker(report: StudyReport) -> bool:
    """Return whether the study is large and its current data have no cached report.

    A large study's results are only stored all at once, so one cached result implies the rest.
    """
    return not report.cache.has_version(report.cache_version) and is_large_study(report.study)


def compute_all_results(report: StudyReport, as_of: datetime) -> None:
    """Add to `report.cache` every result that a page or a download can use, and a manifest."""
    report.get_records()
    build_document(report)
    for criterion in report.criteria:
        report.get_ratings(criterion.name)
        for metric in report.get_metric_names(criterion.name):
            report.get_output_scores(criterion.name, metric)
    manifest = {
        "as_of": as_of.isoformat(),
        "schema": get_schema_digest(),
        "systems": report.get_system_names(),
        "fingerprint": report.fingerprint,
        "automatic_fingerprint": report.automatic and report.automatic.fingerprint,
    }
    report.cache.get_or_compute(report.cache_version, MANIFEST, lambda: manifest)


def use_last_complete_results(report: StudyReport) -> bool:
    """Switch `report` to the results that a worker last stored, and return whether that was possible.

    Results refer to systems and metrics by name, so those from before a rename or an upgrade are unusable.
    """
    manifest = report.cache.find_latest(MANIFEST)
    if not manifest or (manifest["schema"], manifest["systems"]) != (get_schema_digest(), report.get_system_names()):
        return False
    report.fingerprint, report.as_of = manifest["fingerprint"], datetime.fromisoformat(manifest["as_of"])
    if report.automatic:
        report.automatic.fingerprint = manifest["automatic_fingerprint"]
    return True
