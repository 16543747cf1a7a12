"""Import of documents into a corpus.

An import uses many short transactions so that it never blocks raters. Its rows stay hidden until the last one commits.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from pathlib import Path

from django.db import DatabaseError, transaction
from django.utils import timezone

from annotation.cases.importing.deletion import delete_abandoned_imports, delete_unfinished_imports
from annotation.cases.importing.writer import ImportWriter
from annotation.cases.models import Corpus, Import, NoteReason
from annotation.locks import lock_import
from modelzoo.errors import InputError
from modelzoo.i18n import COMMA, SENTENCES, Message, join_messages
from modelzoo.io import ColumnMapping, InputFile, UnreadableItem
from modelzoo.io.cases import process_documents
from modelzoo.io.documents import DOCUMENT_LAYOUT, SourceDocument, read_documents
from modelzoo.monitor import SILENT, Monitor
from modelzoo.parallel import map_in_parallel

MAX_CHUNK_DOCUMENTS, MAX_CHUNK_CHARACTERS = 100, 400_000  # per transaction
SERIAL_CHUNK_COUNT = 10
MAX_LEADING_UNREADABLE = 5000  # the import fails early if this many documents at its start are all unreadable
MAX_NAME_LENGTH = 100
MAX_SEED = 2**31 - 1


def import_cases(
    sources: Sequence[str | Path | InputFile],
    corpus: str,
    split: str = "",
    monitor: Monitor = SILENT,
    *,
    seed: int | None = None,
    synthetic: bool = False,
    token: str = "",
    overrides: Mapping[str, str] | None = None,
) -> Import:
    """Add files, directories or archives to the corpus named `corpus`, creating it if needed. All or nothing.

    `overrides` maps fields to columns. An import that keeps nothing fails, unless the corpus already has its cases.
    """
    name, mapping = validate_name(corpus), ColumnMapping(DOCUMENT_LAYOUT, overrides)
    delete_abandoned_imports()
    with lock_import(name, monitor):
        delete_unfinished_imports(name)
        if finished := find_finished_import(token):
            return finished
        try:
            target = _get_or_create_corpus(name, seed, synthetic)
            batch = target.imports.create(sources=_describe_sources(sources), token=token)
            _write_documents(batch, sources, mapping, split, monitor)
            _check_kept(batch)
            _publish_import(batch)
        except BaseException:
            with suppress(DatabaseError):  # if this fails, the next import cleans up
                delete_unfinished_imports(name)
            raise
    return batch


def find_finished_import(token: str) -> Import | None:
    return Import.objects.exclude(finished=None).filter(token=token).first() if token else None


def validate_name(name: str) -> str:
    """Return the stripped name of a corpus, a run or an external system, or raise `InputError`."""
    name = name.strip()
    if not 0 < len(name) <= MAX_NAME_LENGTH or not name.replace("\u3000", " ").isprintable():
        message = Message("name.invalid", "A name needs 1 to {limit} printable characters.")
        raise InputError(message.format(limit=MAX_NAME_LENGTH))
    return name


def _get_or_create_corpus(name: str, seed: int | None, synthetic: bool) -> Corpus:
    if seed is not None and not 0 <= seed <= MAX_SEED:
        message = Message("corpus.invalid_seed", "A seed is a whole number from 0 to {limit:,}.")
        raise InputError(message.format(limit=MAX_SEED))
    defaults = {"hidden": True, "synthetic": synthetic} | ({} if seed is None else {"seed": seed})
    corpus = Corpus.including_hidden.get_or_create(name=name, defaults=defaults)[0]
    if seed not in (None, corpus.seed):
        message = Message(
            "corpus.seed_mismatch",
            "{corpus} was split with the seed {seed}, which cannot change. Import into a new corpus.",
        )
        raise InputError(message.format(corpus=corpus.name, seed=corpus.seed))
    return corpus


def _write_documents(
    batch: Import, sources: Sequence[str | Path | InputFile], mapping: ColumnMapping, split: str, monitor: Monitor
) -> None:
    reader = read_documents(sources, mapping)
    monitor.progress("importing", 0, reader.size // 1000)
    writer = ImportWriter(batch, split)
    chunks = map_in_parallel(process_documents, _split_into_chunks(reader), inline_count=SERIAL_CHUNK_COUNT)
    with closing(chunks):
        for results in chunks:
            writer.write(results)
            monitor.progress("importing", reader.position // 1000, reader.size // 1000)
            if batch.documents >= MAX_LEADING_UNREADABLE:
                _check_readable(batch)
    _check_readable(batch)
    writer.finalize_splits()
    if lines := mapping.summarize():
        batch.mapping_summary = join_messages(lines, SENTENCES)


def _check_kept(batch: Import) -> None:
    if batch.documents_kept or batch.reasons.keys() & {
        NoteReason.DUPLICATE,
        NoteReason.KNOWN_ID,
        NoteReason.BETWEEN_SPLITS,
    }:
        return
    reasons = join_messages((f"{count:,} {reason.value}" for reason, count in batch.skips), COMMA)
    message = Message("import.nothing_kept", "Nothing was imported, as every document was skipped: {reasons}.")
    sentences: list[str] = [message.format(reasons=reasons)]
    if batch.mapping_summary:
        advice = Message("import.mapping_advice", "If a column is wrong, correct it with --map FIELD=COLUMN.")
        sentences += [batch.mapping_summary, advice]
    raise InputError(join_messages(sentences, SENTENCES))


def _check_readable(batch: Import) -> None:
    if batch.documents == batch.reasons.get(NoteReason.UNREADABLE, 0):
        if first_note := batch.notes.order_by("pk").first():
            message = Message("import.all_unreadable", "Nothing could be read. {where}: {cause}.")
            raise InputError(message.format(where=first_note.where, cause=first_note.detail))
        message = Message("import.no_documents", "There are no documents in {files}.")
        raise InputError(message.format(files=batch.sources))


def _split_into_chunks(
    documents: Iterable[SourceDocument | UnreadableItem],
) -> Iterator[list[SourceDocument | UnreadableItem]]:
    chunk, size = [], 0
    for document in documents:
        chunk.append(document)
        size += document.size if isinstance(document, SourceDocument) else 0
        if len(chunk) == MAX_CHUNK_DOCUMENTS or size >= MAX_CHUNK_CHARACTERS:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


@transaction.atomic
def _publish_import(batch: Import) -> None:
    batch.finished, batch.corpus.hidden = timezone.now(), False
    batch.save()
    batch.corpus.save(update_fields=["hidden"])


def _describe_sources(sources: Sequence[str | Path | InputFile]) -> str:
    names = (source.name if isinstance(source, InputFile) else Path(source).name or str(source) for source in sources)
    return ", ".join(names).encode(errors="replace").decode()[:255]
