"""What raters answer. Each row protects what it refers to, so no deletion elsewhere can take it along."""

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from annotation.studies.models.designs import Criterion
from annotation.studies.models.items import Candidate
from annotation.studies.models.raters import Assignment


class Rating(models.Model):
    """The current value of one answer."""

    assignment = models.ForeignKey(Assignment, models.PROTECT, related_name="ratings", db_index=False)
    candidate = models.ForeignKey(Candidate, models.PROTECT, related_name="ratings")
    criterion = models.ForeignKey(Criterion, models.PROTECT, related_name="ratings", db_index=False)
    value = models.FloatField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["assignment", "candidate", "criterion"], name="one_current_value")
        ]

    def __str__(self) -> str:
        return f"{self.value:g}"


class Submission(models.Model):
    """The history: every save of a case, as the rater sent it."""

    assignment = models.ForeignKey(Assignment, models.PROTECT, related_name="submissions", db_index=False)
    key = models.CharField(max_length=64)  # chosen by the browser, so that a save sent twice is stored once
    content = models.JSONField()
    created = models.DateTimeField(default=timezone.now)  # by the rater, however late it arrived; the last is current

    class Meta:
        constraints = [models.UniqueConstraint(fields=["assignment", "key"], name="a_submission_is_stored_once")]

    def __str__(self) -> str:
        return self.key


class ErrorCategory(models.TextChoices):
    CONTRADICTS = "contradicts", _("contradicts the fact")
    INVENTED = "invented", _("not in the fact")
    WRONG_CHARGE = "wrong_charge", _("wrong charge")
    GARBLED = "garbled", _("garbled")


class Mark(models.Model):
    """A wrong span: `candidate.text[start:end]`."""

    assignment = models.ForeignKey(Assignment, models.PROTECT, related_name="marks")
    candidate = models.ForeignKey(Candidate, models.PROTECT, related_name="marks")
    start = models.PositiveIntegerField()
    end = models.PositiveIntegerField()
    fault = models.CharField(max_length=12, choices=ErrorCategory)

    def __str__(self) -> str:
        return self.candidate.text[self.start : self.end]


class Note(models.Model):
    assignment = models.ForeignKey(Assignment, models.PROTECT, related_name="notes", db_index=False)
    candidate = models.ForeignKey(Candidate, models.PROTECT, related_name="notes")
    missing = models.TextField(blank=True)  # what the candidate should have said
    comment = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["assignment", "candidate"], name="one_current_note")]

    def __str__(self) -> str:
        return self.comment or self.missing
