"""The format of model files: one safetensors file, which contains no executable code."""

import json
import math
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save_file

from modelzoo.errors import InputError
from modelzoo.i18n import Message

MODEL_FORMAT = "courtview-model/1"
REVISION = 2  # of the contents; increment it with each new step in `upgrade_model`
DATA_ARRAY_NAME = "data.json"  # the header has a size limit, so the JSON data is stored as a byte array


@dataclass
class ModelState:
    """The serializable result of training."""

    arrays: dict[str, NDArray[Any]] = field(default_factory=dict)
    data: dict[str, Any] = field(default_factory=dict)  # must be JSON-serializable

    @classmethod
    def from_parts(cls, **parts: "ModelState") -> "ModelState":
        """Merge `parts`, prefixing each array's name with the name of its part."""
        arrays = {f"{name}/{key}": array for name, part in parts.items() for key, array in part.arrays.items()}
        return cls(arrays, {name: part.data for name, part in parts.items()})

    def get_part(self, name: str) -> "ModelState":
        """Return the state that was passed to `from_parts` as `name`."""
        prefix = f"{name}/"
        arrays = {key.removeprefix(prefix): array for key, array in self.arrays.items() if key.startswith(prefix)}
        return ModelState(arrays, self.data[name])


class ModelFile(NamedTuple):
    system: str
    settings: dict[str, Any]
    state: ModelState


def write_model_file(path: str | Path, model: ModelFile) -> None:
    header = {
        "format": MODEL_FORMAT,
        "revision": str(REVISION),
        "system": model.system,
        "settings": json.dumps(model.settings),
    }
    data = np.frombuffer(json.dumps(model.state.data, ensure_ascii=False).encode(), dtype=np.uint8)
    arrays = {name: np.ascontiguousarray(array) for name, array in model.state.arrays.items()}
    save_file({**arrays, DATA_ARRAY_NAME: data}, path, metadata=header)


def read_model_file(path: str | Path) -> ModelFile:
    """Return the contents of `path`, upgraded to `REVISION`."""
    try:
        with safe_open(path, framework="numpy") as file:
            header = file.metadata() or {}
            if header.get("format") != MODEL_FORMAT:
                message = Message("model_file.wrong_format", "{path} is not a model in the format {format}.")
                raise InputError(message.format(path=path, format=MODEL_FORMAT))
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a mapping)
    except SafetensorError as error:
        message = Message("model_file.corrupt", "{path} is damaged or not a model: {error}")
        raise InputError(message.format(path=path, error=error)) from None
    if (revision := int(header.get("revision", 1))) > REVISION:
        message = Message("model_file.too_new", "{path} was saved by a later version of CourtView. Upgrade this one.")
        raise InputError(message.format(path=path))
    state = ModelState(arrays, json.loads(arrays.pop(DATA_ARRAY_NAME).tobytes()))
    model = ModelFile(header["system"], json.loads(header["settings"]), state)
    upgrade_model(model, revision)
    return model


def upgrade_model(model: ModelFile, revision: int) -> None:
    """Upgrade `model` in place from `revision`. No other code knows about older files."""
    if revision < 2 and "length_penalty" in model.settings:  # a neural system; version 0.1.0 lacked these features
        disabled = {"first_vectors": "random", "guided_attention": 0, "long_memory": False, "length_reward": 0}
        model.settings.update(disabled | model.settings)
        model.state.arrays.setdefault("fitted_reward", np.array([math.inf]))
