"""The judgment parser, which locates the sections and extracts cases from them. See docs/parsing.md."""

from modelzoo.text.judgments.parser import ExtractedCase, ParsedJudgment, parse
from modelzoo.text.judgments.sections import SkipReason
from modelzoo.text.judgments.verdict import Conviction
from modelzoo.text.judgments.views import extract_view_rationale

__all__ = ["Conviction", "ExtractedCase", "ParsedJudgment", "SkipReason", "extract_view_rationale", "parse"]
