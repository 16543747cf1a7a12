"""Extraction of numbers with units: money, drugs, timber, land and guns."""

import re
from enum import StrEnum
from typing import NamedTuple

import cn2an

from modelzoo.evidence.spans import TextSpan


class Unit(StrEnum):
    YUAN = "元"
    GRAMS = "克"
    CUBIC_METERS = "立方米"
    MU = "亩"
    GUNS = "支"


class Quantity(NamedTuple):
    unit: Unit
    value: float
    span: TextSpan


# Approximate yuan per unit of currency, accurate enough to determine a tier.
_EXCHANGE_RATES = {
    "美元": 6.5,
    "美金": 6.5,
    "欧元": 8.0,
    "港元": 0.85,
    "港币": 0.85,
    "英镑": 9.0,
    "澳元": 5.0,
    "加元": 5.0,
    "日元": 0.06,
}
_UNITS = {
    "元": (Unit.YUAN, 1.0),
    **dict.fromkeys(_EXCHANGE_RATES, (Unit.YUAN, 1.0)),
    "克": (Unit.GRAMS, 1.0),
    "g": (Unit.GRAMS, 1.0),
    "千克": (Unit.GRAMS, 1000.0),
    "公斤": (Unit.GRAMS, 1000.0),
    "立方米": (Unit.CUBIC_METERS, 1.0),
    "m3": (Unit.CUBIC_METERS, 1.0),
    "m³": (Unit.CUBIC_METERS, 1.0),
    "亩": (Unit.MU, 1.0),
    "公顷": (Unit.MU, 15.0),
    "支": (Unit.GUNS, 1.0),
}
_CURRENCY_PATTERN = re.compile("|".join(_EXCHANGE_RATES))
_MULTIPLIERS = {"": 1, "千": 1e3, "万": 1e4, "亿": 1e8}
_ARABIC = r"(?<![\d.．])(\d{1,12}(?:[,，]\d{3,4}(?![\d年])){0,4}(?:[.．]\d{1,8})?) ?[余多]?([万亿]|千(?=[余多]?元)|)"
_DIGITS = "一二两三四五六七八九十壹贰叁肆伍陆柒捌玖拾"
_CHINESE = rf"(?<![\d第数几])([{_DIGITS}][{_DIGITS}零百千佰仟万亿]{{0,12}})"
_BARE_MULTIPLIER = "(?<=[万亿])(?![股吨只斤张个条件次余多平人册支粒公立日韩台方度米株棵份])"  # 收受30万 is money
_QUANTITY_PATTERN = re.compile(f"(?:{_ARABIC}|{_CHINESE})[余多]?({'|'.join(_UNITS)}|{_BARE_MULTIPLIER})")
UPPER_BOUND, LOWER_BOUND = "不满", "以上"
_GUN_PATTERN = re.compile("[枪铳]")


def find_quantities(text: str) -> list[Quantity]:
    quantities = []
    for match in _QUANTITY_PATTERN.finditer(text):
        digits, multiplier, numeral, unit_text = match.groups()
        unit, factor = _UNITS[unit_text or "元"]
        span = TextSpan(*match.span())
        if unit is Unit.GUNS and not _GUN_PATTERN.search(text, max(0, span.start - 6), span.end + 8):
            continue
        value = (
            float(re.sub("[,，]", "", digits).replace("．", ".")) * _MULTIPLIERS[multiplier]
            if digits
            else parse_number(numeral)
        )
        if value:
            rate = _EXCHANGE_RATES.get(get_currency(text, span), 1.0) if unit is Unit.YUAN else 1.0
            quantities.append(Quantity(unit, round(value * factor * rate, 4), span))
    return quantities


def get_bound_type(text: str, quantity: Quantity) -> str:
    """Return `UPPER_BOUND` or `LOWER_BOUND` if `quantity` is a bound in `text`, or "" if it is an exact value."""
    if text.endswith(UPPER_BOUND, 0, quantity.span.start) or text.startswith("以下", quantity.span.end):
        return UPPER_BOUND
    return LOWER_BOUND if text.startswith(LOWER_BOUND, quantity.span.end) else ""


def get_currency(text: str, span: TextSpan) -> str:
    """Return the foreign currency of the amount at `span`, or "" for yuan."""
    match = _CURRENCY_PATTERN.search(text, max(0, span.start - 2), span.end + 2)
    return match[0] if match else ""


def parse_number(numeral: str) -> float:
    """Parse Arabic digits or a Chinese numeral. Return 0 for an invalid numeral, such as 三四."""
    try:
        return float(numeral if numeral.isdecimal() else cn2an.cn2an(numeral, "normal"))
    except (ValueError, KeyError):
        return 0.0
