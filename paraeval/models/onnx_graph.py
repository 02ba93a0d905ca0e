"""A small builder of ONNX graphs from a checkpoint's weights, in fp32 or int8.

It writes the few messages of onnx.proto that it needs itself, in the wire format of protocol buffers. The onnx package
writes the same, and a test holds this file to it. Importing that package would add a second to every run.
"""

from __future__ import annotations

import math
import struct
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from paraeval.core.arrays import Array

# CPUs without VNNI add pairs of 8-bit products in 16 bits: 2 * 255 * 64 is the most that cannot overflow.
_WEIGHT_RANGE = 64
_ACTIVATION_RANGE = 127
_ZERO = np.uint8(128)
# A few dimensions of a transformer's states are huge, and would leave the rest no precision. Turning states and
# weights by the same orthogonal matrix keeps their product and spreads those dimensions over their neighbours.
_MIXED_TOGETHER = 32
_ROWS_AT_ONCE = 64  # Of a weight matrix, so that the passes over them stay in the processor's cache.
_INLINE_BYTES = 1024
_MICROSOFT_OPS = ("MatMulIntegerToFloat", "BiasGelu", "FastGelu")

_ELEMENT_TYPES = {"float32": 1, "uint8": 2, "int8": 3, "int32": 6, "int64": 7}
_FLOAT, _INT, _INTS = 1, 2, 7
_EXTERNAL = 1
_IR_VERSION = 8

Attribute = int | float | Sequence[int]


def _hadamard(size: int) -> Array:
    """Orthogonal, with entries of equal size. `size` is a power of two."""
    places = np.arange(size)
    return np.asarray((-1.0) ** np.bitwise_count(places[:, None] & places) / math.sqrt(size), np.float32)


class OnnxGraph:
    """Values are named by strings. Token states are matrices with one row for each token of the batch."""

    def __init__(self, weight: Callable[[str], Array], int8: bool) -> None:
        self.weight = weight
        self.int8 = int8
        self.external: dict[str, Array] = {}
        self._quantised: dict[str, tuple[str, str]] = {}
        self._nodes: list[bytes] = []
        self._inputs: list[bytes] = []
        self._constants: list[bytes] = []

    def input(self, name: str, kind: type = np.int64) -> str:
        self._inputs.append(_encode_value(name, kind))
        return name

    def constant(self, value: Any) -> str:
        name = f"c{len(self._constants)}"
        array = np.asarray(value, dtype=np.float32 if isinstance(value, float) else None)
        # Large weights go to the runtime from memory; serialising them would copy each twice.
        is_large = array.nbytes > _INLINE_BYTES
        self._constants.append(_encode_tensor(name, array, external=is_large))
        if is_large:
            self.external[name] = np.ascontiguousarray(array)
        return name

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node. An input that is not a name becomes a constant."""
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        output = f"v{len(self._nodes)}"
        domain = "com.microsoft" if kind in _MICROSOFT_OPS else ""
        self._nodes.append(_encode_node(kind, names, output, attributes, domain))
        return output

    def product(self, rows: str, weight: Array, *, exact: bool = False) -> str:
        """`rows @ weight.T`. In int8 each token has its own scale, so its neighbours cannot move it."""
        if exact or not self.int8:
            return self.op("Gemm", rows, weight, transB=1)
        mixing = _hadamard(math.gcd(weight.shape[1], _MIXED_TOGETHER))
        integers = np.empty(weight.shape[::-1], np.int8)
        scales = np.empty(len(weight), np.float32)
        for part in (slice(start, start + _ROWS_AT_ONCE) for start in range(0, len(weight), _ROWS_AT_ONCE)):
            mixed = (weight[part].reshape(-1, len(mixing)) @ mixing).reshape(-1, weight.shape[1])
            scales[part] = np.maximum(np.maximum(mixed.max(axis=1), -mixed.min(axis=1)), 1e-12) / _WEIGHT_RANGE
            mixed /= scales[part, None]
            integers[:, part] = np.rint(mixed, out=mixed).astype(np.int8).T
        quantised, peak = self._quantise(rows, mixing, weight.shape[1])
        unscaled = self.op("MatMulIntegerToFloat", quantised, integers, 1 / _ACTIVATION_RANGE, scales, _ZERO)
        return self.op("Mul", unscaled, peak)

    def _quantise(self, rows: str, mixing: Array, width: int) -> tuple[str, str]:
        if rows not in self._quantised:
            in_blocks = self.op("Reshape", rows, [-1, len(mixing)])
            mixed = self.op("Reshape", self.op("MatMul", in_blocks, mixing), [-1, width])
            highest = self.op("ReduceMax", mixed, [1])
            lowest = self.op("ReduceMin", mixed, [1])
            peak = self.op("Max", highest, self.op("Neg", lowest), 1e-12)
            stretched = self.op("Mul", mixed, self.op("Div", float(_ACTIVATION_RANGE), peak))
            self._quantised[rows] = self.op("QuantizeLinear", stretched, 1.0, _ZERO), peak
        return self._quantised[rows]

    def linear(self, rows: str, name: str, *, exact: bool = False) -> str:
        product = self.product(rows, self.weight(f"{name}.weight"), exact=exact)
        return self.op("Add", product, self.weight(f"{name}.bias"))

    def normalise(self, rows: str, name: str, epsilon: float) -> str:
        gain = self.weight(f"{name}.weight")
        bias = self.weight(f"{name}.bias")
        return self.op("LayerNormalization", rows, gain, bias, epsilon=epsilon)

    def serialise(self, outputs: Mapping[str, str]) -> bytes:
        nodes = self._nodes + [_encode_node("Identity", [value], name, {}) for name, value in outputs.items()]
        results = [_encode_value(name, np.float32) for name in outputs]
        return _encode_model(nodes, self._constants, self._inputs, results, {"": 18, "com.microsoft": 1})


def _encode_value(name: str, kind: DTypeLike) -> bytes:
    """An input or output, of any shape."""
    tensor_type = _field(1, _ELEMENT_TYPES[np.dtype(kind).name])
    return _field(1, name) + _field(2, _field(1, tensor_type))


def _encode_tensor(name: str, array: Array, *, external: bool) -> bytes:
    """An `external` one has only its shape here. The runtime gets its numbers from memory."""
    head = _fields(1, array.shape) + _field(2, _ELEMENT_TYPES[array.dtype.name]) + _field(8, name)
    if external:
        return head + _field(13, _field(1, "location") + _field(2, "memory")) + _field(14, _EXTERNAL)
    return head + _field(9, array.tobytes())


def _encode_node(
    kind: str, inputs: Sequence[str], output: str, attributes: Mapping[str, Attribute], domain: str = ""
) -> bytes:
    encoded = (_attribute(name, attributes[name]) for name in sorted(attributes))
    return _fields(1, inputs) + _field(2, output) + _field(4, kind) + _fields(5, encoded) + _field(7, domain)


def _encode_model(
    nodes: Sequence[bytes],
    tensors: Sequence[bytes],
    inputs: Sequence[bytes],
    outputs: Sequence[bytes],
    opsets: Mapping[str, int],
) -> bytes:
    """`opsets` gives the version of each domain of operators."""
    graph = _fields(1, nodes) + _field(2, "model") + _fields(5, tensors) + _fields(11, inputs) + _fields(12, outputs)
    imports = (_field(1, domain) + _field(2, version) for domain, version in opsets.items())
    return _field(1, _IR_VERSION) + _field(7, graph) + _fields(8, imports)


def _attribute(name: str, content: Attribute) -> bytes:
    if isinstance(content, float):
        return _field(1, name) + _field(2, content) + _field(20, _FLOAT)
    if isinstance(content, int):
        return _field(1, name) + _field(3, content) + _field(20, _INT)
    return _field(1, name) + _fields(8, content) + _field(20, _INTS)


def _fields(number: int, contents: Iterable[int | str | bytes]) -> bytes:
    return b"".join(_field(number, content) for content in contents)


def _field(number: int, content: float | str | bytes) -> bytes:
    """The low three bits of the tag say what follows: an integer, four bytes, or a length and that many bytes."""
    if isinstance(content, int):
        return _varint(number << 3) + _varint(content)
    if isinstance(content, float):
        return _varint(number << 3 | 5) + struct.pack("<f", content)
    data = content.encode() if isinstance(content, str) else content
    return _varint(number << 3 | 2) + _varint(len(data)) + data


def _varint(integer: int) -> bytes:
    """Seven bits to a byte, the lowest first. A negative number is its two's complement in 64 bits."""
    integer %= 1 << 64
    data = bytearray()
    while integer > 0x7F:
        data.append(integer & 0x7F | 0x80)
        integer >>= 7
    return bytes([*data, integer])
