"""A chat model on this machine, run by transformers through its chat template."""

from __future__ import annotations

import functools
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

from harness.training import model
from paraeval.core.errors import ModelError, first_line
from paraeval.core.storage import sha256
from paraeval.models.chat import Reply, Request, TokenUsage
from paraeval.models.checkpoints import Checkpoint
from paraeval.models.model_cache import choose_device

_BATCH_TOKENS = 16_384  # Prompts and replies together, which bounds a batch's memory.


def is_chat_model(checkpoint: Checkpoint) -> bool:
    """Whether it is a decoder alone. One that has no chat template is refused when it loads."""
    config = checkpoint.json("config.json")
    if config.get("is_encoder_decoder"):
        return False
    has_template = "chat_template" in checkpoint.json("tokenizer_config.json")
    architectures = " ".join(config.get("architectures") or ())
    return has_template or "CausalLM" in architectures or "LMHeadModel" in architectures


class LocalChat:
    """A backend of `Chat`. The model is loaded only when a reply is not in the cache."""

    def __init__(self, checkpoint: Checkpoint, device: str, batch_size: int) -> None:
        self._checkpoint = checkpoint
        self._device = device
        self._batch_size = batch_size

    @property
    def label(self) -> str:
        """A folder's hash leaves its template file out."""
        template = self._checkpoint.folder() / "chat_template.jinja"
        return f"{self._checkpoint.label} {sha256(template)}" if template.is_file() else self._checkpoint.label

    def answer(self, requests: Sequence[Request], usage: TokenUsage) -> Iterator[tuple[Request, Reply]]:
        network, _ = self._loaded
        context = getattr(network.config, "max_position_embeddings", None)
        token_ids = {prompt: self._encode(prompt) for prompt in {request.prompt for request in requests}}
        fitting = []
        for request in requests:
            if context and len(token_ids[request.prompt]) + request.max_tokens > context:
                yield request, Reply(failure=f"the text and its reply would not fit the model's {context} tokens")
            else:
                fitting.append(request)
        for batch in self._batches(fitting, token_ids):
            rows = [token_ids[request.prompt] for request in batch]
            usage.prompt_tokens += sum(map(len, rows))
            for request, output in zip(batch, self._generate(batch, rows), strict=True):
                yield request, self._reply(output[: request.max_tokens], usage)

    @functools.cached_property
    def _loaded(self) -> tuple[Any, Any]:
        device = choose_device(self._device, "fp32")
        dtype = "float32" if device == "cpu" else "auto"
        network, tokenizer, missing = model.pretrained(
            self._checkpoint, "AutoModelForCausalLM", "a chat model", dtype=dtype
        )
        if not tokenizer.chat_template:
            raise ModelError(f"{self._checkpoint.name} has no chat template. Give an instruction-tuned model.")
        if missing:
            raise ModelError(f"{self._checkpoint.name} has no tensor {missing[0]}. Give a whole chat model.")
        if tokenizer.pad_token_id is None:
            tokenizer.pad_token = tokenizer.eos_token
        return model.ready_to_generate(network, device), tokenizer

    @functools.cached_property
    def _end_tokens(self) -> set[int]:
        network, tokenizer = self._loaded
        return {token for token in (*model.end_tokens(network), tokenizer.eos_token_id) if token is not None}

    def _encode(self, prompt: str) -> list[int]:
        _, tokenizer = self._loaded
        messages = [{"role": "user", "content": prompt}]
        try:
            text = tokenizer.apply_chat_template(
                messages, tokenize=False, add_generation_prompt=True, enable_thinking=False
            )
        except Exception as error:  # A template is a program, and may raise anything.
            raise ModelError(
                f"The chat template of {self._checkpoint.name} fails ({first_line(error)}). Choose another model."
            ) from error
        encode = functools.partial(tokenizer.encode, add_special_tokens=False)
        if not any(token in prompt for token in tokenizer.all_special_tokens):
            return list(encode(text))
        # A source that spells one of the model's control tokens must not end the user's turn.
        before, content, after = text.partition(prompt)
        return [*encode(before), *encode(content, split_special_tokens=True), *encode(after)]

    def _batches(self, requests: Sequence[Request], token_ids: dict[str, list[int]]) -> Iterator[list[Request]]:
        """Requests of like length that are sampled alike, the longest first."""

        def length(request: Request) -> int:
            return len(token_ids[request.prompt]) + request.max_tokens

        def sampling(request: Request) -> tuple[float, float]:
            return request.temperature, request.top_p

        for _, alike in itertools.groupby(sorted(requests, key=sampling), sampling):
            waiting = sorted(alike, key=length, reverse=True)
            start = 0
            while start < len(waiting):
                size = max(1, min(self._batch_size, _BATCH_TOKENS // length(waiting[start])))
                yield waiting[start : start + size]
                start += size

    def _generate(self, batch: Sequence[Request], rows: list[list[int]]) -> list[list[int]]:
        """The new tokens of each request."""
        import torch

        network, tokenizer = self._loaded
        first = batch[0]
        search: dict[str, Any] = {
            "max_new_tokens": max(request.max_tokens for request in batch),
            "eos_token_id": sorted(self._end_tokens),
            "pad_token_id": tokenizer.pad_token_id,
        }
        if first.temperature:
            search |= {"do_sample": True, "temperature": first.temperature, "top_p": first.top_p}
        with model.on_device(), model.seeded(first.draw_seed), torch.inference_mode():
            padded = tokenizer.pad({"input_ids": rows}, padding_side="left", return_tensors="pt").to(network.device)
            output = network.generate(**padded, **search)
        return list(output[:, padded["input_ids"].shape[1] :].tolist())

    def _reply(self, output: Sequence[int], usage: TokenUsage) -> Reply:
        _, tokenizer = self._loaded
        tokens = list(itertools.takewhile(lambda token: token not in self._end_tokens, output))
        usage.completion_tokens += len(tokens)
        text = tokenizer.decode(tokens, skip_special_tokens=True, clean_up_tokenization_spaces=False)
        return Reply(text, truncated=len(tokens) == len(output))
