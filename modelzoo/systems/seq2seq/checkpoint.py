"""The complete state of a training run in one safetensors file."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor

from modelzoo.errors import InputError
from modelzoo.i18n import Message
from modelzoo.systems.seq2seq.schedule import Progress


@dataclass(frozen=True)
class Checkpoint:
    path: Path
    fingerprint: str  # hash of the system name, settings and cases; prevents resuming a different run

    def write(self, tensors: dict[str, Tensor], progress: Progress) -> None:
        """Write the checkpoint atomically, so that a crash leaves the previous one intact."""
        temporary_path = self.path.with_name(self.path.name + ".partial")
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            save_file(
                tensors, temporary_path, {"fingerprint": self.fingerprint, "progress": json.dumps(asdict(progress))}
            )
            temporary_path.replace(self.path)
        except SafetensorError as error:
            raise InputError(
                Message(
                    "neural.checkpoint_write_failed",
                    "Could not write a checkpoint; free some disk space and try again ({error}).",
                ).format(error=error)
            ) from None
        finally:
            temporary_path.unlink(missing_ok=True)

    def load_into(self, tensors: dict[str, Tensor]) -> Progress | None:
        """Copy the stored values into `tensors` and return the stored progress.

        Return None and leave `tensors` unchanged if the file is missing, corrupt or has a different fingerprint.
        """
        try:
            file = safe_open(self.path, framework="pt")
        except (FileNotFoundError, SafetensorError):
            return None
        with file:
            header = file.metadata() or {}
            if header.get("fingerprint") != self.fingerprint:
                return None
            for name, tensor in tensors.items():
                tensor.copy_(file.get_tensor(name))
            return Progress(**json.loads(header["progress"]))
