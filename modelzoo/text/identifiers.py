"""Redaction of personal identifiers: ID card, phone, bank card, account and license plate numbers."""

import re

REDACTED_NUMBER = "×××"  # the courts' own notation for a redacted number

_REDACTION_CHARACTERS = "×XxＸｘ*＊某□"
_CODE_CHARACTERS = f"A-Za-zＡ-Ｚ\\d{_REDACTION_CHARACTERS}"
_PLATE_SEPARATOR_REGEX = r"[·•.．/／\-－—:： ]?"
_OPENING_QUOTES, _CLOSING_QUOTES = "“\"‘'（(【\\[「", "”\"’'）)】\\]」"
# Quotation marks or brackets may enclose the part after the province or after the letter: 苏“A12345”, 苏A（12345）.
_PLATE_PATTERN = re.compile(
    "[京津沪渝冀豫云辽黑湘皖鲁新苏浙赣鄂桂甘晋蒙陕吉闽贵粤青藏川宁琼]"
    rf"(?:(?:([{_OPENING_QUOTES}])|[{_CLOSING_QUOTES}·•\-－—])(?=[A-ZＡ-Ｚ]\W?[{_CODE_CHARACTERS}]{{5}}))?"
    rf"(?:[A-Za-zＡ-Ｚ](?:([{_OPENING_QUOTES}])(?=[{_CODE_CHARACTERS}]{{5}})|[{_CLOSING_QUOTES}]|{_PLATE_SEPARATOR_REGEX})"
    rf"(?=[A-Za-zＡ-Ｚ]{{0,3}}[\d{_REDACTION_CHARACTERS}]|[A-Z]{{5}})[{_CODE_CHARACTERS}]{{3,12}}"
    rf"|\d\d[/／\-－—]?[{_CODE_CHARACTERS}]{{5}}|\d[A-Z][\dA-Z]{{3,5}})(?![{_CODE_CHARACTERS}元])"
    rf"(?:[挂学警临港澳](?=[号牌车重小轿）)”、，。]))?(?(1)[{_CLOSING_QUOTES}]?)(?(2)[{_CLOSING_QUOTES}]?)"
)
# A plate without its province or some other characters is recognized by the vehicle that follows it.
_PARTIAL_PLATE_PATTERN = re.compile(
    rf"[A-Za-zＡ-Ｚ](?<![{_CODE_CHARACTERS}牌第].)[\-－—]?[{_CODE_CHARACTERS}][{_CODE_CHARACTERS}\-－—]{{3,5}}(?<!\D{{4}})"
    r"(?=[”）)]?(?:号?(?:[小轻中重大]型|轿车|货车|面包车|出租车)|(?<=[A-Z\d×]{6})”?号[^，。；、房室楼]{0,12}车))"
)
_LABEL_REGEX = (
    "[号码照牌QＱ信箱数位D话机](?:(?<=[尾卡账帐牌证机话信Q架]号)|(?<=[号密]码)|(?<=[牌护]照)|(?<=号牌)|(?<=QQ)|(?<=微信)"
    "|(?<=邮箱)|(?<=尾数)|(?<=[后末][四六]位)|(?<=ID)|(?<=电话)(?=\\D{0,2}\\d{4}-?\\d{3})|(?<=座机))"
)
_VALUE_REGEX = rf"(?=[A-Za-z_\-]{{0,20}}\d|[A-Za-z_]{{6}})[{_CODE_CHARACTERS}_\-]{{4,40}}+(?![.．]\d|[余多]?[万元年])"
# The town name on a moped's plate, or a misspelled province.
_TOWN_REGEX = rf"(?:(?<=[牌照]为)|(?<=牌号为))[^\W{_CODE_CHARACTERS}]{{1,4}}(?=[A-Z\d]{{5}})"
_LABELED_IDENTIFIER_PATTERN = re.compile(
    rf"({_LABEL_REGEX}(?:分别)?[为是]?[：:]?“?(?:{_TOWN_REGEX})?)({_VALUE_REGEX}(?:[、和]{_VALUE_REGEX}){{0,20}})"
)
_EMAIL_PATTERN = re.compile(r"[A-Za-z\d_.\-]{1,64}[@＠][A-Za-z\d\-]{1,40}(?:\.[A-Za-z]{2,10}){1,3}")
_DASHES = "\\-－—‐–"
# Formats that _LONG_NUMBER_PATTERN misses, or that would be mistaken for an amount or a range.
_IRREGULAR_NUMBER_PATTERN = re.compile(
    "[1１(（*＊一幺零〇W](?:"
    r"(?<=[1１])(?<!\d.)\d\d(?:[.．·/／]\d{4}[.．·/／]|…{1,2}|\.{3,6})\d{4}(?!\d)"  # 138.0000.1234, 138……1234
    rf"|(?<=[(（])[0０]\d{{2,3}}[)）][{_DASHES}]?\d{{3,4}}[{_DASHES}]?\d{{4}}(?!\d)"  # （0571）8765-4321
    r"|(?<=[*＊])(?<![\dA-Za-z*＊].)[*＊]{3,20}+\d{2,6}+[Xx]?(?![.．]\d|[余多]?[万元年])"  # ****1234
    "|(?<=[一幺零〇])(?<![二一].)[〇零幺一二三四五六七八九]{9,19}"  # 一三八零零零零一二三四
    r"|(?<=W)J\w?\d{4,5}[A-Z]?)"  # armed police plates
)
_LONG_NUMBER_PATTERN = re.compile(rf"[0-9０-９][\d{_REDACTION_CHARACTERS}{_DASHES}]{{5,}}[\d{_REDACTION_CHARACTERS}]")
_DATE_OR_RANGE_PATTERN = re.compile(
    rf"(?:19|20)\d\d[{_DASHES}](?:\d\d?[{_DASHES}]\d\d?|(?:19|20)\d\d)|\d{{1,5}}[{_DASHES}]\d{{1,5}}"
)
_UNIT_PATTERN = re.compile(
    r"[.．]\d|[余多]?(?:[万亿元克吨斤股份条次个件张支枚株]|[美港欧日]元|人民币|[平立]方|千克|公斤)"
)
_AMOUNT_PREFIXES = ("币", "值", "计", "额", "款", "金", "¥", "￥", ".", "．")


def redact_identifiers(text: str) -> str:
    """Replace each identifier in `text` with `REDACTED_NUMBER`. Amounts, dates and ranges are kept."""
    if "@" in text or "＠" in text:
        text = _EMAIL_PATTERN.sub(REDACTED_NUMBER, text)
    text = _PARTIAL_PLATE_PATTERN.sub(REDACTED_NUMBER, _PLATE_PATTERN.sub(REDACTED_NUMBER, text))
    text = _LABELED_IDENTIFIER_PATTERN.sub(_redact_labeled_values, text)
    return _IRREGULAR_NUMBER_PATTERN.sub(REDACTED_NUMBER, _LONG_NUMBER_PATTERN.sub(_redact_unless_quantity, text))


def _redact_labeled_values(match: re.Match[str]) -> str:
    return match[1] + re.sub("[^、和]+", REDACTED_NUMBER, match[2])


def _redact_unless_quantity(match: re.Match[str]) -> str:
    number, text = match[0], match.string
    if len(number) < 11 and text.endswith(_AMOUNT_PREFIXES, 0, match.start()):
        return number
    is_quantity = _UNIT_PATTERN.match(text, match.end()) and (
        len(number) < 11 or text[match.end()] == "元" or not number.isdecimal()
    )
    return number if _DATE_OR_RANGE_PATTERN.fullmatch(number) or (is_quantity and len(number) < 15) else REDACTED_NUMBER
