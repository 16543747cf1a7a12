"""Synthetic judgments for the demo and the tests. Every person, place and event in them is fictional."""

import tomllib
from collections.abc import Iterator
from datetime import date, timedelta
from importlib.resources import files
from itertools import cycle
from random import Random
from typing import Any

from cvplatform.demo.judgments.grammar import TemplateExpander

FAMILIES = ("violence", "traffic", "property", "office")  # charges in a family share scenarios, so are confusable
RULING_INTERVAL = 20
START_DATE = date(2016, 5, 1)  # the amount tiers are those in force for the three years from this date
DIGITS = "〇一二三四五六七八九"


def generate_judgments(count: int, seed: int = 1) -> Iterator[dict[str, str]]:
    """Yield `count` records of `id` and `text`, cycling through the charges. Every 20th is a ruling with no case."""
    common = _load_phrases("common")
    offenses = cycle(
        [common | family | offense for family in map(_load_phrases, FAMILIES) for offense in family["offence"]]
    )
    for number, phrases in zip(range(1, count + 1), offenses, strict=False):
        name = f"demo-{seed}-{number:04}"
        rng = Random(name)
        expander = TemplateExpander(phrases, rng)
        expander.bindings |= {"number": str(number)} | _generate_names(expander) | _generate_dates(rng)
        if "tier" in phrases:
            expander.bindings |= _split_amount(int(expander.expand("{tier.amount}")), rng)
        yield {"id": name, "text": expander.expand("{judgment}" if number % RULING_INTERVAL else "{ruling}")}


def _load_phrases(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__name__).joinpath(f"{name}.toml").read_text(encoding="utf-8"))


def _generate_names(expander: TemplateExpander) -> dict[str, str]:
    """Return a name for each role. Surnames are distinct, so that no name is a substring of another."""
    roles = expander.phrases["roles"]
    surnames = expander.rng.sample(expander.phrases["surnames"], len(roles))
    return {
        role: surname + expander.expand(given_name)
        for (role, given_name), surname in zip(roles.items(), surnames, strict=True)
    }


def _generate_dates(rng: Random) -> dict[str, str]:
    day = START_DATE + timedelta(rng.randrange(800))
    dates = {}
    for event, min_days, max_days in (
        ("day", 0, 0),
        ("day2", 3, 25),
        ("day3", 3, 25),
        ("held", 1, 9),
        ("tried", 60, 120),
    ):
        day += timedelta(rng.randint(min_days, max_days))
        dates[event] = f"{day.year}年{day.month}月{day.day}日"
    day += timedelta(rng.randint(10, 40))
    year = "".join(DIGITS[int(digit)] for digit in str(day.year))
    return dates | {
        "year": str(day.year),
        "signed": f"{year}年{_format_chinese_number(day.month)}月{_format_chinese_number(day.day)}日",
    }


def _format_chinese_number(number: int) -> str:
    tens, ones = divmod(number, 10)
    return ("", "十", "二十", "三十")[tens] + (DIGITS[ones] if ones else "")


def _split_amount(amount: int, rng: Random) -> dict[str, str]:
    """Return `amount` rounded to tens, and its division into three shares."""
    amount = round(amount, -1)
    first, second = (round(int(amount * rng.uniform(0.2, 0.4)), -1) for _ in range(2))
    return {"amount": str(amount), "share1": str(first), "share2": str(second), "share3": str(amount - first - second)}
