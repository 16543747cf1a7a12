from pydantic import Field

from modelzoo.i18n import gettext_noop as _
from modelzoo.systems.base import SystemSettings


class BM25Settings(SystemSettings):
    """The defaults were tuned on a development split. The common default b = 0.75 favors long facts."""

    k1: float = Field(3.0, ge=0, le=100, description=_("How much a word's repeats in a fact count; 0 for not at all"))
    b: float = Field(1.0, ge=0, le=1, description=_("How far a long fact is discounted, from 0 to 1"))


class PhraseSettings(SystemSettings):
    max_cases: int = Field(10_000, ge=1, le=50_000, description=_("Training cases drawn for the phrase table"))
    max_words: int = Field(256, ge=1, le=1024, description=_("Words read of a fact or a rationale"))
    alignment_rounds: int = Field(5, ge=1, le=50, description=_("Rounds of word alignment"))
    phrase_words: int = Field(7, ge=1, le=10, description=_("Words in the longest phrase"))
    min_count: int = Field(2, ge=1, description=_("Times that a pair of phrases must be seen"))
    translations: int = Field(10, ge=1, le=100, description=_("Translations kept for each phrase"))
    beam: int = Field(10, ge=1, le=200, description=_("Beam width"))
    tuning_rounds: int = Field(8, ge=0, le=50, description=_("Rounds of MERT"))
    tuning_cases: int = Field(200, ge=1, le=5000, description=_("Development cases drawn for MERT"))
    candidates: int = Field(30, ge=1, le=500, description=_("Outputs for each case in a round of MERT"))
