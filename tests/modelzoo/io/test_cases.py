import pytest

from modelzoo.errors import InputError
from modelzoo.io import cases
from modelzoo.io.documents import SourceDocument


@pytest.mark.parametrize(
    ("error", "expected"), [(InputError("too long"), "too long"), (KeyError(), "the parser failed on it (KeyError)")]
)
def test_failure_on_one_document_does_not_affect_its_batch(monkeypatch, error, expected):
    def raise_error(text):
        raise error

    monkeypatch.setattr(cases, "extract_cases", raise_error)
    ready = SourceDocument("row 1", "a", fact="被告人窃取手机一部。", charge="盗窃罪")
    first, failed, last = cases.process_documents(iter([ready, SourceDocument("row 2", "b", text="判决书"), ready]))
    assert (failed.where, failed.id, failed.skip_reason, failed.detail) == ("row 2", "b", "unreadable", expected)
    assert first == last == cases.process_documents([ready])[0]
    assert len(first.cases) == 1
