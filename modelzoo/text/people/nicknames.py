"""Detection of nicknames, which have no fixed form, by the cue words or quotation marks around them."""

import re
from collections.abc import Iterator

from modelzoo.text.people.dictionary import PERSON_NOTE_PATTERN, get_log_frequency
from modelzoo.text.people.lexicon import HAN_RANGES

NICKNAME_PATTERN = re.compile(
    f'[绰外曾又小化昵名](?:(?<=[绰外])号|用名|(?<=[又小化])名|(?<=昵)称|(?<=名)(?<!地名)叫)(?:叫做?|为|是)?[：:]?[“"‘]?'
    f'([{HAN_RANGES}]{{2,4}})(?=[”"’，,、）)。；])'
)
_SCREEN_NAME_PATTERN = re.compile(
    '[网信昵Q](?:(?<=[网信Q])名|(?<=昵)称|(?<=信)号)[叫为是]?[：:]?[“"]([^“”"×]{2,16})[”"]'
)
# Informal names such as “阿香”, “老沈” and “凯哥”.
_INFORMAL_NAME_PATTERN = re.compile(f"“([阿小老][{HAN_RANGES}]|[{HAN_RANGES}][哥姐嫂总])”(?!牌)")
_QUOTE_BEFORE_NOTE_PATTERN = re.compile(f"“([^“”]{{2,6}})”{PERSON_NOTE_PATTERN.pattern}")


def find_nicknames(text: str) -> Iterator[str]:
    yield from NICKNAME_PATTERN.findall(text)
    if "“" in text or '"' in text:
        yield from _SCREEN_NAME_PATTERN.findall(text)
        yield from _QUOTE_BEFORE_NOTE_PATTERN.findall(text)
        yield from (
            name for name in _INFORMAL_NAME_PATTERN.findall(text) if name[0] == "阿" or get_log_frequency(name) < 4
        )
