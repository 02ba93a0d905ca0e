"""A checkpoint's tensors, mapped from its safetensors file and read only when touched."""

from __future__ import annotations

import json
import re

import numpy as np

from paraeval.core.arrays import Array
from paraeval.core.errors import ModelError, first_line
from paraeval.models.adapter import Adapter
from paraeval.models.checkpoints import Checkpoint

_TYPES = {"F32": np.float32, "F16": np.float16}


class Weights:
    """Looks tensors up by their name inside the base model. The safetensors library would copy each one."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._path = checkpoint.folder() / "model.safetensors"
        try:
            data = np.asarray(np.memmap(self._path, dtype=np.uint8, mode="c"))
            end = 8 + int.from_bytes(data[:8].tobytes(), "little")
            header = json.loads(data[8:end].tobytes())
            header.pop("__metadata__", None)
        except (OSError, ValueError) as error:
            raise self._damaged(first_line(error)) from error
        self._data = data[end:]
        self._adapter = Adapter(checkpoint.adapter) if checkpoint.adapter else None
        self._entries = {_plain(name): entry for name, entry in header.items()}

    @property
    def readable(self) -> bool:
        """NumPy has no bfloat16 or fp8."""
        return not any(entry["dtype"].startswith(("BF", "F8", "F64")) for entry in self._entries.values())

    def __call__(self, name: str) -> Array:
        if self._adapter and (whole := self._adapter.whole(name)) is not None:
            return whole
        if name not in self._entries:
            raise ModelError(f"{self._path} has no tensor {name}. Choose a model that was trained for this job.")
        entry = self._entries[name]
        start, end = entry["data_offsets"]
        if end > len(self._data):
            raise self._damaged("it ends early")
        tensor = self._data[start:end].view(_TYPES[entry["dtype"]]).reshape(entry["shape"])
        # It may lie unaligned, as in roberta-large. NumPy reads it so, and the runtime makes a copy of its own.
        tensor = tensor.astype(np.float32, copy=False)
        return self._adapter.merged(name, tensor) if self._adapter else tensor

    def _damaged(self, reason: str) -> ModelError:
        return ModelError(f"{self._path} is damaged ({reason}). Save or download the model again.")


def _plain(name: str) -> str:
    name = re.sub(r"^(bert|roberta|deberta|transformer)\.", "", name)
    return name.replace("LayerNorm.gamma", "LayerNorm.weight").replace("LayerNorm.beta", "LayerNorm.bias")
