"""A run's files: its checkpoints on the worker's disk, and its trained model in the site's storage."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.conf import settings
from django.core.files import File

from annotation.runs.models import Run
from modelzoo import systems
from modelzoo.errors import InputError
from modelzoo.i18n import Message
from modelzoo.systems.base import TrainableSystem


def make_checkpoint_directory(run: Run) -> Path:
    directory = _get_checkpoint_directory(run)
    directory.mkdir(parents=True, exist_ok=True)
    return directory


def _get_checkpoint_directory(run: Run) -> Path:
    return Path(settings.HOME, "checkpoints", str(run.pk))


def store_system(run: Run, system: TrainableSystem[Any]) -> None:
    """Save `system` as the model of `run`. On any failure, such as a full disk, delete the partial files."""
    path, storage = make_checkpoint_directory(run) / "trained.safetensors", run.model.storage
    run.model.delete(save=False)
    name = storage.get_available_name(f"models/{run.system}-{run.pk}.safetensors")
    try:
        system.save(path)
        with path.open("rb") as file:
            run.model.name = storage.save(name, File(file))
        run.save(update_fields=["model"])
    except BaseException:
        storage.delete(name)
        raise
    finally:
        path.unlink(missing_ok=True)


def open_model(run: Run) -> File[bytes]:
    try:
        return run.model.storage.open(run.model.name)
    except FileNotFoundError:
        message = Message(
            "run.model_missing",
            "The model of run {run} is not in the site's storage. Restore its file, or train it again.",
        )
        raise InputError(message.format(run=run.pk)) from None


def load_system(run: Run, device: str = "cpu") -> TrainableSystem[Any]:
    """Load the trained system of `run` through a local copy, since the storage may be remote."""
    with TemporaryDirectory() as directory:
        path = Path(directory) / "model.safetensors"
        with open_model(run) as stored, path.open("wb") as copy:
            shutil.copyfileobj(stored, copy)
        return systems.load(path, device)


def delete_checkpoints(run: Run) -> None:
    shutil.rmtree(_get_checkpoint_directory(run), ignore_errors=True)


def delete_run_files(run: Run) -> None:
    run.model.delete(save=False)
    delete_checkpoints(run)
