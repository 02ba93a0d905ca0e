"""A low-rank adapter (Hu et al., 2022) and a new classifier, which a model takes on as it loads."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open

from paraeval.core.arrays import Array
from paraeval.core.errors import ModelError, first_line

FORMAT = "1"


def read_tensors(path: Path) -> dict[str, Array]:
    """The trained weights in a file that ships with paraeval."""
    try:
        with safe_open(path, "numpy") as file:
            stated = (file.metadata() or {}).get("format")
            names = file.keys()
            tensors = {name: file.get_tensor(name).astype(np.float32) for name in names}
    except (OSError, SafetensorError) as error:
        raise ModelError(f"The adapter {path} is damaged ({first_line(error)}). Reinstall paraeval.") from error
    if stated != FORMAT:
        raise ModelError(f"The adapter {path} has format {stated}, not {FORMAT}. Reinstall paraeval.")
    return tensors


class Adapter:
    """The file holds `LAYER.down` and `LAYER.up` for each adapted layer, and whole tensors such as the heads."""

    def __init__(self, path: Path) -> None:
        self._tensors = read_tensors(path)

    def whole(self, name: str) -> Array | None:
        """A tensor that replaces the model's, or that the model lacks."""
        return self._tensors.get(name)

    def merged(self, name: str, tensor: Array) -> Array:
        """The model's tensor of this name, with the adapter's change if it has one."""
        if name in self._tensors:
            return np.asarray(self._tensors[name])
        layer = name.removesuffix(".weight")
        if f"{layer}.up" not in self._tensors:
            return tensor
        change: Array = self._tensors[f"{layer}.up"] @ self._tensors[f"{layer}.down"]
        change += tensor
        return change
