"""The template syntax of the TOML phrase files in this package.

`[a|b]` is one of the alternatives, and `[3..9]` an integer in that range, sampled at each occurrence.
`{name}` is the phrase `name`, or one sampled from its list, and is constant within a judgment.
`{name.key}` is a value of one table sampled from the list `name`, so that the fact and the rationale agree on a detail.
`{name#2}` is a second, independent sample of `name`.
"""

import re
from collections.abc import Mapping
from random import Random
from typing import Any

CHOICE_PATTERN = re.compile(r"\[([^\[\]]*)\]")  # an innermost pair of brackets
RANGE_PATTERN = re.compile(r"(\d+)\.\.(\d+)")
SLOT_PATTERN = re.compile(r"\{([^{}]+)\}")


class TemplateExpander:
    """Expands the templates of one judgment, and caches the value of each slot in `bindings`."""

    def __init__(self, phrases: Mapping[str, Any], rng: Random) -> None:
        self.phrases = phrases
        self.rng = rng
        self.bindings: dict[str, Any] = {}

    def expand(self, template: str) -> str:
        while CHOICE_PATTERN.search(template):
            template = CHOICE_PATTERN.sub(lambda match: self._choose_option(match[1]), template)
        return SLOT_PATTERN.sub(lambda match: self._resolve_slot(match[1]), template)

    def _choose_option(self, options: str) -> str:
        if bounds := RANGE_PATTERN.fullmatch(options):
            return str(self.rng.randint(int(bounds[1]), int(bounds[2])))
        return self.rng.choice(options.split("|"))

    def _resolve_slot(self, slot: str) -> Any:
        if slot not in self.bindings:
            table, _, name = slot.rpartition(".")
            self.bindings[slot] = self._sample_entry(
                (self._resolve_slot(table) if table else self.phrases)[name.partition("#")[0]]
            )
        return self.bindings[slot]

    def _sample_entry(self, entry: Any) -> Any:
        if isinstance(entry, list):
            weights = [option.get("weight", 1) if isinstance(option, dict) else 1 for option in entry]
            (entry,) = self.rng.choices(entry, weights)
        return self.expand(entry) if isinstance(entry, str) else entry
