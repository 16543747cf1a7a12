"""Deletion of corpora and unfinished imports, in small batches so that raters are never blocked."""

from django.db import transaction

from annotation.cases.models import Case, Corpus, Import
from annotation.locks import lock_import, try_lock_import
from modelzoo.errors import InputError
from modelzoo.i18n import Message
from modelzoo.monitor import SILENT, Monitor

DELETE_BATCH_SIZE = 200


def delete_corpus(corpus: Corpus, monitor: Monitor = SILENT) -> None:
    """Hide `corpus` in one transaction, then delete its rows in batches."""
    with lock_import(corpus.name, monitor):
        with transaction.atomic():
            if corpus.in_use:
                message = Message("corpus.in_use", "{corpus} has runs or studies, so it cannot be deleted.")
                raise InputError(message.format(corpus=corpus.name))
            Corpus.objects.filter(pk=corpus.pk).update(hidden=True)
            corpus.imports.update(finished=None)
        delete_unfinished_imports(corpus.name)


def delete_abandoned_imports() -> None:
    """Delete the rows left by killed imports and deletions. A running one holds its lock and is skipped."""
    for name in set(Import.objects.filter(finished=None).values_list("corpus__name", flat=True)):
        with try_lock_import(name) as is_acquired:
            if is_acquired:
                delete_unfinished_imports(name)


def delete_unfinished_imports(name: str) -> None:
    """Delete the unfinished imports of corpus `name`. The caller must hold its import lock, so none is running."""
    for batch in Import.objects.filter(corpus__name=name, finished=None):
        for rows in (Case.including_hidden.filter(batch=batch), batch.judgments.all(), batch.notes.all()):
            while pks := list(rows.values_list("pk", flat=True)[:DELETE_BATCH_SIZE]):
                rows.filter(pk__in=pks).only("pk").delete()
        batch.delete()
    Corpus.including_hidden.filter(name=name, hidden=True).delete()
