"""Create a system by name, or load a trained one."""

from pathlib import Path
from typing import Any

from modelzoo.errors import InputError
from modelzoo.i18n import Message
from modelzoo.systems.base import TrainableSystem
from modelzoo.systems.model_file import read_model_file
from modelzoo.systems.registry import get_spec


def create(name: str, preset: str = "", device: str = "cpu", **settings: Any) -> Any:
    """Return a new `System` of the class that `name` has. `settings` override those of `preset` or of the default."""
    spec = get_spec(name)
    return spec.build(spec.configure(preset, **settings), device)


def load(path: str | Path, device: str = "cpu") -> TrainableSystem[Any]:
    """Return the trained system that `save` wrote to `path`."""
    try:
        model = read_model_file(path)
        system: TrainableSystem[Any] = create(model.system, device=device, **model.settings)
        system.restore(model.state)
    except (KeyError, TypeError) as error:
        message = Message(
            "model_file.incomplete", "The model is incomplete, or from another version ({error}). Train it again."
        )
        raise InputError(message.format(error=repr(error))) from error
    return system
