import zlib

from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from annotation.cases.models.corpora import Corpus
from annotation.translation import MessageField


class NoteReason(models.TextChoices):
    """Why a document was skipped or, for `WARNING_REASONS`, kept with a warning."""

    APPEAL = "appeal", _("Appeal")
    RETRIAL = "retrial", _("Retrial")
    RULING = "ruling", _("Ruling, not a judgment")
    CIVIL = "civil", _("Not a criminal case")
    ACQUITTAL = "acquittal", _("Acquittal")
    NOT_A_JUDGMENT = "not_a_judgment", _("Not a judgment")
    NO_CONVICTION = "no_conviction", _("No conviction found")
    NO_OPINION = "no_opinion", _("No opinion of the court found")
    NO_FACT = "no_fact", _("No fact found")
    NO_REASONING = "no_reasoning", _("Several defendants or charges, and no reasoning for any one")
    SEVERAL_CHARGES = "several_charges", _("Several charges in one pre-extracted case")
    DUPLICATE = "duplicate", _("Duplicate")
    KNOWN_ID = "known_id", _("Another version of an existing case with the same id")
    BETWEEN_SPLITS = "between_splits", _("Near-duplicate of cases in two different splits")
    UNREADABLE = "unreadable", _("Unreadable file or row")
    CROSS_SPLIT_DUPLICATE = "straddles", _("Duplicate or near-duplicate of a case in another split")
    RENAMED = "renamed", _("Id extended, because a different case has it")
    UNCUT_VIEW = "uncut_view", _("No rationale found in its court view, so it has none")


WARNING_REASONS = (NoteReason.CROSS_SPLIT_DUPLICATE, NoteReason.RENAMED, NoteReason.UNCUT_VIEW)


class Import(models.Model):
    """One addition of documents to a corpus. Its rows are hidden until `finished` is set."""

    corpus = models.ForeignKey(Corpus, models.CASCADE, related_name="imports")
    sources = models.CharField(max_length=255)
    token = models.CharField(max_length=64, blank=True)  # idempotency key, so that a retried job finds its import
    documents = models.PositiveIntegerField(default=0)
    documents_kept = models.PositiveIntegerField(default=0)
    cases_kept = models.PositiveIntegerField(default=0)
    reasons = models.JSONField(default=dict)  # note count by reason
    mapping_summary = MessageField(default=str, blank=True)  # the columns that were read and ignored
    finished = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.sources

    def get_absolute_url(self) -> str:
        return reverse("cases:import", args=[self.pk])

    @property
    def skips(self) -> list[tuple[NoteReason, int]]:
        return [(reason, count) for reason, count in self._sort_reasons() if reason not in WARNING_REASONS]

    @property
    def warnings(self) -> list[tuple[NoteReason, int]]:
        return [(reason, count) for reason, count in self._sort_reasons() if reason in WARNING_REASONS]

    @property
    def documents_skipped(self) -> int:
        return self.documents - self.documents_kept

    @property
    def missing_rationale_count(self) -> int:
        return self.cases.filter(replaced=False, rationale_length=0).count()

    def _sort_reasons(self) -> list[tuple[NoteReason, int]]:
        return sorted(((NoteReason(name), count) for name, count in self.reasons.items()), key=lambda item: -item[1])


class ImportNote(models.Model):
    """A document that was skipped, or kept with a warning."""

    batch = models.ForeignKey(Import, models.CASCADE, related_name="notes")
    reason = models.CharField(max_length=20, choices=NoteReason)
    key = models.CharField(max_length=255, blank=True)
    where = MessageField(default=str)  # the file and line
    detail = MessageField(default=str, blank=True)

    def __str__(self) -> str:
        return f"{self.where}: {self.key} {self.detail}" if self.key else f"{self.where}: {self.detail}"


class Judgment(models.Model):
    """The raw text that cases were extracted from."""

    batch = models.ForeignKey(Import, models.CASCADE, related_name="judgments")
    where = MessageField(default=str)
    packed = models.BinaryField()

    def __str__(self) -> str:
        return str(self.where)

    @property
    def text(self) -> str:
        return zlib.decompress(self.packed).decode("utf-16-le")
