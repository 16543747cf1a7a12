from collections.abc import Mapping
from dataclasses import dataclass, field
from pkgutil import resolve_name
from typing import Any

import pydantic

from modelzoo.errors import InputError, format_located_error
from modelzoo.i18n import OR, SENTENCES, Message, join_messages
from modelzoo.systems.base import System, SystemSettings
from modelzoo.validation_messages import describe_validation_error


class InvalidSettingsError(InputError):
    def __init__(self, causes: Mapping[str, str]) -> None:
        super().__init__(join_messages((format_located_error(*item) for item in causes.items()), SENTENCES))
        self.causes = causes  # keyed by setting name, so that a form can attach each to its field


@dataclass(frozen=True)
class SystemSpec:
    """A system's entry in the registry. Reading it imports neither the system nor torch."""

    name: str
    title: str  # the row label in the paper's tables
    implementation: str  # "module:Class"
    settings: type[SystemSettings] = SystemSettings
    # Overrides of the settings' defaults. The first preset is the default.
    presets: Mapping[str, Mapping[str, Any]] = field(default_factory=lambda: {"small": {}, "paper": {}})
    trainable: bool = True  # a `TrainableSystem`, which needs a train split
    neural: bool = False  # uses torch, and a GPU if available
    slow: bool = False  # trains for minutes or more, although it is not neural
    in_paper: bool = True  # appears in the paper's Table 2 or 3
    labelled: bool = False  # uses the case's charge as input

    @property
    def default_preset(self) -> str:
        return next(iter(self.presets))

    def configure(self, preset: str = "", /, **overrides: Any) -> SystemSettings:
        """Return the validated settings of `preset` with `overrides` applied."""
        if (preset := preset or self.default_preset) not in self.presets:
            message = Message("system.unknown_preset", "There is no preset {preset!r}; choose {options}.")
            raise InputError(message.format(preset=preset, options=join_messages(self.presets, OR)))
        if unknown := overrides.keys() - self.settings.model_fields.keys():
            message = Message("system.unknown_setting", "{system} has no setting {name!r}; it has {known}.")
            known = ", ".join(self.settings.model_fields)
            raise InputError(message.format(system=self.name, name=min(unknown), known=known))
        try:
            return self.settings(**{**self.presets[preset], **overrides})
        except pydantic.ValidationError as error:
            causes = {str(item["loc"][0]): describe_validation_error(item) for item in error.errors()}
            raise InvalidSettingsError(causes) from None

    def build(self, settings: SystemSettings, device: str = "cpu") -> System[Any]:
        system: System[Any] = resolve_name(self.implementation)(self.name, settings, device)
        return system
