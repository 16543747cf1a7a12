"""What raters read. These rows are snapshots, so changes to a corpus or a run do not affect an open study."""

from functools import cached_property

from django.db import models

from annotation.cases.models import Case
from annotation.studies.models.designs import Study
from annotation.studies.models.systems import StudySystem


class Item(models.Model):
    """A study's snapshot of a case. Items are assigned in id order."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="items")
    key = models.CharField(max_length=255)  # the case's key; `item` in files and exports
    case = models.ForeignKey(Case, models.PROTECT, null=True, related_name="items")
    practice = models.BooleanField(default=False)
    set_aside = models.BooleanField(default=False)  # defective: excluded from assignment and from the results
    open_slot_count = models.PositiveSmallIntegerField(default=0)  # the quota minus the assignments that are `in_quota`
    reservation_count = models.PositiveIntegerField(default=0)  # slots ever reserved; selects the next candidate order
    charge = models.CharField(max_length=100, blank=True)
    fact = models.TextField(blank=True)  # anonymized
    reference = models.TextField(blank=True)  # masked

    class Meta:
        constraints = [models.UniqueConstraint(fields=["study", "key", "practice"], name="item_is_unique_in_its_study")]
        indexes = [models.Index(fields=["study", "id"], condition=models.Q(open_slot_count__gt=0), name="vacant_items")]

    def __str__(self) -> str:
        return self.key

    @cached_property
    def texts(self) -> dict[int, str]:
        """The candidates' texts by id, in their stored order."""
        return dict(sorted(Candidate.objects.filter(item=self.pk).values_list("pk", "text")))


class Candidate(models.Model):
    """One text to rate, linked to every system that produced it. Hidden checks and practice texts have no systems."""

    item = models.ForeignKey(Item, models.CASCADE, related_name="candidates")
    systems = models.ManyToManyField(StudySystem, related_name="candidates")
    text = models.TextField(blank=True)  # as raters see it
    is_hidden_check = models.BooleanField(default=False)  # a hidden check, with one corrupted detail

    def __str__(self) -> str:
        return self.text
