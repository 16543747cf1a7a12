"""Search of cases by key or text."""

from collections.abc import Sequence

from django.db.models import Q, QuerySet, Value
from django.db.models.functions import StrIndex
from django.db.models.lookups import GreaterThan

from annotation.cases.models import Case, CaseQuerySet

MAX_MATCHES = 500


def search_cases(cases: CaseQuerySet, query: str) -> Sequence[int] | QuerySet[Case, int]:
    """Return the primary keys of the cases with the key `query`, or else of the first that have all its words."""
    pks = cases.order_by("pk").values_list("pk", flat=True)
    if not (words := query.split()):
        return pks
    if key_matches := list(cases.filter(key=query.strip()).values_list("pk", flat=True)):
        return sorted(key_matches)
    # Filtering by primary key scans the table in order, so the search for a common word stops early.
    matches = Case.including_hidden.filter(*map(_build_word_filter, words), pk__in=cases.values("pk"))
    return list(matches.order_by("pk").values_list("pk", flat=True)[:MAX_MATCHES])


def _build_word_filter(word: str) -> Q:
    """Match `word` in a key, rationale or fact. LIKE is slower, so it is used only if `word` has cased letters."""
    fields = "key", "rationale", "fact"
    if word.lower() != word.upper():
        return Q.create([(f"{field}__icontains", word) for field in fields], Q.OR)
    return Q(*(GreaterThan(StrIndex(field, Value(word)), 0) for field in fields), _connector=Q.OR)
