from django.db import models

from annotation.runs.models.configurations import Configuration


class Score(models.Model):
    """A score that was computed outside CourtView, such as BERTScore."""

    metric = models.CharField(max_length=200)
    item = models.CharField(max_length=255, blank=True)  # a case's key; empty for a score of the whole system
    value = models.FloatField()
    updated = models.DateTimeField(auto_now=True)

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{self.metric}: {self.value:g}"


class ExternalScore(Score):
    """A score of the runs with a matching `Run.score_key`. New outputs under the same name do not inherit it."""

    configuration = models.ForeignKey(Configuration, models.CASCADE, related_name="external_scores", db_index=False)
    predicted_charges = models.BooleanField()
    fingerprint = models.CharField(max_length=64)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["configuration", "predicted_charges", "fingerprint", "metric", "item"],
                name="one_score_for_an_output_of_a_configuration",
            )
        ]
