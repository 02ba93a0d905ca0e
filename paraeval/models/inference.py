"""The usual questions to a model: a pair's class, surprisal, matching tokens, and one vector for a text."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from paraeval.core.arrays import Array
from paraeval.core.errors import ModelError
from paraeval.models.checkpoints import Checkpoint
from paraeval.models.model_cache import Encoder, ModelCache, States
from paraeval.models.runtime import Task
from paraeval.models.tokenizer import Encoded

_POOLINGS: dict[str, Callable[[Array], Array]] = {
    "mean": lambda vectors: vectors.mean(axis=0),
    "cls": lambda vectors: vectors[0],
    "max": lambda vectors: vectors.max(axis=0),
}
_PLAIN_STAGES = {"Transformer", "Pooling", "Normalize"}


def class_log_probabilities(
    models: ModelCache, checkpoint: Checkpoint, pairs: Sequence[tuple[str, str]]
) -> tuple[Array, Array]:
    """A row for each pair, and whether it was truncated. A lone logit is class 1 of two."""
    numbers = {pair: number for number, pair in enumerate(dict.fromkeys(pairs))}
    encoded = models.tokenizer(checkpoint)(list(numbers))
    logits = np.array(models.run(checkpoint, Task("classes"), encoded), np.float64)
    if logits.shape[1] == 1:
        logits = np.hstack([np.zeros_like(logits), logits])
    logs = logits - np.logaddexp.reduce(logits, axis=1, keepdims=True)
    order = [numbers[pair] for pair in pairs]
    return logs[order], np.array([row.truncated for row in encoded])[order]


def surprisals(
    models: ModelCache, checkpoint: Checkpoint, texts: Sequence[str], vocabulary: int | None = None
) -> dict[str, tuple[Array, bool]]:
    """By text: each token's surprisal in nats after the start token, and whether the text was truncated."""
    config = checkpoint.json("config.json")
    tokenizer = models.tokenizer(checkpoint)
    distinct = list(dict.fromkeys(texts))
    start = next((token for key in ("bos_token_id", "eos_token_id") if isinstance(token := config.get(key), int)), None)
    if start is None:
        raise ModelError(f"{checkpoint.name} has no start token. Choose a causal language model such as GPT-2.")
    encoded = {
        text: Encoded([start, *row.ids], [0, *row.types], row.truncated)
        for text, row in zip(distinct, tokenizer(distinct, limit=tokenizer.limit - 1, special=False), strict=True)
        if row.ids
    }
    values = models.run(checkpoint, Task("surprisal", vocabulary=vocabulary), list(encoded.values()))
    found = {text: (row, encoded[text].truncated) for text, row in zip(encoded, values, strict=True)}
    return {text: found.get(text, (np.zeros(0), False)) for text in distinct}


def unit(vectors: Array) -> Array:
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30))


def best_matches(prediction: States, target: States) -> tuple[Array, Array]:
    """Each token's highest cosine with a token of the other text, for both texts."""
    if np.array_equal(prediction.ids, target.ids):
        return np.ones(len(target.ids)), np.ones(len(target.ids))
    cosines = np.minimum(unit(prediction.vectors) @ unit(target.vectors).T, 1)
    return cosines.max(axis=1), cosines.max(axis=0)


@dataclass(frozen=True)
class SentenceEncoder:
    """The checkpoint must have been through `fetch_sentence_files`."""

    checkpoint: Checkpoint

    @functools.cached_property
    def pool(self) -> Callable[[Array], Array]:
        """From a text's token vectors to its own. It is the model's stated pooling, or else the mean."""
        modes = _pooling_modes(self.checkpoint.json("1_Pooling/config.json")) or ["mean"]
        stages = {module["type"].rpartition(".")[2] for module in self.checkpoint.json("modules.json")}
        if len(modes) > 1 or modes[0] not in _POOLINGS or not stages <= _PLAIN_STAGES:
            raise ModelError(f"{self.checkpoint.name} has more than mean, CLS or max pooling. Choose another model.")
        return _POOLINGS[modes[0]]

    def states(self, models: ModelCache, texts: Sequence[str], lasting: Collection[str] = ()) -> dict[str, States]:
        """Token states by text, as `ModelCache.states` gives them, with the model's own casing and limit."""
        stated = self.checkpoint.json("sentence_bert_config.json")
        encoder = Encoder(self.checkpoint, Task("states", self.checkpoint.depth()), limit=stated.get("max_seq_length"))
        case = str.lower if stated.get("do_lower_case") else str
        states = models.states(encoder, list(map(case, texts)), lasting=set(map(case, lasting)))
        return {text: states[case(text)] for text in texts}


def _pooling_modes(stated: Mapping[str, object]) -> list[str]:
    """sentence-transformers names one mode, or in older files has a flag such as `pooling_mode_mean_tokens`."""
    if "pooling_mode" in stated:
        return [str(stated["pooling_mode"])]
    flags = [key for key, on in stated.items() if key.startswith("pooling_mode_") and on]
    return [flag.removeprefix("pooling_mode_").removesuffix("_tokens").removesuffix("_token") for flag in flags]
