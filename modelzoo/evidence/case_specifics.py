"""Case-specific phrases that a rationale copies from the fact: job titles, the drug name and a bribe demand."""

import re

from modelzoo.evidence.spans import DEFENDANT, PERSON_PATTERN, get_sentence_prefix, remove_parentheticals
from modelzoo.evidence.totals import DRUG_STRENGTHS

# A job title, in a fact or a rationale: 在担任某局局长期间, 利用其任会计的职务便利.
JOB_TITLE_PATTERN = re.compile(
    "(?:(?<=担任)|(?<=[在其用人原历时]任))(?!国家工作|国家机关)[^，。；：“”]{2,50}?"
    "(?=(?:等?职务)?的?期间|等?的?(?:职务(?:上的|之)?便|工作便利|便利|之便))"
)
_NON_TITLE_PATTERN = re.compile(
    r"\d[年月号]|担任|利用|负责[^人]|[分主保]管.{2}|经手|被害|本[区市县]|[并的在×]|期间|职务|、$|^职"
)
MAX_JOB_TITLES_LENGTH = 40  # characters, of all titles joined
_DRUG_NAME_PATTERN = re.compile(f"(?:{'|'.join(DRUG_STRENGTHS)}|甲卡西酮|美沙酮)(?:片剂)?")
_STREET_NAMES = {"冰毒", "麻古", "麻果", "摇头丸", "K粉"}
# One drug name or a list of them.
DRUG_LIST_PATTERN = re.compile(
    f"(?:{_DRUG_NAME_PATTERN.pattern}(?:（[^）]*）)?(?:[、和及](?={_DRUG_NAME_PATTERN.pattern}))?)+"
)
BRIBE_ACCEPTANCE_PATTERN = re.compile("(?:索取(?:[、和并及]|或者?))?(?:非法)?收受(?:(?:[、和并及]|或者?)索取)?")
_DEMANDED_PATTERN = re.compile("(?<![未有不])索[取要贿]")
_OFFERED_PATTERN = re.compile("收[受取下]|接受|送")


def extract_job_titles(fact: str) -> str:
    """Return the defendant's job titles as one phrase, or "" if they are ambiguous or too long."""
    text, titles = remove_parentheticals(fact), list[str]()
    for match in JOB_TITLE_PATTERN.finditer(text):
        holder = PERSON_PATTERN.findall(get_sentence_prefix(text, match.start()))[-1:]
        if holder == [DEFENDANT] and not PERSON_PATTERN.search(match[0]) and not _NON_TITLE_PATTERN.search(match[0]):
            titles += [match[0]] if all(_is_new_title(match[0], earlier) for earlier in titles) else []
    phrase = "、".join(titles)
    return phrase if len(phrase) <= MAX_JOB_TITLES_LENGTH else ""


def extract_drug_name(fact: str) -> str:
    """Return the name of the only drug in `fact`, or "" if there is not exactly one."""
    names = set(_DRUG_NAME_PATTERN.findall(fact))
    names = names - _STREET_NAMES or names
    return names.pop() if len(names) == 1 else ""


def extract_bribe_demand(fact: str) -> str:
    """Return the statutory term for demanding a bribe, or "" if none was demanded or any was given voluntarily."""
    return "索取" if _DEMANDED_PATTERN.search(fact) and not _OFFERED_PATTERN.search(fact) else ""


def _is_new_title(title: str, earlier: str) -> bool:
    """Return whether `title` differs from `earlier`. A repeated title is often abbreviated but keeps its ending."""
    return title[-2:] not in earlier and len(set(title) - set(earlier)) > 1
