"""What a model can be asked for, and the interface of whatever runs it."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from paraeval.core.arrays import Array


@dataclass(frozen=True)
class Task:
    """`states` after `layer` layers, input `embeddings`, logits of `classes`, or token `surprisal` in nats.

    `tags` gives the logits of the classes after `layer` layers, and then one for each token from an adapter's tagger,
    which reads the states of the layer before.

    With `vocabulary`, surprisal is normalised over that many of the first (most frequent) tokens and
    the token that came, which spares most of the output layer.
    """

    kind: Literal["states", "embeddings", "classes", "tags", "surprisal"]
    layer: int = 0
    vocabulary: int | None = None


class Runtime(Protocol):
    batch_tokens: int

    def run(self, batches: Sequence[tuple[Array, Array]]) -> Iterable[Array]:
        """For each batch of token ids and types, a result whose first axis runs over its texts."""
