"""The few messages of onnx.proto that our graphs need, in the wire format of protocol buffers.

The onnx package writes the same, and a test holds this file to it. Importing that package would add a second to every
run.
"""

from __future__ import annotations

import functools
import struct
from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import DTypeLike

from paraeval.core.arrays import Array

_ELEMENT_TYPES = {"float32": 1, "uint8": 2, "int8": 3, "int32": 6, "int64": 7}
_FLOAT, _INT, _INTS = 1, 2, 7
_EXTERNAL = 1
_IR_VERSION = 8

Attribute = int | float | Sequence[int]


def encode_value(name: str, kind: DTypeLike) -> bytes:
    """An input or output, of any shape."""
    tensor_type = _field(1, _ELEMENT_TYPES[np.dtype(kind).name])
    return _field(1, name) + _field(2, _field(1, tensor_type))


def encode_tensor(name: str, array: Array, place: Mapping[str, str] | None = None) -> bytes:
    """With a `place`, such as a file and an offset, only the shape is written, and the numbers are found there."""
    head = _fields(1, array.shape) + _field(2, _ELEMENT_TYPES[array.dtype.name]) + _field(8, name)
    if place:
        entries = (_field(1, key) + _field(2, value) for key, value in place.items())
        return head + _fields(13, entries) + _field(14, _EXTERNAL)
    return head + _field(9, array.tobytes())


def encode_node(
    kind: str, inputs: Sequence[str], output: str, attributes: Mapping[str, Attribute], domain: str = ""
) -> bytes:
    encoded = (_attribute(name, attributes[name]) for name in sorted(attributes))
    return _fields(1, inputs) + _field(2, output) + _field(4, kind) + _fields(5, encoded) + _field(7, domain)


def encode_model(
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


@functools.lru_cache(maxsize=1 << 10)
def _varint(integer: int) -> bytes:
    """Seven bits to a byte, the lowest first. A negative number is its two's complement in 64 bits."""
    integer %= 1 << 64
    data = bytearray()
    while integer > 0x7F:
        data.append(integer & 0x7F | 0x80)
        integer >>= 7
    return bytes([*data, integer])
