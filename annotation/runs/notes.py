"""The sentences that describe a run's `diagnostics`, for its log, its page, the API and reports."""

from collections.abc import Mapping

from modelzoo.i18n import SEMICOLON, Message, join_messages
from modelzoo.text.cleanup import Removal

MIN_REFERENCE_SHARE = 0.9  # formulaic rationales make a few exact matches normal

_REMOVALS = {
    Removal.PROMPT: Message("cleanup.prompt", "an echoed prompt from {n:,}"),
    Removal.REASONING: Message("cleanup.reasoning", "reasoning blocks from {n:,}"),
    Removal.SPECIAL_TOKENS: Message("cleanup.special_tokens", "special tokens from {n:,}"),
    Removal.WRAPPER: Message("cleanup.wrapper", "wrappers (tags, JSON or quotation marks) from {n:,}"),
    Removal.MARKDOWN: Message("cleanup.markdown", "Markdown from {n:,}"),
    Removal.HEADING: Message("cleanup.heading", "headings from {n:,}"),
    Removal.LEAD_IN: Message("cleanup.lead_in", "lead-ins or closing remarks from {n:,}"),
    Removal.VIEW: Message("cleanup.view", "the court view or judgment around the rationale from {n:,}"),
    Removal.NO_GROUNDS: Message("cleanup.no_grounds", "a whole view or judgment that states no grounds from {n:,}"),
    Removal.FAILURE: Message("cleanup.failure", "an error message or a null value from {n:,}"),
}
_WARNINGS = {
    "missing": Message(
        "outputs.partial",
        "The outputs cover only {outputs:,} of {total:,} test cases. Systems are compared on the cases they share.",
    ),
    "unscored_duplicates": Message(
        "run.unscored_duplicates",
        "{n:,} of {total:,} test cases are near-duplicates of the model's training cases, so they are not scored.",
    ),
    "decoded_duplicates": Message(
        "run.decoded_duplicates",
        "{n:,} test cases without a reference are near-duplicates of the model's training cases; do not rate them.",
    ),
    "empty": Message("outputs.empty", "{n:,} of {outputs:,} outputs are empty, and are scored as such."),
    "unknown_tags": Message(
        "outputs.unknown_tags",
        "{n:,} of {outputs:,} outputs still contain a tag that the cleanup does not know, which is scored as text. "
        "Remove the tags and import the outputs again.",
    ),
}
_REMARKS = {
    "dropped_duplicates": Message(
        "run.dropped_duplicates", "{n:,} train and dev cases are near-duplicates of test cases, so they were not used."
    ),
    "excluded": Message("outputs.excluded", "{n:,} rows of excluded cases were skipped."),
    "other_splits": Message("outputs.other_splits", "{n:,} rows of train and dev cases were skipped."),
    "joined_by_order": Message(
        "outputs.joined_by_order", "No column identifies the cases, so the rows were joined in the order of an export."
    ),
}


def has_references_as_outputs(diagnostics: Mapping[str, int]) -> bool:
    count = diagnostics.get("references", 0)
    return count > 0 and count >= MIN_REFERENCE_SHARE * diagnostics["with_reference"]


def list_warnings(diagnostics: Mapping[str, int]) -> list[Message]:
    """Return the notes that change how the scores are to be read."""
    message = Message(
        "outputs.references",
        "These outputs are the references: {n:,} of {total:,} are identical to their case's reference. "
        "If that is not meant, import again with --map output=COLUMN.",
    )
    warnings = _format_counts(_WARNINGS, diagnostics)
    if has_references_as_outputs(diagnostics):
        warnings.insert(0, message.format(n=diagnostics["references"], total=diagnostics["with_reference"]))
    return warnings


def list_remarks(diagnostics: Mapping[str, int]) -> list[Message]:
    """Return the notes on what was removed or skipped."""
    remarks = _format_counts(_REMARKS, diagnostics)
    if removals := _format_counts({f"removed_{kind}": text for kind, text in _REMOVALS.items()}, diagnostics):
        message = Message("cleanup.summary", "Of {outputs:,} outputs, the cleanup removed {removals}.")
        remarks.insert(0, message.format(outputs=diagnostics["outputs"], removals=join_messages(removals, SEMICOLON)))
    return remarks


def list_notes(diagnostics: Mapping[str, int]) -> list[Message]:
    return list_warnings(diagnostics) + list_remarks(diagnostics)


def _format_counts(messages: Mapping[str, Message], diagnostics: Mapping[str, int]) -> list[Message]:
    outputs = diagnostics.get("outputs", 0)
    return [
        message.format(n=count, outputs=outputs, total=outputs + count)
        for name, message in messages.items()
        if (count := diagnostics.get(name))
    ]
