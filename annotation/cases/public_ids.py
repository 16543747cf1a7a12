"""Resolves the docket numbers and document ids that opaque keys replaced. For imports only: never export them."""

from annotation.cases.models import Corpus


def load_public_ids(corpus: Corpus | None) -> dict[str, str]:
    """Return the case key for each public id, or "" if several cases have that id."""
    keys: dict[str, str] = {}
    for public_id, key in corpus.cases.exclude(public_id="").values_list("public_id", "key") if corpus else ():
        keys[public_id] = key if keys.get(public_id, key) == key else ""
    return keys
