"""Compiles the translations, so that users need no gettext, and puts the templates inside a wheel's package."""

from pathlib import Path
from typing import Any

import polib
from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class ResourceBuildHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        for catalog in Path(self.root).glob("cvplatform/locale/*/LC_MESSAGES/*.po"):
            polib.pofile(str(catalog)).save_as_mofile(str(catalog.with_suffix(".mo")))
        if self.target_name == "wheel" and version == "standard":
            build_data["force_include"]["templates"] = "cvplatform/templates"
