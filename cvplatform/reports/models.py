from django.db import models

from annotation.cases.models import Case, Corpus
from annotation.runs.models import Run
from annotation.studies.models import Study


class Attention(models.Model):
    """The attention weights of a run's model for one output. Computing them needs torch, so a worker does it."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="+")
    case = models.ForeignKey(Case, models.CASCADE, related_name="+")
    source = models.JSONField()  # words of the fact
    target = models.JSONField()  # words of the output
    weights = models.JSONField()  # [target][source]

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "case"], name="one_attention_map_for_an_output")]

    def __str__(self) -> str:
        return f"Attention of {self.run} on {self.case}"


class CacheEntry(models.Model):
    """One cached result of the report on a corpus or a study. See `cache.py`."""

    corpus = models.ForeignKey(Corpus, models.CASCADE, null=True, related_name="+", db_index=False)
    study = models.ForeignKey(Study, models.CASCADE, null=True, related_name="+", db_index=False)
    namespace = models.CharField(max_length=20)
    fingerprint = models.CharField(max_length=32)
    name = models.TextField()  # the method and its arguments
    data = models.BinaryField()  # see serialization.py

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["corpus", "fingerprint", "name"], name="unique_corpus_cache_entry"),
            models.UniqueConstraint(fields=["study", "fingerprint", "name"], name="unique_study_cache_entry"),
        ]

    def __str__(self) -> str:
        return f"{self.namespace}: {self.name}"
