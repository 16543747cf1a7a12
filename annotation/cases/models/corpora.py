from django.db import models
from django.urls import reverse
from django.utils.translation import gettext_lazy as _

from modelzoo.errors import InputError
from modelzoo.i18n import Message


class CorpusManager(models.Manager["Corpus"]):
    def get_queryset(self) -> models.QuerySet[Corpus]:
        return super().get_queryset().filter(hidden=False)


class Corpus(models.Model):
    name = models.CharField(_("name"), max_length=100, unique=True)
    seed = models.PositiveIntegerField(_("seed"), default=1)
    synthetic = models.BooleanField(default=False)  # generated judgments, as in the demo
    hidden = models.BooleanField(default=False)  # until its first import is finished
    created = models.DateTimeField(auto_now_add=True)

    objects = CorpusManager()
    including_hidden = models.Manager["Corpus"]()

    class Meta:
        verbose_name = _("corpus")
        verbose_name_plural = _("corpora")
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("cases:corpus", args=[self.pk])

    @property
    def in_use(self) -> bool:
        """Whether a row of another app, such as a run or a study, refers to this corpus."""
        relations = (field for field in self._meta.related_objects if field.related_model._meta.app_label != "cases")
        return any(getattr(self, str(relation.get_accessor_name())).exists() for relation in relations)

    @classmethod
    def get_by_name(cls, name: str) -> Corpus:
        if corpus := cls.objects.filter(name=name.strip()).first():
            return corpus
        known = ", ".join(cls.objects.values_list("name", flat=True)) or Message("corpus.none", "none")
        message = Message("corpus.not_found", "There is no corpus {name!r}; known corpora: {known}.")
        raise InputError(message.format(name=name, known=known))
