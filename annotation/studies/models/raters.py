import secrets

from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse
from django.utils import timezone

from annotation.studies.models.designs import Study
from annotation.studies.models.items import Item


def generate_token() -> str:
    """Return an alphanumeric token, since chat apps strip trailing punctuation from links."""
    return secrets.token_hex(16)


class Rater(models.Model):
    """One person in one study. Their link is their only credential."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="raters")
    name = models.CharField(max_length=100)  # shown only to staff
    pseudonym = models.CharField(max_length=100)  # for reports and exports
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")  # staff who rate a study themselves
    token = models.CharField(max_length=32, unique=True, default=generate_token)
    expires = models.DateTimeField(null=True)  # the link's expiry; null if it is revoked
    consented = models.DateTimeField(null=True)
    background = models.CharField(max_length=30, blank=True)
    withdrawn = models.DateTimeField(null=True)
    excluded = models.BooleanField(default=False)  # by staff, or by withdrawing
    exclusion_reason = models.CharField(max_length=200, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["study", "name"], name="rater_is_unique_in_their_study"),
            models.UniqueConstraint(fields=["study", "pseudonym"], name="pseudonym_is_unique_in_its_study"),
        ]

    def __str__(self) -> str:
        return self.pseudonym

    def get_absolute_url(self) -> str:
        """Return the rater's link."""
        return reverse("rate:page", args=[self.token])

    @property
    def has_valid_link(self) -> bool:
        return self.expires is not None and timezone.now() < self.expires


class AssignmentPurpose(models.TextChoices):
    MAIN = "main"
    PRACTICE = "practice"
    REPEAT = "repeat"  # a case that this rater rated earlier


class AssignmentStatus(models.TextChoices):
    HELD = "held"
    EXPIRED = "expired"
    DONE = "done"
    SKIPPED = "skipped"


class Assignment(models.Model):
    """One case assigned to one rater."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="assignments")
    rater = models.ForeignKey(Rater, models.CASCADE, related_name="assignments", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="assignments", db_index=False)
    number = models.PositiveIntegerField(null=True)  # a sequence per rater; the only id sent to the browser
    purpose = models.CharField(max_length=8, choices=AssignmentPurpose, default=AssignmentPurpose.MAIN)
    status = models.CharField(max_length=7, choices=AssignmentStatus, default=AssignmentStatus.DONE)
    # Whether it occupies one of its item's quota slots. Only such assignments are included in the results.
    in_quota = models.BooleanField(default=True)
    order = models.JSONField(default=list)  # candidate ids in display order
    started = models.DateTimeField(default=timezone.now)
    held_until = models.DateTimeField(null=True)  # null unless it is held
    saved = models.DateTimeField(null=True)  # the time of the latest save
    seconds = models.FloatField(default=0)  # active time
    skip_reason = models.CharField(max_length=500, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["item", "rater", "purpose"], name="nobody_holds_an_item_twice"),
            models.UniqueConstraint(fields=["rater", "number"], name="assignments_are_numbered_for_each_rater"),
        ]
        indexes = [
            models.Index(fields=["study", "held_until"], condition=models.Q(held_until__isnull=False), name="holds"),
            models.Index(fields=["study", "item"], name="export_order"),  # avoids sorting the whole study on export
        ]

    def __str__(self) -> str:
        return f"{self.rater} on {self.item}"

    @property
    def texts(self) -> list[str]:
        """The candidates' texts in display order."""
        return [self.item.texts[candidate] for candidate in self.order]
