"""Encoding alone, in each runtime that could do it, and how near that is to the machine's matrix multiplication."""

from __future__ import annotations

import collections
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from benchmarks import texts
from benchmarks.timing import Row, call
from paraeval.core.arrays import Array
from paraeval.models.checkpoints import ROBERTA_LARGE, resolve
from paraeval.models.model_cache import available_cores
from paraeval.models.onnx_runtime import OnnxRuntime
from paraeval.models.runtime import Task
from paraeval.models.tokenizer import ModelTokenizer

_TASK = Task("states", 17)
_WIDTH = 1024
_PAIRS = 200
_OPERATIONS_A_TOKEN = _TASK.layer * 2 * 12 * _WIDTH**2
Batches = Sequence[tuple[Array, Array]]


def _batches() -> Batches:
    files = texts.quora(_PAIRS)
    by_length = collections.defaultdict(list)
    for row in ModelTokenizer(resolve(ROBERTA_LARGE))(
        [f" {text}" for text in dict.fromkeys(files["src"] + files["preds"])]
    ):
        by_length[len(row.ids)].append(row.ids)
    parts = (np.array_split(rows, math.ceil(len(rows) * length / 512)) for length, rows in by_length.items())
    return sorted(((ids, np.zeros_like(ids)) for split in parts for ids in split), key=lambda batch: -batch[0].size)


def _ctranslate2(folder: Path, compute: str) -> Callable[[Batches], list[Array]]:
    import ctranslate2
    import transformers

    if not (folder / "converted").exists():
        source = resolve(ROBERTA_LARGE).folder()
        transformers.AutoModel.from_pretrained(source, num_hidden_layers=_TASK.layer).save_pretrained(folder / "cut")
        transformers.AutoTokenizer.from_pretrained(source).save_pretrained(folder / "cut")
        ctranslate2.converters.TransformersConverter(str(folder / "cut")).convert(str(folder / "converted"))
    cores = available_cores()
    encoder = ctranslate2.Encoder(str(folder / "converted"), compute_type=compute, inter_threads=cores, intra_threads=1)

    def run(batches: Batches) -> list[Array]:
        with ThreadPoolExecutor(cores) as pool:
            return list(
                pool.map(lambda batch: np.array(encoder.forward_batch(batch[0].tolist()).last_hidden_state), batches)
            )

    return run


def _multiplication_limit() -> float:
    """The best rate of NumPy's BLAS on large square matrices, in operations a second."""
    matrix = np.random.default_rng(0).random((4096, 4096), np.float32)
    return 2 * 4096**3 / min(call(lambda: matrix @ matrix)[0] for _ in range(4))


def compare(folder: Path) -> Iterator[Row]:
    from paraeval.models.torch_runtime import TorchRuntime

    batches = _batches()
    checkpoint = resolve(ROBERTA_LARGE)
    limit = _multiplication_limit()
    operations = _OPERATIONS_A_TOKEN * sum(ids.size for ids, _ in batches)
    runtimes: dict[str, Callable[[], Callable[[Batches], Iterable[Array]]]] = {
        "torch, fp32": lambda: TorchRuntime(checkpoint, _TASK, device="cpu", half=False).run,
        "ONNX Runtime, fp32": lambda: _onnx(int8=False),
        "ONNX Runtime, int8": lambda: _onnx(int8=True),
        "CTranslate2, fp32": lambda: _ctranslate2(folder, "float32"),
        "CTranslate2, int8": lambda: _ctranslate2(folder, "int8"),
    }
    first: tuple[float, Array] | None = None
    for name, load in runtimes.items():
        seconds, states = _timed(load(), batches)
        first = first or (seconds, states)
        rate = operations / seconds
        likeness = np.corrcoef(states, first[1])[0, 1]
        checked = (
            f"{rate / 1e9:.0f} GFLOPS, {rate / limit:.0%} of BLAS's {limit / 1e9:.0f}; states' Pearson {likeness:.4f}"
        )
        yield Row(f"{name}, {_PAIRS} pairs", seconds, "torch", first[0], checked)


def _onnx(*, int8: bool) -> Callable[[Batches], Iterator[Array]]:
    runtime = OnnxRuntime.load(resolve(ROBERTA_LARGE), _TASK, int8=int8, threads=available_cores())
    assert runtime
    return runtime.run


def _timed(run: Callable[[Batches], Iterable[Array]], batches: Batches) -> tuple[float, Array]:
    list(run(batches[-2:]))
    return call(lambda: np.concatenate([states.ravel() for states in run(batches)]))
