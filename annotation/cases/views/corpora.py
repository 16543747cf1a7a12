"""Views of a whole corpus."""

from django.core.paginator import Paginator
from django.db.models import Count
from django.http import HttpRequest, HttpResponse, StreamingHttpResponse
from django.shortcuts import get_object_or_404, render

from annotation.cases import exporting
from annotation.cases.forms import CaseFilterForm
from annotation.cases.models import Case, Corpus, Split
from annotation.cases.search import MAX_MATCHES, search_cases
from annotation.cases.statistics import CorpusStatistics
from annotation.downloads import make_attachment_headers

PAGE_SIZE = 50
JSON_LINES_CONTENT_TYPE = "application/jsonl; charset=utf-8"


def list_corpora(request: HttpRequest) -> HttpResponse:
    rows = [
        {
            "corpus": corpus,
            "splits": (splits := dict(corpus.cases.filter_usable().values_list("split").annotate(Count("pk")))),
            "cases": sum(splits.values()),
        }
        for corpus in Corpus.objects.all()
    ]
    return render(request, "cases/corpora.html", {"rows": rows})


def show_corpus(request: HttpRequest, pk: int) -> HttpResponse:
    corpus = get_object_or_404(Corpus, pk=pk)
    statistics = CorpusStatistics(corpus)
    context = {
        "corpus": corpus,
        "statistics": statistics,
        "dictionaries": statistics.get_vocabulary_sizes(wait="dictionaries" in request.GET),
        "charges": statistics.count_charges(),
        "lengths": statistics.get_length_histograms(),
    }
    return render(request, "cases/corpus.html", context)


def list_cases(request: HttpRequest, pk: int) -> HttpResponse:
    corpus = get_object_or_404(Corpus, pk=pk)
    counts = dict(corpus.cases.filter_current().values_list("charge").annotate(Count("pk")))
    form = CaseFilterForm(request.GET, sorted(counts, key=lambda charge: (-counts[charge], charge)))
    matches = search_cases(form.filter_cases(corpus.cases.filter_current()), query := form.cleaned_data.get("q", ""))
    page = Paginator(matches, PAGE_SIZE).get_page(request.GET.get("page"))
    page_cases = Case.objects.filter(pk__in=list(page.object_list)).order_by("pk")
    context = {
        "corpus": corpus,
        "form": form,
        "page": page,
        "is_truncated": bool(query) and len(matches) == MAX_MATCHES,
        "rows": [(case, _make_excerpt(case, query)) for case in page_cases],
    }
    return render(request, "cases/cases.html", context)


def _make_excerpt(case: Case, query: str) -> tuple[str, str, str]:
    """Return the text before the first word of `query`, that word, and the text after it."""
    for word in query.split()[:1]:
        for text in (case.fact, case.rationale):
            if word in text:
                before, _, after = text.partition(word)
                return "…" * (len(before) > 20) + before[-20:], word, after
    return "", "", case.fact


def export_cases(request: HttpRequest, pk: int) -> StreamingHttpResponse:
    corpus = get_object_or_404(Corpus, pk=pk)
    raw, split = "raw" in request.GET, Split.TEST if "test" in request.GET else ""
    headers = make_attachment_headers("-".join(filter(None, [corpus.name, split, "raw" * raw])), "jsonl")
    return StreamingHttpResponse(exporting.export_cases(corpus, raw, split), JSON_LINES_CONTENT_TYPE, headers=headers)
