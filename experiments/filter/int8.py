"""Products with a frozen matrix in 8-bit integers, forwards and backwards, which halves a training step on a CPU.

As at inference (`paraeval/models/onnx_graph.py`), each row has its own scale, and rows and weights are first turned by
the same Hadamard matrix, so that a few huge dimensions do not leave the others without precision.
"""

from __future__ import annotations

from typing import Any

import numba
import numpy as np
import torch

from paraeval.core.arrays import Array

_MIXED_TOGETHER = 8
_ZERO = 128
# Without VNNI, pairs of products are added in 16 bits, which weights over 64 could overflow.
_WEIGHT_RANGE = 127 if torch.cpu.get_capabilities().get("avx512_vnni") else 64


@numba.njit(fastmath=True, cache=True)  # type: ignore[untyped-decorator]
def _quantise(rows: Array, highest: int) -> tuple[Array, Array]:
    """Each row after a Walsh-Hadamard transform, as bytes around `_ZERO`, and the value of one step in it."""
    count, width = rows.shape
    integers = np.empty((count, width), np.uint8)
    steps = np.empty((count, 1), np.float32)
    mixed = np.empty(width, np.float32)
    for index in range(count):
        row = rows[index]
        for place in range(width):
            mixed[place] = row[place]
        half = width // 2
        while half >= width // _MIXED_TOGETHER:
            for start in range(0, width, 2 * half):
                left = mixed[start : start + half]
                right = mixed[start + half : start + 2 * half]
                for place in range(half):
                    left[place], right[place] = left[place] + right[place], left[place] - right[place]
            half //= 2
        # Floats without their sign are ordered as their bits are, and a maximum of integers is vectorised.
        bits = mixed.view(np.int32)
        peak = np.int32(1 << 26)
        for place in range(width):
            peak = max(peak, np.int32(bits[place] & 0x7FFFFFFF))
        step = np.float32(np.int32(peak).view(np.float32) / highest)
        per_step = np.float32(1) / step
        quantised = integers[index]
        for place in range(width):
            quantised[place] = np.uint8(np.int32(mixed[place] * per_step + np.float32(_ZERO + 0.5)))
        steps[index, 0] = step
    return integers, steps


class _Packed:
    def __init__(self, weight: Any) -> None:
        integers, steps = _quantise(weight.contiguous().numpy(), _WEIGHT_RANGE)
        signed = torch.from_numpy((integers ^ _ZERO).view(np.int8))
        self._weight = torch.ops.onednn.qlinear_prepack(signed, [1024, weight.shape[1]])
        self._steps = torch.from_numpy(steps[:, 0] / _MIXED_TOGETHER)
        self._zeros = torch.zeros(len(weight), dtype=torch.long)

    def product(self, rows: Any) -> Any:
        integers, steps = map(torch.from_numpy, _quantise(rows.detach().contiguous().numpy(), 127))
        operands = (integers, 1.0, _ZERO, self._weight, self._steps, self._zeros, None)
        return torch.ops.onednn.qlinear_pointwise(*operands, 1.0, 0, torch.float32, "none", [], "").mul_(steps)


class _Product(torch.autograd.Function):  # type: ignore[misc]
    @staticmethod
    def forward(context: Any, rows: Any, forwards: _Packed, backwards: _Packed, bias: Any) -> Any:
        context.backwards = backwards
        return forwards.product(rows).add_(bias)

    @staticmethod
    def backward(context: Any, gradient: Any) -> Any:
        return context.backwards.product(gradient), None, None, None


class Int8Linear:
    """Stands for `functional.linear` on a matrix of rows."""

    def __init__(self, weight: Any, bias: Any) -> None:
        self._operands = (_Packed(weight), _Packed(weight.T), bias)

    def __call__(self, rows: Any) -> Any:
        return _Product.apply(rows, *self._operands)
