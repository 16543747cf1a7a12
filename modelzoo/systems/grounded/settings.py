from pydantic import Field

from modelzoo.i18n import gettext_noop as _
from modelzoo.systems.base import SystemSettings


class GroundedSettings(SystemSettings):
    """The defaults scored best in cross-validation. Each flag disables one step, for ablations."""

    precedents: int = Field(100, ge=1, le=1000, description=_("How many similar training cases a draft draws on"))
    edit_details: bool = Field(True, description=_("Put the fact's own details into the precedents' wording"))
    choose_details: bool = Field(True, description=_("Learn which details a court would state, instead of stating all"))
    learn_tiers: bool = Field(True, description=_("Adjust the statutory tier thresholds to the training cases"))
    drop_particulars: bool = Field(True, description=_("Leave out clauses whose particulars are not in the fact"))
    compose: bool = Field(True, description=_("Combine clauses of several precedents, instead of keeping to one"))
