"""DeBERTa-v3 with a low-rank adapter (Hu et al., 2022) and a token tagger, written for training on a CPU.

transformers scores every token against all 512 relative positions and runs the last layer for every token. This reads
only the positions in use and the first token of the last layer. A test holds it to the merged model that ships.
"""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch
from torch.nn import functional

from experiments.filter.int8 import Int8Linear
from paraeval.filter.reader import FIRST_FAULT, OUTPUTS
from paraeval.models.checkpoints import Checkpoint
from paraeval.models.onnx_runtime import distance_buckets
from paraeval.models.runtime import Weights

_SCALE = 2.0
_ATTENTION = ("query_proj", "key_proj", "value_proj")
_LINEAR = (
    *(f"attention.self.{part}" for part in _ATTENTION),
    "attention.output.dense",
    "intermediate.dense",
    "output.dense",
)


@dataclass(frozen=True)
class AdapterShape:
    """The lowest `frozen` layers get no adapter, so no gradient has to reach them."""

    rank: int
    frozen: int


class AdaptedDeberta:
    """`trained` holds the adapter, a new classifier and the tagger, named as in the file that ships."""

    def __init__(self, checkpoint: Checkpoint, shape: AdapterShape, *, int8: bool = True) -> None:
        self._config = checkpoint.json("config.json")
        self._weights = Weights(checkpoint)
        self._depth: int = self._config["num_hidden_layers"]
        self._int8 = int8
        self._frozen: dict[str, Any] = {}
        self._products: dict[str, Callable[[Any], Any]] = {}
        self._relative = self._normalise(self._weight("encoder.rel_embeddings.weight"), "encoder.LayerNorm")

        self.trained: dict[str, Any] = {}
        for index in range(shape.frozen, self._depth):
            for part in _LINEAR:
                self._add_factors(f"encoder.layer.{index}.{part}", shape.rank)
        self._add_factors("pooler.dense", shape.rank)
        self._add_heads()
        for tensor in self.trained.values():
            tensor.requires_grad_()

    def __call__(self, ids: Any, present: Any) -> tuple[Any, Any]:
        """The logits of each pair, and of each token, in a padded batch. `present` is false at the padding."""
        rows = self._normalise(self._weight("embeddings.word_embeddings.weight")[ids], "embeddings.LayerNorm")
        padding = torch.where(present, 0.0, -1e9)[:, None, None, :]
        *lower, last = (f"encoder.layer.{index}" for index in range(self._depth))
        for layer in lower:
            rows = self._after_attention(rows, self._attend(rows, padding, layer), layer)
        firsts = self._after_attention(rows[:, 0], self._attend(rows, padding, last)[:, 0], last)
        pooled = functional.gelu(self._linear(firsts, "pooler.dense"))
        return self._head(pooled, "classifier"), self._head(rows, "tagger")[..., 0]

    def adapter(self) -> dict[str, Any]:
        """The tensors to ship, with the scale folded in."""
        scaled = {name: tensor * _SCALE if name.endswith(".up") else tensor for name, tensor in self.trained.items()}
        return {name: tensor.detach().half() for name, tensor in scaled.items()}

    def _add_factors(self, name: str, rank: int) -> None:
        rows, columns = self._weight(f"{name}.weight").shape
        self.trained[f"{name}.down"] = torch.randn(rank, columns) / math.sqrt(3 * columns)
        self.trained[f"{name}.up"] = torch.zeros(rows, rank)

    def _add_heads(self) -> None:
        classes = self._weight("classifier.weight")
        classifier = torch.zeros(OUTPUTS, classes.shape[1])
        # The verdicts start as the model's own odds of entailment.
        classifier[:FIRST_FAULT] = (classes[self._config["label2id"]["entailment"]] - classes.mean(0)) / 2
        self.trained["classifier.weight"] = classifier
        self.trained["classifier.bias"] = torch.zeros(OUTPUTS)
        self.trained["tagger.weight"] = torch.zeros(1, classes.shape[1])
        self.trained["tagger.bias"] = torch.full((1,), -3.0)

    def _head(self, rows: Any, name: str) -> Any:
        return functional.linear(rows, self.trained[f"{name}.weight"], self.trained[f"{name}.bias"])

    def _after_attention(self, rows: Any, context: Any, layer: str) -> Any:
        rows = rows + self._linear(context, f"{layer}.attention.output.dense")
        rows = self._normalise(rows, f"{layer}.attention.output.LayerNorm")
        inner = functional.gelu(self._linear(rows, f"{layer}.intermediate.dense"))
        return self._normalise(rows + self._linear(inner, f"{layer}.output.dense"), f"{layer}.output.LayerNorm")

    def _attend(self, rows: Any, padding: Any, layer: str) -> Any:
        count, length, width = rows.shape
        names = [f"{layer}.attention.self.{part}" for part in _ATTENTION]
        # Heads come first, so that one product serves the whole batch against the positions.
        query, key, value = (self._heads(self._linear(rows, name)) for name in names)
        distances = torch.arange(1 - length, length + 1)
        scores = query @ key.mT
        scores = scores + _by_distance(query, self._positions(names[1], -distances))
        scores = scores + _by_distance(key, self._positions(names[0], distances)).mT
        weights = torch.add(padding.transpose(0, 1), scores, alpha=1 / math.sqrt(3 * query.shape[3])).softmax(3)
        return (weights @ value).movedim(0, 2).reshape(count, length, width)

    def _positions(self, name: str, distances: Any) -> Any:
        """The projected embeddings of these distances."""
        table = f"{name}.positions"
        if table not in self._frozen:
            self._frozen[table] = functional.linear(self._relative, *self._weight_and_bias(name))
        buckets = torch.from_numpy(distance_buckets(distances.numpy(), self._config))
        return self._heads(self._adapt(self._frozen[table][buckets], self._relative[buckets], name))

    def _heads(self, rows: Any) -> Any:
        return rows.unflatten(-1, (self._config["num_attention_heads"], -1)).movedim(-2, 0).contiguous()

    def _linear(self, rows: Any, name: str) -> Any:
        if name not in self._products:
            weight, bias = self._weight_and_bias(name)
            exact = functools.partial(functional.linear, weight=weight, bias=bias)
            self._products[name] = Int8Linear(weight, bias) if self._int8 and "pooler" not in name else exact
        flat = rows.flatten(0, -2)
        return self._adapt(self._products[name](flat), flat, name).unflatten(0, rows.shape[:-1])

    def _adapt(self, product: Any, rows: Any, name: str) -> Any:
        if f"{name}.down" not in self.trained:
            return product
        return product.addmm_(rows @ self.trained[f"{name}.down"].T * _SCALE, self.trained[f"{name}.up"].T)

    def _normalise(self, rows: Any, name: str) -> Any:
        gain, bias = self._weight_and_bias(name)
        return functional.layer_norm(rows, gain.shape, gain, bias, self._config["layer_norm_eps"])

    def _weight_and_bias(self, name: str) -> tuple[Any, Any]:
        return self._weight(f"{name}.weight"), self._weight(f"{name}.bias")

    def _weight(self, name: str) -> Any:
        if name not in self._frozen:
            self._frozen[name] = torch.from_numpy(self._weights(name)).clone()
        return self._frozen[name]


def _by_distance(states: Any, positions: Any) -> Any:
    """For tokens i and j, the product of state i with the position at `j - i + length - 1`.

    Reading the products in rows that are one shorter shifts each row by one more place (Huang et al., 2019).
    """
    heads, count, length, _ = states.shape
    products = (states.flatten(1, 2) @ positions.mT).view(heads, count, -1)
    shifted = products[..., length - 1 : length - 1 + length * (2 * length - 1)]
    return shifted.unflatten(2, (length, -1))[..., :length]
