from django.db import models
from django.dispatch import Signal

from annotation.cases.models import Corpus
from modelzoo.i18n import Message

PREDICTED_SUFFIX = " on predicted charges"
NAME_TAKEN = Message("configuration.name_taken", "Another system is called “{name}” already.")

# Sent with `configuration` and its new `name`. A receiver rejects the name by raising `InputError`.
pre_rename = Signal()


class Configuration(models.Model):
    """A system with its settings, apart from the seed. Its runs are its seeds, on true or on predicted charges."""

    corpus = models.ForeignKey(Corpus, models.PROTECT, related_name="configurations")
    name = models.CharField(max_length=255)  # the display name; no other row stores it
    system = models.CharField(max_length=100)  # a name in the registry; if imported, the name at its first import
    imported = models.BooleanField(default=False)  # each run is one version of an external system's outputs
    settings = models.JSONField(default=dict)
    single_only = models.BooleanField(default=True)  # excludes judgments with several defendants or charges
    train_corpus = models.ForeignKey(Corpus, models.PROTECT, related_name="trained_configurations")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["corpus", "name"], name="configuration_is_unique_in_its_corpus")]

    def __str__(self) -> str:
        return self.name

    @property
    def training_setup(self) -> tuple[object, ...]:
        """The identifying fields other than `system`. A system and its ablations have equal values."""
        return self.imported, self.train_corpus_id, self.single_only, self.settings

    def is_equivalent(self, other: Configuration) -> bool:
        """Return whether the two differ only in name. The settings of an imported system are unknown."""
        return not self.imported and (self.system, self.training_setup) == (other.system, other.training_setup)
