"""Looks up, creates and renames configurations."""

from itertools import chain, count

from django.db import transaction
from django.utils import timezone

from annotation.cases.importing import validate_name
from annotation.cases.models import Corpus
from annotation.runs.models import NAME_TAKEN, PREDICTED_SUFFIX, Configuration, pre_rename
from modelzoo.errors import InputError
from modelzoo.i18n import Message
from modelzoo.systems.registry import SYSTEMS

MAX_BASE_NAME_LENGTH = 225  # leaves room for a number and `PREDICTED_SUFFIX`
RESERVED_NAME = Message("configuration.reserved_name", "{name} is one of CourtView's own systems; choose another name.")


def lock_configurations(corpus: Corpus) -> None:
    """Serialize changes to the configurations of `corpus` until the transaction ends."""
    Corpus.including_hidden.select_for_update(no_key=True).get(pk=corpus.pk)


def get_or_create_configuration(draft: Configuration, is_default_name: bool, predicted_charges: bool) -> Configuration:
    """Return the stored configuration that a new run joins, or else save `draft`. Call it in a transaction.

    A run with a default name joins an equivalent configuration whatever that is called now. A run with an explicit
    name joins only one of that name. If a different configuration has the name, it gets a number.
    """
    lock_configurations(draft.corpus)
    stored = {row.name: row for row in draft.corpus.configurations.order_by("-pk")}
    base_name = draft.name[:MAX_BASE_NAME_LENGTH]
    equivalent_names = [name for name, row in stored.items() if is_default_name and row.is_equivalent(draft)]
    equivalent_names.sort(key=lambda name: name != base_name)
    for name in chain(equivalent_names, [base_name], (f"{base_name} [{number}]" for number in count(2))):
        existing = stored.get(name)
        same_name_runs = draft.corpus.runs.filter_by_name(name + PREDICTED_SUFFIX * predicted_charges)
        is_compatible = not existing or existing.is_equivalent(draft)
        if is_compatible and not same_name_runs.exclude(configuration=existing).exists():
            break
    if existing:
        return existing
    draft.name = name
    draft.save()
    return draft


@transaction.atomic
def rename_configuration(configuration: Configuration, name: str) -> None:
    """Set the display name. If an equivalent configuration already has `name`, merge `configuration` into it."""
    lock_configurations(configuration.corpus)
    name = validate_name(name)
    if Configuration.objects.filter(pk=configuration.pk, name=name).exists():
        return
    if configuration.imported and name in SYSTEMS:
        raise InputError(RESERVED_NAME.format(name=name))
    others = configuration.corpus.configurations.exclude(pk=configuration.pk)
    target = others.filter(name=name).first()
    runs = configuration.corpus.runs.filter(configuration__in=others.exclude(name=name))
    if (runs.filter_by_name(name) | runs.filter_by_name(name + PREDICTED_SUFFIX)).exists():
        raise InputError(NAME_TAKEN.format(name=name))
    pre_rename.send(Configuration, configuration=configuration, name=name)
    if target:
        _merge_configuration(configuration, target)
    else:
        configuration.name = name
        configuration.corpus.configurations.filter(pk=configuration.pk).update(name=name)


def _merge_configuration(source: Configuration, target: Configuration) -> None:
    if not source.is_equivalent(target) or (source.external_scores.exists() and target.external_scores.exists()):
        raise InputError(NAME_TAKEN.format(name=target.name))
    source.runs.update(configuration=target)
    source.external_scores.update(configuration=target, updated=timezone.now())
    Configuration.objects.filter(pk=source.pk).delete()
