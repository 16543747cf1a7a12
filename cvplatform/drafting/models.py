from django.db import models

from annotation.jobs.models import Job


class Comparison(models.Model):
    """Other systems' rationales for one anonymized fact and charge. Only the unfinished job stores the fact."""

    digest = models.CharField(max_length=64, unique=True)  # of the fact, the charge and the runs
    job = models.OneToOneField(Job, models.CASCADE, null=True, related_name="+")
    rationales = models.JSONField(default=dict)  # keyed by run id

    def __str__(self) -> str:
        return self.digest
