"""The upload of external scores, which corpora and studies share."""

from typing import Any

from rest_framework import serializers

from annotation.cases.models import Corpus
from annotation.jobs import uploads
from annotation.jobs.models import Job
from annotation.studies.models import Study
from cvplatform.api.endpoints.jobs import UploadSerializer
from cvplatform.api.fields import ColumnMapField
from cvplatform.reports.tasks import start_score_import
from modelzoo.io.rating_columns import SCORES_LAYOUT


class ImportScoresSerializer(UploadSerializer):
    columns = serializers.CharField(
        required=False, max_length=5000, help_text="The metric columns of a wide table, separated by commas."
    )
    map = ColumnMapField(SCORES_LAYOUT)


def queue_score_import(body: dict[str, Any], owner: Corpus | Study) -> Job:
    files, subject = uploads.store_files([body["file"]]), str(owner._meta.model_name)
    return start_score_import(files, subject, owner.name, body.get("columns", ""), body.get("map"))
