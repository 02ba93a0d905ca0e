"""A small builder of ONNX graphs from a checkpoint's weights, in fp32 or int8."""

from __future__ import annotations

import functools
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import onnxruntime

from paraeval.core.arrays import Array
from paraeval.models.onnx_format import encode_model, encode_node, encode_tensor, encode_value
from paraeval.models.runtime import Weights

_RANGE = 127
_ZERO = np.uint8(128)  # Of an unsigned byte.
# A few dimensions of a transformer's states are huge, and would leave the rest no precision. Turning states and
# weights by the same orthogonal matrix keeps their product and spreads those dimensions over their neighbours.
_MIXED_TOGETHER = 32
_ROWS_AT_ONCE = 64  # Of a weight matrix, so that the passes over them stay in the processor's cache.
_INLINE_BYTES = 1024
_OPSETS = {"": 18, "com.microsoft": 1}
_MICROSOFT_OPS = ("MatMulIntegerToFloat", "FusedMatMul", "BiasGelu", "FastGelu")


def _hadamard(width: int) -> Array:
    """An orthogonal matrix with entries of equal size, whose own size divides `width`."""
    places = np.arange(math.gcd(width, _MIXED_TOGETHER))
    return np.asarray((-1.0) ** np.bitwise_count(places[:, None] & places) / math.sqrt(len(places)), np.float32)


@functools.cache
def _signed_weights_are_exact() -> bool:
    """With VNNI they are twice as fast as unsigned ones. An x86 without it adds in 16 bits, and overflows."""
    rows, weight = np.full((4, 4), 255, np.uint8), np.full((4, 4), _RANGE, np.int8)
    node = encode_node("MatMulInteger", ["rows", "weight"], "product", {})
    values = [encode_value("rows", np.uint8)], [encode_value("product", np.int32)]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    model = encode_model([node], [encode_tensor("weight", weight)], *values, _OPSETS)
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    return np.array_equal(session.run(None, {"rows": rows})[0], rows.astype(int) @ weight)


def _quantised_weight(weight: Array) -> tuple[Array, Array, np.integer]:
    """The mixed rows as columns of bytes, the value of one step in each, and the byte that stands for 0.

    Whether they are signed or not, every processor gets the same products from them.
    """
    zero = np.int8(0) if _signed_weights_are_exact() else _ZERO
    width = weight.shape[1]
    mixing = _hadamard(width)
    integers = np.empty(weight.shape[::-1], zero.dtype)
    steps = np.empty(len(weight), np.float32)
    for part in (slice(start, start + _ROWS_AT_ONCE) for start in range(0, len(weight), _ROWS_AT_ONCE)):
        mixed = (weight[part].reshape(-1, len(mixing)) @ mixing).reshape(-1, width)
        steps[part] = np.maximum(np.maximum(mixed.max(axis=1), -mixed.min(axis=1)), 1e-12) / _RANGE
        mixed /= steps[part, None]
        integers[:, part] = (np.rint(mixed, out=mixed).astype(np.int8).view(zero.dtype) ^ zero).T
    return integers, steps, zero


class OnnxGraph:
    """Values are named by strings. Token states are matrices with one row for each token of the batch.

    Large constants are not serialised. The runtime finds them in the checkpoint's file, or else in `in_memory`.
    """

    def __init__(self, weight: Weights, int8: bool) -> None:
        self.weight = weight
        self.int8 = int8
        self.in_memory: dict[str, Array] = {}
        self._quantised: dict[str, tuple[str, str]] = {}
        self._nodes: list[bytes] = []
        self._inputs: list[bytes] = []
        self._constants: list[bytes] = []

    def input(self, name: str, kind: type = np.int64) -> str:
        self._inputs.append(encode_value(name, kind))
        return name

    def constant(self, value: Any) -> str:
        name = f"c{len(self._constants)}"
        array = np.asarray(value, dtype=np.float32 if isinstance(value, float) else None)
        place = None
        if array.nbytes > _INLINE_BYTES and not (place := self.weight.place_of(value)):
            place = {"location": "memory"}
            self.in_memory[name] = np.ascontiguousarray(array)
        self._constants.append(encode_tensor(name, array, place))
        return name

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node. An input that is not a name becomes a constant."""
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        output = f"v{len(self._nodes)}"
        domain = "com.microsoft" if kind in _MICROSOFT_OPS else ""
        self._nodes.append(encode_node(kind, names, output, attributes, domain))
        return output

    def product(self, rows: str, weight: Array, *, exact: bool = False) -> str:
        """`rows @ weight.T`. In int8 each token has its own scale, so its neighbours cannot move it."""
        if exact or not self.int8:
            return self.op("Gemm", rows, weight, transB=1)
        if rows not in self._quantised:
            self._quantised[rows] = self._quantise(rows, weight.shape[1])
        integers, step = self._quantised[rows]
        weight_integers, weight_steps, zero = _quantised_weight(np.asarray(weight))
        in_steps = self.op("MatMulIntegerToFloat", integers, weight_integers, 1.0, weight_steps, _ZERO, zero)
        return self.op("Mul", in_steps, step)

    def _quantise(self, rows: str, width: int) -> tuple[str, str]:
        """The mixed rows as bytes, and the value of one step in each."""
        op = self.op
        mixing = _hadamard(width)
        mixed = op("Reshape", op("MatMul", op("Reshape", rows, [-1, len(mixing)]), mixing), [-1, width])
        peak = op("Max", op("ReduceMax", mixed, [1]), op("Neg", op("ReduceMin", mixed, [1])), 1e-12)
        step = op("Mul", peak, 1 / _RANGE)
        steps = op("Reshape", step, [-1])
        return op("QuantizeLinear", mixed, steps, op("Expand", _ZERO, op("Shape", steps)), axis=0), step

    def linear(self, rows: str, name: str, *, exact: bool = False) -> str:
        product = self.product(rows, self.weight(f"{name}.weight"), exact=exact)
        return self.op("Add", product, self.weight(f"{name}.bias"))

    def normalise(self, rows: str, name: str, epsilon: float) -> str:
        gain = self.weight(f"{name}.weight")
        bias = self.weight(f"{name}.bias")
        return self.op("LayerNormalization", rows, gain, bias, epsilon=epsilon)

    def serialise(self, outputs: Mapping[str, str]) -> bytes:
        nodes = self._nodes + [encode_node("Identity", [value], name, {}) for name, value in outputs.items()]
        results = [encode_value(name, np.float32) for name in outputs]
        return encode_model(nodes, self._constants, self._inputs, results, _OPSETS)
