"""The loaded models of one process, and the encoder states and tags that they have already produced."""

from __future__ import annotations

import ctypes
import functools
import hashlib
import itertools
import math
import os
from collections import OrderedDict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from paraeval.core.arrays import Array
from paraeval.core.errors import InputError, ModelError
from paraeval.models.checkpoints import Checkpoint
from paraeval.models.runtime import Runtime, Task
from paraeval.models.tokenizer import Encoded, ModelTokenizer

_REMEMBERED_BYTES = 512 << 20
_REMEMBERED_TAG_BYTES = 128 << 20
_BYTES_PER_ENTRY = 400
"""What Python spends on a key, an array and their place in a dictionary."""


@dataclass(frozen=True)
class Encoder:
    """All that decides the token states of a text."""

    checkpoint: Checkpoint
    task: Task
    prefix: str = ""
    limit: int | None = None

    def spaced(self, text: str) -> str:
        """The text as the tokenizer gets it."""
        return self.prefix + text if text else ""


@dataclass(frozen=True, slots=True)
class States:
    ids: Array
    vectors: Array
    truncated: bool


class StateStore(Protocol):
    def load_states(self, encoder: str, texts: Sequence[str]) -> dict[str, bytes]: ...

    def save_states(self, encoder: str, states: dict[str, bytes]) -> None: ...


class _RecentTags(OrderedDict[tuple[Checkpoint, Task, str], Array]):
    """The latest results of the task `tags`, by a digest of their tokens."""

    size = 0

    def remember(self, key: tuple[Checkpoint, Task, str], row: Array) -> None:
        if key not in self:
            self[key] = row
            self.size += row.nbytes + _BYTES_PER_ENTRY
        self.move_to_end(key)
        while self.size > _REMEMBERED_TAG_BYTES:
            self.size -= self.popitem(last=False)[1].nbytes + _BYTES_PER_ENTRY


def _digest(text: Encoded) -> str:
    return hashlib.blake2b(np.array([text.ids, text.types], np.int64).tobytes(), digest_size=16).hexdigest()


def available_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    asked = os.environ.get("OMP_NUM_THREADS", "")
    return min(cores, int(asked)) if asked.isdigit() and int(asked) else cores


@functools.cache
def has_cuda() -> bool:
    try:  # Without a driver, spare the import of torch.
        ctypes.CDLL("nvcuda.dll" if os.name == "nt" else "libcuda.so.1")
    except OSError:
        return False
    import torch

    if not torch.cuda.is_available():
        return False
    try:  # torch also calls a GPU available that is too old for its kernels.
        torch.ones(1, device="cuda").add(1).item()
    except RuntimeError as error:
        return "no kernel image" not in str(error)  # Loading a model reports any other fault, such as a full GPU.
    return True


def choose_device(device: str, precision: str) -> str:
    if precision == "int8":
        if device == "cuda":
            raise InputError("int8 runs on the CPU only. Use --precision fp16 with CUDA.")
        return "cpu"
    if device == "cuda" and not has_cuda():
        raise InputError(
            "CUDA is not available to torch here. Use --device cpu, or install a torch built for your GPU."
        )
    chosen = "cuda" if device != "cpu" and has_cuda() else "cpu"
    if precision == "fp16" and chosen == "cpu":
        raise InputError("fp16 needs CUDA. On a CPU, use --precision int8.")
    return chosen


def choose_precision(device: str, precision: str, bears_int8: bool) -> str:
    """What `auto` stands for."""
    if precision != "auto":
        return precision
    is_on_cpu = bears_int8 and (device == "cpu" or (device == "auto" and not has_cuda()))
    return "int8" if is_on_cpu else "fp32"


def _of_equal_length(lengths: Sequence[int], batch_tokens: int) -> list[Array]:
    """The indexes of the texts in each batch, longest texts first."""
    longest_first = sorted(range(len(lengths)), key=lambda index: -lengths[index])
    groups: list[Array] = []
    for length, run in itertools.groupby(longest_first, key=lengths.__getitem__):
        members = np.array(list(run))
        texts_in_batch = max(1, batch_tokens // length)
        groups += np.array_split(members, math.ceil(len(members) / texts_in_batch))
    return groups


class ModelCache:
    """Loads each model on first use and keeps it.

    `store` is the cache, where one is on. `on_batch` is told how many texts of a call are done, and of how many.
    """

    def __init__(self, device: str = "auto", precision: str = "auto", threads: int | None = None) -> None:
        self.device = device
        self.precision = precision
        self.store: StateStore | None = None
        self.on_batch: Callable[[int, int], None] | None = None
        self._threads = threads or available_cores()
        self._tokenizers: dict[Checkpoint, ModelTokenizer] = {}
        self._runtimes: dict[tuple[Checkpoint, Task], Runtime] = {}
        self._states: OrderedDict[tuple[Encoder, str], States] = OrderedDict()
        self._state_bytes = 0
        self._tags = _RecentTags()
        self._stores_tags = False

    def for_rereading(self) -> ModelCache:
        """A cache with no model loaded, which recalls the tags of this one. It keeps the tags it uses in `store`."""
        other = ModelCache(self.device, self.precision, self._threads)
        other.store = self.store
        other._tags = self._tags
        other._stores_tags = True
        return other

    def precision_for(self, bears_int8: bool) -> str:
        return choose_precision(self.device, self.precision, bears_int8)

    def tokenizer(self, checkpoint: Checkpoint) -> ModelTokenizer:
        if checkpoint not in self._tokenizers:
            self._tokenizers[checkpoint] = ModelTokenizer(checkpoint)
        return self._tokenizers[checkpoint]

    def run(self, checkpoint: Checkpoint, task: Task, texts: Sequence[Encoded]) -> list[Array]:
        """One result for each text, in order. Recent tags are recalled, since `--sentences` asks for them again."""
        if task.kind != "tags":
            return self._run(checkpoint, task, texts)
        digests = list(map(_digest, texts))
        found = {each: self._tags[checkpoint, task, each] for each in digests if (checkpoint, task, each) in self._tags}
        store = self.store if self._stores_tags else None
        name = repr((checkpoint.label, task, self.precision_for(task.bears_int8))) if store else ""
        stored = store.load_states(name, digests) if store else {}
        found |= {digest: np.frombuffer(data, np.float32) for digest, data in stored.items()}
        new = {digest: text for digest, text in zip(digests, texts, strict=True) if digest not in found}
        found.update(zip(new, self._run(checkpoint, task, list(new.values())), strict=True))
        for digest, row in found.items():
            self._tags.remember((checkpoint, task, digest), row)
        if store:
            store.save_states(name, {each: found[each].astype(np.float32).tobytes() for each in found.keys() - stored})
        return [found[digest] for digest in digests]

    def _run(self, checkpoint: Checkpoint, task: Task, texts: Sequence[Encoded]) -> list[Array]:
        """A batch holds texts of one length, so nothing is padded."""
        if not texts:
            return []
        runtime = self._runtime(checkpoint, task)
        groups = _of_equal_length([len(text.ids) for text in texts], runtime.batch_tokens)
        batches = [
            (np.array([texts[i].ids for i in group], np.int64), np.array([texts[i].types for i in group], np.int64))
            for group in groups
        ]
        results: dict[int, Array] = {}
        for group, rows in zip(groups, runtime.run(batches), strict=True):
            if not np.isfinite(rows).all():
                raise ModelError(f"{checkpoint.name} gave values that are not finite. Use --precision fp32.")
            results.update(zip(group.tolist(), (row.copy() for row in rows), strict=True))
            if self.on_batch:
                self.on_batch(len(results), len(texts))
        return [results[index] for index in range(len(texts))]

    def states(self, encoder: Encoder, texts: Sequence[str], lasting: Collection[str] = ()) -> dict[str, States]:
        """Token states by text. Those of `lasting` texts, which other systems will share, are kept on disk."""
        found = {text: self._states[encoder, text] for text in texts if (encoder, text) in self._states}
        missing = [text for text in dict.fromkeys(texts) if text not in found]
        if missing:
            found.update(self._encode(encoder, missing, lasting))
        for text, states in found.items():
            self._remember((encoder, text), states)
        return found

    def _encode(self, encoder: Encoder, texts: list[str], lasting: Collection[str]) -> dict[str, States]:
        spaced = list(map(encoder.spaced, texts))
        encoded = dict(zip(texts, self.tokenizer(encoder.checkpoint)(spaced, limit=encoder.limit), strict=True))
        vectors = {text: np.zeros((0, 1), np.float32) for text in texts if not encoded[text].ids}
        precision = self.precision_for(encoder.task.bears_int8)
        name = repr((encoder.checkpoint.label, encoder.task, encoder.prefix, encoder.limit, precision))
        if self.store:
            for text, data in self.store.load_states(name, texts).items():
                vectors[text] = np.frombuffer(data, np.float32).reshape(len(encoded[text].ids), -1)
        new = [text for text in texts if text not in vectors]
        vectors.update(zip(new, self.run(encoder.checkpoint, encoder.task, [encoded[t] for t in new]), strict=True))
        if self.store:
            self.store.save_states(name, {text: vectors[text].tobytes() for text in new if text in lasting})
        return {
            text: States(np.array(row.ids, np.int64), vectors[text], row.truncated) for text, row in encoded.items()
        }

    def _remember(self, key: tuple[Encoder, str], states: States) -> None:
        if key not in self._states:
            self._states[key] = states
            self._state_bytes += states.vectors.nbytes
        self._states.move_to_end(key)
        while self._state_bytes > _REMEMBERED_BYTES:
            self._state_bytes -= self._states.popitem(last=False)[1].vectors.nbytes

    def _runtime(self, checkpoint: Checkpoint, task: Task) -> Runtime:
        if (checkpoint, task) not in self._runtimes:
            self._runtimes[checkpoint, task] = self._load(checkpoint, task)
        return self._runtimes[checkpoint, task]

    def _load(self, checkpoint: Checkpoint, task: Task) -> Runtime:
        device = choose_device(self.device, self.precision)
        int8 = self.precision_for(task.bears_int8) == "int8"
        lookup = task.kind == "embeddings"
        if device == "cpu" and not lookup:
            from paraeval.models.onnx_runtime import OnnxRuntime

            if runtime := OnnxRuntime.load(checkpoint, task, int8=int8, threads=self._threads):
                return runtime
            if int8:
                raise ModelError(
                    f"{checkpoint.name} cannot run in int8, which takes BERT and RoBERTa encoders, DeBERTa-v3 "
                    "classifiers and GPT-2, saved as safetensors. Use --precision fp32."
                )
        from paraeval.models.torch_runtime import TorchRuntime

        half = self.precision == "fp16" and not lookup
        return TorchRuntime(checkpoint, task, device=device, half=half, threads=self._threads)
