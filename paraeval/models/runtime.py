"""What both runtimes share: the tasks that a model can be given, its weights, and an adapter on them.

An adapter is a low-rank change (Hu et al., 2022) with a new classifier, which a model takes on as it loads.
"""

from __future__ import annotations

import json
import mmap
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Protocol

import numpy as np
from safetensors import SafetensorError, safe_open

from paraeval.core.arrays import Array
from paraeval.core.errors import ModelError, first_line
from paraeval.models.checkpoints import Checkpoint

FORMAT = "1"

_TYPES = {"F32": np.float32, "F16": np.float16}


@dataclass(frozen=True)
class Task:
    """`states` after `layer` layers, input `embeddings`, logits of `classes`, or token `surprisal` in nats.

    `tags` gives the logits of the classes, and then one for each token from an adapter's tagger, which reads the
    states that enter the last layer. `bears_int8` makes int8 its precision on a CPU, unless the run names one.

    With `vocabulary`, surprisal is normalised over that many of the first (most frequent) tokens and
    the token that came, which spares most of the output layer.
    """

    kind: Literal["states", "embeddings", "classes", "tags", "surprisal"]
    layer: int = 0
    vocabulary: int | None = None
    bears_int8: bool = False


class Runtime(Protocol):
    batch_tokens: int

    def run(self, batches: Sequence[tuple[Array, Array]]) -> Iterable[Array]:
        """For each batch of token ids and types, a result whose first axis runs over its texts."""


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


class Weights:
    """Looks tensors up by their name inside the base model. The safetensors library would copy each one.

    Each is mapped from the file by itself, so that it leaves memory as soon as it has been used.
    """

    def __init__(self, checkpoint: Checkpoint) -> None:
        self._path = checkpoint.folder() / "model.safetensors"
        self.file = self._path.resolve()
        try:
            data = np.memmap(self.file, dtype=np.uint8, mode="r")
            self._start = 8 + int.from_bytes(data[:8].tobytes(), "little")
            header = json.loads(data[8 : self._start].tobytes())
            header.pop("__metadata__", None)
        except (OSError, ValueError) as error:
            raise self._damaged(first_line(error)) from error
        self._size = len(data) - self._start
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
        if end > self._size:
            raise self._damaged("it ends early")
        mapped = np.memmap(self.file, _TYPES[entry["dtype"]], "r", self._start + start, tuple(entry["shape"]))
        tensor = mapped.astype(np.float32, copy=False)
        return self._adapter.merged(name, tensor) if self._adapter else tensor

    def place_of(self, tensor: object) -> dict[str, str] | None:
        """Where a tensor lies in `file`, as ONNX says it, if it is whole and unchanged."""
        if isinstance(tensor, np.memmap) and isinstance(tensor.base, mmap.mmap):
            return {"location": self.file.name, "offset": str(tensor.offset), "length": str(tensor.nbytes)}
        return None

    def _damaged(self, reason: str) -> ModelError:
        return ModelError(f"{self._path} is damaged ({reason}). Save or download the model again.")


def _plain(name: str) -> str:
    name = re.sub(r"^(bert|roberta|deberta|transformer)\.", "", name)
    return name.replace("LayerNorm.gamma", "LayerNorm.weight").replace("LayerNorm.beta", "LayerNorm.bias")
