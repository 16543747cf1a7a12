from typing import Any, Self

from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from annotation.cases.models import Case, Corpus
from annotation.jobs.models import Job
from annotation.runs.models.configurations import PREDICTED_SUFFIX, Configuration
from annotation.runs.models.scores import ExternalScore


class RunQuerySet(models.QuerySet["Run"]):
    def filter_finished(self) -> Self:
        """Keep the runs whose outputs and scores are complete. No other run may show any."""
        return self.filter(finished__isnull=False)

    def filter_by_name(self, name: str) -> Self:
        """Keep the runs whose display name is `name`."""
        matches = models.Q(configuration__name=name, predicted_charges=False)
        if name.endswith(PREDICTED_SUFFIX):
            matches |= models.Q(configuration__name=name.removesuffix(PREDICTED_SUFFIX), predicted_charges=True)
        return self.filter(matches)


class RunManager(models.Manager["Run"]):
    def get_queryset(self) -> models.QuerySet[Run]:
        return super().get_queryset().select_related("configuration")


class Run(models.Model):
    """One configuration and seed, and what is needed to reproduce it."""

    configuration = models.ForeignKey(Configuration, models.PROTECT, related_name="runs")
    corpus = models.ForeignKey(Corpus, models.PROTECT, related_name="runs", verbose_name=_("corpus"))
    seed = models.PositiveBigIntegerField(null=True)  # null if imported
    preset = models.CharField(_("preset"), max_length=20, blank=True)
    predicted_charges = models.BooleanField(default=False)  # decodes with predicted charges, not the courts'
    trained = models.ForeignKey("self", models.PROTECT, null=True, related_name="uses")  # decodes with that run's model
    job = models.OneToOneField(Job, models.SET_NULL, null=True, related_name="run")  # null if imported
    fingerprint = models.CharField(max_length=64, blank=True)  # hash of the input cases; if imported, of the outputs
    versions = models.JSONField(default=dict)
    device = models.CharField(max_length=100, blank=True)
    model = models.FileField(upload_to="models", blank=True)
    # Records of metric (an id such as "bleu"), title, tokens ("characters" or "words"), value, signature and n.
    scores = models.JSONField(default=list)
    # Nonzero counts of outputs and cases by name, such as "empty" or "removed_markdown". `notes.py` describes them.
    diagnostics = models.JSONField(default=dict)
    created = models.DateTimeField(_("created"), auto_now_add=True)
    finished = models.DateTimeField(null=True)

    objects = RunManager.from_queryset(RunQuerySet)()

    class Meta:
        verbose_name = _("run")
        verbose_name_plural = _("runs")

    def __str__(self) -> str:
        return f"{self.name} #{self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("admin:runs_run_change", args=[self.pk])

    @property
    def name(self) -> str:
        """The display name, which all seeds share."""
        return self.configuration.name + PREDICTED_SUFFIX * self.predicted_charges

    @property
    def system(self) -> str:
        return self.configuration.system

    @property
    def imported(self) -> bool:
        return self.configuration.imported

    @property
    def single_only(self) -> bool:
        return not self.outputs.filter(case__single=False).exists() if self.imported else self.configuration.single_only

    @property
    def settings(self) -> dict[str, Any]:
        """All of the system's settings, including the seed."""
        return {} if self.seed is None else {"seed": self.seed, **self.configuration.settings}

    @property
    def group_key(self) -> tuple[int, bool]:
        """Runs with equal keys are grouped into one row of a report."""
        return self.configuration_id, self.predicted_charges

    @property
    def score_key(self) -> dict[str, Any]:
        """The fields by which an `ExternalScore` refers to this run's outputs."""
        return {field: getattr(self, field) for field in ("configuration_id", "predicted_charges", "fingerprint")}

    @property
    def external_scores(self) -> models.QuerySet[ExternalScore]:
        return ExternalScore.objects.filter(**self.score_key)


class Output(models.Model):
    run = models.ForeignKey(Run, models.CASCADE, related_name="outputs")
    case = models.ForeignKey(Case, models.PROTECT, related_name="outputs")
    text = models.TextField(blank=True)  # the system's text, with names replaced by <name>
    masked = models.TextField(blank=True)  # the input of the metrics
    original = models.TextField(blank=True)  # raw: the system's text before the cleanup, if that removed anything
    removed = models.JSONField(default=list)  # `modelzoo.text.cleanup.Removal` values
    predicted_charge = models.CharField(max_length=100, blank=True)  # set if the run used predicted charges

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "case"], name="one_output_per_run_and_case")]

    def __str__(self) -> str:
        return self.text


class TrainingSet(models.Model):
    """The train and dev cases that a run's model was fitted on."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="training_set")
    case_ids = models.BinaryField()  # 64-bit primary keys

    def __str__(self) -> str:
        return f"Training set of {self.run}"


class RunCounts(models.Model):
    """Every metric's counts for each output of a run, stored so that reports do not tokenize again."""

    run = models.OneToOneField(Run, models.CASCADE, primary_key=True, related_name="counts")
    data = models.BinaryField()  # modelzoo.metrics.Counts

    def __str__(self) -> str:
        return f"Counts of {self.run}"
