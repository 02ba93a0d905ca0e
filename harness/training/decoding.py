"""Beam search or sampling with an encoder-decoder model, in batches of like length."""

from __future__ import annotations

import unicodedata
from collections.abc import Sequence
from typing import Any

from harness.training import model, vocabulary
from harness.training.config import DecodingConfig, TokenSampling
from harness.training.model import ModelCard
from harness.training.runs import progress_bar
from paraeval.core.errors import counted, warn
from paraeval.models.checkpoints import Checkpoint
from paraeval.models.model_cache import choose_device
from paraeval.models.tokenizer import token_limit
from paraeval.text.equality import is_copy


class Decoder:
    """`keeps_partial` suits a system under test, whose failures must count. A partial rewrite is only a wrong one."""

    def __init__(self, checkpoint: Checkpoint, device: str = "auto", *, keeps_partial: bool = False) -> None:
        self.checkpoint = checkpoint
        self._keeps_partial = keeps_partial
        self._device = choose_device(device, "fp32")
        self._token_limit = token_limit(checkpoint)
        network, self.tokenizer = model.load(checkpoint)
        self._network = model.ready_to_generate(network, self._device)

    def __call__(
        self,
        texts: Sequence[str],
        card: ModelCard,
        config: DecodingConfig,
        count: int = 1,
        sampling: TokenSampling | None = None,
        growth: int = 0,
    ) -> list[list[str]]:
        """`count` outputs for each text, each on one line, the likeliest first. A blank text gets blank ones.

        An output may pass the config's `max_length`, up to `growth` times its input's length.
        """
        distinct = [text for text in dict.fromkeys(texts) if text]
        token_ids = dict(zip(distinct, self._encode(distinct, card), strict=True))
        longest_first = sorted(distinct, key=lambda text: (-len(token_ids[text]), text))
        search = self._search(config, count, sampling)
        ends = model.end_tokens(self._network)
        outputs = {"": [""] * count}
        limits_reached: list[int] = []
        seed = sampling.seed if sampling else 0
        with model.on_device(), model.seeded(seed), progress_bar("decoding", len(distinct), "texts") as bar:
            for start in range(0, len(distinct), config.batch_size):
                batch = longest_first[start : start + config.batch_size]
                limit = min(max(config.max_length, growth * len(token_ids[batch[0]])), self._token_limit)
                rows = self._generate([token_ids[text] for text in batch], limit, search)
                unfinished = [ends.isdisjoint(row[1:]) for row in rows]
                limits_reached += [limit] * sum(unfinished)
                lines = self._spell(rows)
                for position, text in enumerate(batch):
                    own = slice(position * count, (position + 1) * count)
                    outputs[text] = self._usable(text, card, lines[own], unfinished[own])
                bar.update(len(batch))
        if limits_reached:
            self._warn_of_truncation(limits_reached, len(distinct) * count)
        return [outputs[text] for text in texts]

    def _usable(self, text: str, card: ModelCard, lines: list[str], unfinished: Sequence[bool]) -> list[str]:
        """A blank for each line that is unfinished, and for all if the model did not read the whole text."""
        if self._keeps_partial:
            return lines
        length = len(self.tokenizer(card.input(text), verbose=False)["input_ids"])
        unread = vocabulary.unknown_characters(self.tokenizer, [card.cased(text)], target=False)
        only_lost_punctuation = all(is_copy("a", f"a {character}") for character in unread)
        if length > (card.max_source or self._token_limit) or not only_lost_punctuation:
            return [""] * len(lines)
        return ["" if is_cut else line for line, is_cut in zip(lines, unfinished, strict=True)]

    def _encode(self, texts: Sequence[str], card: ModelCard) -> list[list[int]]:
        inputs = list(map(card.input, texts))
        if lost := vocabulary.unknown_characters(self.tokenizer, inputs, target=False):
            warn(f"{self.checkpoint.name} cannot read {vocabulary.shown(lost)}, and so cannot keep them.")
        return model.encode(self.tokenizer, inputs, card.max_source or self._token_limit, "input") if inputs else []

    def _generate(self, rows: list[list[int]], limit: int, search: dict[str, Any]) -> list[list[int]]:
        import torch

        padded = self.tokenizer.pad({"input_ids": rows}, return_tensors="pt")
        with torch.inference_mode():
            return list(self._network.generate(**padded.to(self._device), max_length=limit, **search).tolist())

    def _spell(self, rows: list[list[int]]) -> list[str]:
        texts = self.tokenizer.batch_decode(rows, skip_special_tokens=True, clean_up_tokenization_spaces=False)
        return [unicodedata.normalize("NFC", " ".join(text.split())) for text in texts]

    def _search(self, config: DecodingConfig, count: int, sampling: TokenSampling | None) -> dict[str, Any]:
        search: dict[str, Any] = {
            "num_return_sequences": count,
            "no_repeat_ngram_size": config.no_repeat_ngram,
            "repetition_penalty": config.repetition_penalty,
        }
        unknown_token = self.tokenizer.unk_token_id
        if unknown_token not in (None, self.tokenizer.eos_token_id):
            search["suppress_tokens"] = [unknown_token]  # It would be dropped, and leave a word with a hole in it.
        if sampling:
            search |= {"do_sample": True, "top_k": sampling.top_k, "top_p": sampling.top_p}
        elif config.beams > 1:
            search |= {"num_beams": config.beams, "length_penalty": config.length_penalty, "early_stopping": True}
        return search

    def _warn_of_truncation(self, limits: Sequence[int], total: int) -> None:
        fix = (
            "Split the long texts" if min(limits) == self._token_limit else "Raise --max-length (max_length in a grid)"
        )
        warn(
            f"{counted(len(limits), 'output')} of {total} from {self.checkpoint.name} stopped unfinished at the limit "
            f"of {min(limits)} tokens. {fix}."
        )
