"""A checkpoint's tokenizer, cutting texts at the model's limit and saying when it did."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from paraeval.core.errors import ModelError, first_line
from paraeval.models.checkpoints import Checkpoint

_UNSTATED_LIMIT = 512
_POSITIONS_AFTER_PADDING = ("roberta", "xlm-roberta", "camembert", "mpnet", "longformer")
_SPACE_SENSITIVE = ("roberta", "gpt2", "bart", "longformer")


@dataclass(frozen=True, slots=True)
class Encoded:
    ids: list[int]
    types: list[int]
    truncated: bool


def wants_prefix_space(checkpoint: Checkpoint) -> bool:
    """Whether the first word needs a space before it to be read like any other word."""
    config = checkpoint.json("config.json")
    named = checkpoint.json("tokenizer_config.json").get("tokenizer_class") or config.get("tokenizer_class")
    family = named.removesuffix("Fast").removesuffix("Tokenizer").lower() if named else config.get("model_type")
    return family in _SPACE_SENSITIVE


def token_limit(checkpoint: Checkpoint) -> int:
    config = checkpoint.json("config.json")
    limits = [checkpoint.json("tokenizer_config.json").get("model_max_length")]
    if positions := config.get("max_position_embeddings") or config.get("n_positions"):
        unusable = config.get("pad_token_id", 1) + 1 if config.get("model_type") in _POSITIONS_AFTER_PADDING else 0
        limits.append(positions - unusable)
    return min((int(limit) for limit in limits if limit and 0 < limit < 10**6), default=_UNSTATED_LIMIT)


class ModelTokenizer:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self.limit = token_limit(checkpoint)
        self._native: Any = None
        self._wrapped: Any = None
        try:
            # transformers takes seconds to import. Tests hold the pinned models' tokenizer.json to its result.
            if checkpoint.pinned:
                import tokenizers

                self._native = tokenizers.Tokenizer.from_file(str(checkpoint.folder() / "tokenizer.json"))
                self._native.no_padding()
                self.markers = frozenset(self([""])[0].ids)
            else:
                self._wrapped = load_with_transformers(checkpoint)
                self.markers = frozenset({self._wrapped.cls_token_id, self._wrapped.sep_token_id} - {None})
        except ModelError:
            raise
        except Exception as error:  # tokenizers raises plain Exception.
            raise ModelError(
                f"Cannot load the tokenizer of {checkpoint.name} ({first_line(error)}). Save or download it again."
            ) from error
        self.empty_length = len(self([""])[0].ids)

    def __call__(
        self, texts: Sequence[str] | Sequence[tuple[str, str]], *, limit: int | None = None, special: bool = True
    ) -> list[Encoded]:
        """Encode texts or pairs, with the model's special tokens unless `special` is false."""
        if not texts:
            return []
        limit = min(limit or self.limit, self.limit)
        # One token of slack tells a text that was cut from one that just fits.
        encoded = []
        for text, (ids, types) in zip(texts, self._encode(texts, limit + 1, special), strict=True):
            truncated = len(ids) > limit
            if truncated:
                ((ids, types),) = self._encode([text], limit, special)
            encoded.append(Encoded(ids, types, truncated))
        return encoded

    def spans(self, texts: Sequence[str] | Sequence[tuple[str, str]]) -> list[list[tuple[int, int]]]:
        """Where each token of a pinned model stands in its text. A marker stands nowhere, at (0, 0)."""
        self._native.enable_truncation(self.limit)
        return [row.offsets for row in self._native.encode_batch(texts)]

    def _encode(self, texts: Sequence[Any], limit: int, special: bool) -> list[tuple[list[int], list[int]]]:
        if self._native is not None:
            self._native.enable_truncation(limit)
            return [(row.ids, row.type_ids) for row in self._native.encode_batch(texts, add_special_tokens=special)]
        sides = [list(side) for side in zip(*texts, strict=True)] if isinstance(texts[0], tuple) else [list(texts)]
        batch = self._wrapped(*sides, truncation=True, max_length=limit, add_special_tokens=special)
        types = batch.get("token_type_ids") or [[0] * len(ids) for ids in batch["input_ids"]]
        return list(zip(batch["input_ids"], types, strict=True))


def load_with_transformers(checkpoint: Checkpoint) -> Any:
    from transformers import AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(checkpoint.folder(), trust_remote_code=False)
    # Given no vocabulary file, transformers builds a tokenizer that reads every word as unknown.
    if len(tokenizer) <= len(tokenizer.all_special_tokens) + 1:
        raise ModelError(f"{checkpoint.name} has no tokenizer files. Save the tokenizer beside the model.")
    return tokenizer
