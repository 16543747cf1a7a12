from typing import Any

from django.db import models
from django.db.models import Case, F, Value, When
from django.db.models.functions import Cast, Concat
from django.dispatch import receiver

from annotation.runs.models import NAME_TAKEN, PREDICTED_SUFFIX, Configuration, Run, Score, pre_rename
from annotation.studies.models.designs import Study
from modelzoo.errors import InputError


class StudySystemManager(models.Manager["StudySystem"]):
    def get_queryset(self) -> models.QuerySet[StudySystem]:
        """Annotate each system's display `name`. That of a run is derived, so it follows a rename."""
        run_name = Concat(
            "run__configuration__name",
            Case(When(run__predicted_charges=True, then=Value(PREDICTED_SUFFIX))),
            Case(When(shows_run_id=True, then=Concat(Value(" #"), Cast("run", models.CharField())))),
        )
        name = Case(When(run=None, then=F("label")), default=run_name, output_field=models.CharField())
        return super().get_queryset().annotate(name=name)  # type: ignore[no-redef]


class StudySystem(models.Model):
    """One of the systems that a study compares: a run, the courts' own rationales, or only a label if imported."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="systems")
    run = models.ForeignKey(Run, models.PROTECT, null=True, related_name="study_systems")
    shows_run_id = models.BooleanField(default=False)  # another system of the study has the same display name
    label = models.CharField(max_length=300, blank=True)  # the name of a system that has no run
    reference = models.BooleanField(default=False)
    name: str

    objects = StudySystemManager()

    class Meta:
        ordering = ["pk"]
        base_manager_name = "objects"
        constraints = [
            models.UniqueConstraint(
                fields=["study", "label"], condition=models.Q(run=None), name="label_is_unique_in_its_study"
            )
        ]

    def __str__(self) -> str:
        return self.name


@receiver(pre_rename)
def reject_duplicate_system_name(configuration: Configuration, name: str, **kwargs: Any) -> None:
    """Refuse a new `name` for `configuration` that another system has in one of its studies."""
    studies = StudySystem.objects.filter(run__configuration=configuration).values("study")
    others = StudySystem.objects.filter(study__in=studies).exclude(run__configuration=configuration)
    if any(other.name in (name, name + PREDICTED_SUFFIX) for other in others):
        raise InputError(NAME_TAKEN.format(name=name))


class StudyScore(Score):
    """An external score of one system in one study."""

    system = models.ForeignKey(StudySystem, models.CASCADE, related_name="scores", db_index=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["system", "metric", "item"], name="one_score_for_an_output_in_a_study")
        ]
