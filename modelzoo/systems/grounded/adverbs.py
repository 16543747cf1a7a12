"""Details that modify a verb (多次, 伙同他人, 入户) and can therefore be removed from or inserted into a clause."""

import re
from collections.abc import Collection, Iterable, Iterator

from modelzoo.text.details import DetailKind

_VERB = "(?=[^，、或]{3})"
ADVERB_PATTERNS = {
    DetailKind.REPEATED: re.compile(rf"(?:先后)?(?:多次|[\d三四五六七八九十]+次){_VERB}"),
    DetailKind.JOINTLY: re.compile(f"(?:单独或者?)?(?:伙同他人|结伙)(?:共同)?{_VERB}"),
    DetailKind.ENTRY: re.compile(f"入[户室]{_VERB}"),
    DetailKind.ARMED: re.compile(f"持[械刀]{_VERB}"),
    DetailKind.DRUNK: re.compile("醉酒后?(?=驾)"),
    DetailKind.UNLICENSED: re.compile("无证、?(?=[驾醉酒])"),
}
# Replacements that omit the specifics of the precedent, such as its count or weapon.
_GENERIC_ADVERBS = {DetailKind.REPEATED: "多次", DetailKind.JOINTLY: "伙同他人", DetailKind.ARMED: "持械"}

AdverbContexts = dict[tuple[DetailKind, str], str]  # the adverb, by kind and the two characters that follow it


def normalize_adverbs(text: str, supported_kinds: Collection[DetailKind]) -> str:
    """Remove from `text` the adverbs whose kind is not in `supported_kinds`, and generalize the others."""
    for kind, pattern in ADVERB_PATTERNS.items():
        text = pattern.sub(_GENERIC_ADVERBS.get(kind, r"\g<0>") if kind in supported_kinds else "", text)
    return text


def collect_adverb_contexts(texts: Iterable[str], kinds: Collection[DetailKind]) -> AdverbContexts:
    """Return the adverbs of `kinds` in `texts`, keyed by kind and the two characters that follow."""
    matches = (
        (kind, ADVERB_PATTERNS[kind].search(text)) for text in texts for kind in ADVERB_PATTERNS if kind in kinds
    )
    return {(kind, match.string[match.end() : match.end() + 2]): match[0] for kind, match in matches if match}


def iter_adverb_variants(text: str, contexts: AdverbContexts) -> Iterator[str]:
    """Yield `text` with each of its adverbs removed, and with each applicable adverb of `contexts` inserted."""
    present = [kind for kind, adverb in ADVERB_PATTERNS.items() if adverb.search(text)]
    yield from (ADVERB_PATTERNS[kind].sub("", text) for kind in present)
    for (kind, following), adverb in contexts.items():
        if kind not in present and following in text and adverb[:2] not in text:
            yield text.replace(following, adverb + following, 1)
