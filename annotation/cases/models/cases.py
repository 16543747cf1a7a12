from collections.abc import Iterator
from sys import intern
from typing import Self

from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

import modelzoo.case
from annotation.cases.models.corpora import Corpus
from annotation.cases.models.imports import Import, Judgment


class Split(models.TextChoices):
    TRAIN = "train", _("train")
    DEV = "dev", _("dev")
    TEST = "test", _("test")


class CaseQuerySet(models.QuerySet["Case"]):
    def filter_usable(self) -> Self:
        """Return the cases that new runs, new studies and exports may use."""
        return self.filter(excluded=False)

    def filter_current(self) -> Self:
        """Return one case per key, without the versions that corrections have replaced."""
        return self.filter(replaced=False)

    def with_key(self, key: str) -> Self:
        """Filter by `key` in all corpora. The corpus condition lets the database use the (corpus, key) index."""
        return self.filter(corpus__in=Corpus.objects.all(), key=key)

    def with_rationale(self) -> Self:
        return self.exclude(rationale_words="")

    def iter_system_cases(self) -> Iterator[modelzoo.case.PreparedCase]:
        """Yield the cases as `modelzoo` objects, sorted by key so that neither import order nor database matters."""
        fields = ("key", "charge", "fact_words", "rationale_words", "fact", "rationale")
        for key, charge, fact_words, rationale_words, *anonymized in sorted(self.values_list(*fields).iterator()):
            yield modelzoo.case.PreparedCase(
                key, charge, _split_words(fact_words), _split_words(rationale_words), *anonymized
            )


def _split_words(words: str) -> list[str]:
    """Split and intern `words`. Interning saves most of a large corpus's memory."""
    return list(map(intern, words.split()))


class CaseManager(models.Manager["Case"]):
    def get_queryset(self) -> models.QuerySet[Case]:
        return super().get_queryset().exclude(batch__in=Import.objects.filter(finished=None))


class Case(models.Model):
    """Its text is immutable: a correction is a new row, so that runs and studies keep the version that they used."""

    # Short fields come first, since SQLite reads a row from its start.
    corpus = models.ForeignKey(Corpus, models.CASCADE, related_name="cases", db_index=False)
    batch = models.ForeignKey(Import, models.CASCADE, null=True, related_name="cases")
    judgment = models.ForeignKey(Judgment, models.CASCADE, null=True, related_name="cases")
    key = models.CharField(max_length=255)  # the `id` column of files and exports
    split = models.CharField(_("split"), max_length=5, choices=Split)
    charge = models.CharField(_("charge"), max_length=100)
    single = models.BooleanField(default=True)  # its judgment has one defendant and one charge
    excluded = models.BooleanField(default=False)
    replaced = models.BooleanField(default=False)  # by a correction; implies `excluded`
    fact_length = models.PositiveIntegerField(default=0)  # in words
    rationale_length = models.PositiveIntegerField(default=0)
    digest = models.BigIntegerField(default=0)  # finds duplicates
    sketch = models.BinaryField(default=b"")  # finds near-duplicates
    # Anonymized
    fact = models.TextField(_("fact"))
    rationale = models.TextField(_("rationale"), blank=True)
    # Masked, as space-separated words
    rationale_words = models.TextField(blank=True)
    fact_words = models.TextField()
    # Raw
    defendant = models.CharField(_("defendant"), max_length=100, blank=True)
    people = models.JSONField(default=dict)
    raw_fact = models.TextField()
    raw_rationale = models.TextField(blank=True)
    fact_spans = models.JSONField(default=list)  # offsets into the judgment's text
    rationale_spans = models.JSONField(default=list)
    public_id = models.CharField(max_length=255, blank=True, db_default="")  # the id that an opaque `key` replaced

    objects = CaseManager.from_queryset(CaseQuerySet)()
    including_hidden = CaseQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["corpus", "key"], condition=models.Q(replaced=False), name="case_key_is_unique_in_its_corpus"
            )
        ]
        indexes = [
            models.Index(fields=["digest"]),
            models.Index(fields=["corpus", "key"], name="case_versions"),
            # A covering index for the statistics and the filters.
            models.Index(
                fields=[
                    *("corpus", "split", "charge", "single", "excluded", "replaced"),
                    *("batch", "fact_length", "rationale_length"),
                ],
                name="case_overview",
            ),
            # A covering index for scans of a corpus's keys or sketches.
            models.Index(
                fields=["corpus", "id", "key", "split", "single", "excluded", "batch", "sketch"], name="case_roll"
            ),
        ]

    def __str__(self) -> str:
        return self.key

    def get_absolute_url(self) -> str:
        return reverse("cases:case", args=[self.pk])

    @property
    def masked_rationale(self) -> str:
        return "".join(self.rationale_words.split())
