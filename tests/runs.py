"""Run rows that no system has executed."""

from annotation.runs.models import Run


def create_run(corpus, name, system=None, imported=False, settings=None, **fields):
    """Create a run with `fields` in the configuration `name`, which is created if it does not exist."""
    defaults = {"system": system or name, "imported": imported, "settings": settings or {}, "train_corpus": corpus}
    configuration, _created = corpus.configurations.get_or_create(name=name, defaults=defaults)
    return Run.objects.create(corpus=corpus, configuration=configuration, **fields)
