"""Finding and loading a model with its tokenizer, and how it was taught to read its input."""

from __future__ import annotations

import contextlib
import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness.training.runs import read_manifest
from paraeval.core.errors import ModelError, counted, first_line, warn
from paraeval.models.checkpoints import Checkpoint, resolve
from paraeval.models.tokenizer import load_with_transformers

# What a model's generation config says of its vocabulary. All else in it is a choice of search, which is the user's.
_TOKEN_SETTINGS = (
    "bos_token_id",
    "eos_token_id",
    "pad_token_id",
    "decoder_start_token_id",
    "forced_bos_token_id",
    "bad_words_ids",
    "renormalize_logits",
)


@dataclass(frozen=True)
class ModelCard:
    """Kept in the manifest of a model that the harness trained. `no_variables` is the form of a generator's graphs."""

    task: str
    lang: str
    prefix: str
    lowercase: bool = False
    max_source: int | None = None
    no_variables: bool = False

    def input(self, text: str) -> str:
        return f"{self.prefix} {self.cased(text)}".strip()

    def cased(self, text: str) -> str:
        return text.lower() if self.lowercase else text


def find(name: str) -> Checkpoint:
    manifest = read_manifest(Path(name).expanduser())
    if manifest and not manifest.finished:
        raise ModelError(f"The training in {name} has not finished. Run its command again to resume it.")
    return resolve(name)


def card_of(checkpoint: Checkpoint, task: str) -> ModelCard | None:
    """None for a model from elsewhere."""
    manifest = read_manifest(checkpoint.folder())
    if not manifest:
        return None
    run = manifest.run
    try:
        card = ModelCard(
            task=run["task"],
            lang=run["lang"],
            prefix=run["prefix"],
            lowercase=run["settings"]["lowercase"],
            max_source=run["settings"]["max_source"],
            no_variables=run.get("no_variables", False),
        )
    except (KeyError, TypeError) as error:
        raise ModelError(f"The manifest in {checkpoint.name} is not a trained model's. Delete it.") from error
    if card.task != task:
        raise ModelError(f"{checkpoint.name} was trained as a {card.task}, not as a {task}. Give a {task}.")
    return card


def load(checkpoint: Checkpoint) -> tuple[Any, Any]:
    """The network and the tokenizer of an encoder-decoder model."""
    wanted = "an encoder-decoder model, such as a T5"
    network, tokenizer, missing = pretrained(checkpoint, "AutoModelForSeq2SeqLM", wanted)
    if lost := [key for key in missing if "embed_positions" not in key]:
        raise ModelError(f"{checkpoint.name} has no tensor {lost[0]}. Give a whole encoder-decoder model.")
    return network, tokenizer


def pretrained(
    checkpoint: Checkpoint, loader: str, wanted: str, *, dtype: str = "float32", **head: object
) -> tuple[Any, Any, list[str]]:
    """The network on the CPU, the tokenizer, and the tensors that the checkpoint lacks.

    `loader` names a class of transformers, and `wanted` tells the user what to give instead.
    """
    import transformers

    from paraeval.models.torch_runtime import quietly

    try:
        with quietly():
            tokenizer = load_with_transformers(checkpoint)
            network, report = getattr(transformers, loader).from_pretrained(
                checkpoint.folder(), dtype=dtype, output_loading_info=True, trust_remote_code=False, **head
            )
    except ModelError:
        raise
    except Exception as error:  # Each weight and vocabulary format has its own exceptions.
        raise ModelError(f"Cannot load {checkpoint.name} ({first_line(error)}). Give {wanted}.") from error
    return network, tokenizer, sorted(report["missing_keys"])


def ready_to_generate(network: Any, device: str) -> Any:
    """The network on its device, without the search settings that it was published with."""
    import transformers

    own = network.generation_config
    kept = {name: value for name in _TOKEN_SETTINGS if (value := getattr(own, name, None)) is not None}
    network.generation_config = transformers.GenerationConfig(**kept)
    with on_device():
        return network.to(device).eval()


def end_tokens(network: Any) -> set[int]:
    """An output that has none of these was cut at the length limit."""
    ends = network.generation_config.eos_token_id
    return set(ends) if isinstance(ends, list) else {ends}


def encode(tokenizer: Any, texts: Sequence[str], limit: int, noun: str, *, target: bool = False) -> list[list[int]]:
    """Token ids, with a warning if some texts were cut."""

    def token_ids(length: int) -> list[list[int]]:
        side = "text_target" if target else "text"
        return list(tokenizer(**{side: list(texts)}, truncation=True, max_length=length)["input_ids"])

    rows = token_ids(limit + 1)
    truncated = sum(len(row) > limit for row in rows)
    if not truncated:
        return rows
    warn(f"Cut {counted(truncated, noun)} of {len(texts)} at {limit} tokens.")
    return token_ids(limit)


@contextlib.contextmanager
def on_device() -> Iterator[None]:
    """Silences transformers, and gives a full GPU its one line."""
    import torch

    from paraeval.models.torch_runtime import quietly

    try:
        with quietly():
            yield
    except RuntimeError as error:
        # A GPU with no room even to start CUDA raises a plain RuntimeError.
        if isinstance(error, torch.OutOfMemoryError) or "out of memory" in str(error):
            raise ModelError(
                "The GPU ran out of memory. Lower the batch or beam size, or use a smaller model or --device cpu."
            ) from error
        raise


@contextlib.contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seeds Python, NumPy and torch, and gives the caller its own random state back afterwards."""
    import numpy as np
    import torch
    import transformers

    python_state = random.getstate()
    numpy_state = np.random.get_state()  # noqa: NPY002
    gpus = range(torch.cuda.device_count()) if torch.cuda.is_initialized() else []
    try:
        with torch.random.fork_rng(devices=gpus):
            transformers.set_seed(seed)
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)  # noqa: NPY002
