from typing import Self

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _
from django.utils.translation import pgettext_lazy

from annotation.cases.models import Corpus
from annotation.studies.localization import select_translation
from modelzoo.errors import InputError
from modelzoo.i18n import Message

MAX_CASES = 20_000
DESIGN_FROZEN = Message("study.design_frozen", "The design is frozen once a study has opened.")


def make_range_validators(low: int, high: int) -> list[MinValueValidator | MaxValueValidator]:
    return [MinValueValidator(low), MaxValueValidator(high)]


class StudyState(models.TextChoices):
    DRAFT = "draft", pgettext_lazy("study", "draft")
    OPEN = "open", pgettext_lazy("study", "open")
    PAUSED = "paused", pgettext_lazy("study", "paused")
    CLOSED = "closed", pgettext_lazy("study", "closed")


class Study(models.Model):
    """Cases × systems × a rubric. The defaults follow the paper. Items are created when a draft is opened."""

    name = models.CharField(_("name"), max_length=100, unique=True)
    corpus = models.ForeignKey(Corpus, models.PROTECT, null=True, related_name="studies")
    state = models.CharField(max_length=6, choices=StudyState, default=StudyState.DRAFT)
    imported = models.BooleanField(default=False)  # rated externally; only the criteria of its design are known
    simulated = models.BooleanField(default=False)  # rated by a program; every page shows a notice
    preset = models.CharField(max_length=30, blank=True)
    rubric = models.TextField(blank=True)  # TOML; see the `rubrics` package
    # The sample
    size = models.PositiveIntegerField(_("cases"), default=100, validators=make_range_validators(1, MAX_CASES))
    charges = models.JSONField(default=list, blank=True)  # if not empty, `size` cases are sampled per charge
    seed = models.PositiveIntegerField(_("seed"), default=1, validators=make_range_validators(0, 2**31 - 1))
    # The rater's page
    quota = models.PositiveSmallIntegerField(
        _("raters for each case"), default=3, validators=make_range_validators(1, 1000)
    )
    page_size = models.PositiveSmallIntegerField(
        _("candidates on a page"), null=True, blank=True, validators=make_range_validators(1, 100)
    )
    highlight = models.BooleanField(_("Highlight the details in the fact"), default=False)
    hold_minutes = models.PositiveIntegerField(
        _("idle minutes allowed"), default=30, validators=make_range_validators(5, 10_080)
    )
    consent = models.TextField(_("consent text"), max_length=20_000, blank=True)
    # Quality
    practice = models.BooleanField(_("Begin with practice cases"), default=False)
    check_percent = models.PositiveSmallIntegerField(
        _("hidden checks (%)"), default=0, validators=make_range_validators(0, 100)
    )
    repeat_percent = models.PositiveSmallIntegerField(
        _("repeated cases (%)"), default=0, validators=make_range_validators(0, 50)
    )

    created = models.DateTimeField(auto_now_add=True)
    opened = models.DateTimeField(null=True)
    closed = models.DateTimeField(null=True)

    class Meta:
        verbose_name = _("study")
        verbose_name_plural = _("studies")

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("studies:study", args=[self.pk])

    @property
    def interim(self) -> bool:
        """Whether ratings may still be added. An import of an interim export is closed, but has no `closed` date."""
        return self.closed is None

    @classmethod
    def get_by_name(cls, name: str) -> Self:
        try:
            return cls.objects.get(name=name)
        except cls.DoesNotExist:
            known = ", ".join(cls.objects.values_list("name", flat=True)) or "none"
            raise InputError(
                Message("study.not_found", "There is no study {name!r}; known studies: {known}.").format(
                    name=name, known=known
                )
            ) from None


class ScaleType(models.TextChoices):
    ORDINAL = "ordinal"  # integers, each with an anchor
    BINARY = "binary"  # 0 is no and 1 is yes
    INTERVAL = "interval"  # 0-100, or any real numbers if imported


class Criterion(models.Model):
    """The fields of a rubric criterion that reports need. A higher value is better."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="criteria")
    name = models.CharField(max_length=100)  # in files and exports
    titles = models.JSONField(default=dict)  # by language
    scale = models.CharField(max_length=8, choices=ScaleType)
    low = models.FloatField()
    high = models.FloatField()
    scale_inferred = models.BooleanField(default=False)  # from imported values, which may not reach its endpoints

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["study", "name"], name="criterion_is_unique_in_its_study")]

    def __str__(self) -> str:
        return self.name

    @property
    def title(self) -> str:
        return select_translation(self.titles) or self.name
