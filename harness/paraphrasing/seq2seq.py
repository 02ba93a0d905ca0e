"""Generating with an encoder-decoder model, such as a T5 paraphraser or an OPUS-MT translator."""

from __future__ import annotations

import dataclasses
import functools
from collections.abc import Sequence

from harness.paraphrasing.generators import Rewrites, Step
from harness.paraphrasing.recipes import PREFIX, TASK, USUAL_LENGTH, Paraphrasing
from harness.paraphrasing.translators import translation_prefix
from harness.training import model, vocabulary
from harness.training.decoding import Decoder
from harness.training.model import Card
from harness.training.recipes import MOST_SEED, PLAIN, Sampling
from paraeval.core.errors import ModelError
from paraeval.models.checkpoints import Checkpoint
from paraeval.text.languages import parse_language

_GROWTH = 3  # A translation can take this many times its source's tokens.


class Seq2SeqGenerator:
    """Beam search would only repeat itself, so every attempt after the first samples."""

    def __init__(self, checkpoint: Checkpoint, recipe: Paraphrasing, seed: int, device: str) -> None:
        self._checkpoint = checkpoint
        self._recipe = recipe
        self._seed = seed
        self._device = device

    def generate(self, step: Step, texts: Sequence[str], count: int, attempt: int) -> list[Rewrites]:
        recipe = self._recipe
        max_length = recipe.max_length or USUAL_LENGTH
        search = dataclasses.replace(PLAIN, beams=step.beams, max_length=max_length, batch_size=recipe.batch_size)
        sampling = None
        if step.varies and (recipe.sample or attempt):
            sampling = Sampling(recipe.top_k, recipe.top_p, (self._seed + attempt) % (MOST_SEED + 1))
        growth = 0 if recipe.max_length else _GROWTH
        outputs = self._decoder(texts, self._card(step), search, count, sampling, growth)
        return [_usable(made) if text else Rewrites(made) for text, made in zip(texts, outputs, strict=True)]

    def unwritable(self, texts: Sequence[str]) -> list[str]:
        """The characters of these texts that the model has no token for."""
        return vocabulary.unknown_characters(self._decoder.tokenizer, texts)

    @functools.cached_property
    def _decoder(self) -> Decoder:
        return Decoder(self._checkpoint, self._device)

    def _card(self, step: Step) -> Card:
        if step.translates:
            model.card_of(self._checkpoint, "translator")  # Refuses a model that was trained for something else.
            model_type = self._checkpoint.json("config.json").get("model_type")
            return Card("translator", step.writes, translation_prefix(step, model_type, self._decoder.tokenizer))
        lang = parse_language(step.reads)
        card = model.card_of(self._checkpoint, TASK) or Card(TASK, lang, PREFIX)
        if card.lang != lang:
            raise ModelError(f"{step.model} paraphrases {card.lang}, not {step.reads}. Check the model and --lang.")
        return dataclasses.replace(card, prefix=self._recipe.prefix or card.prefix)


def _usable(outputs: Sequence[str]) -> Rewrites:
    """The decoder gives a blank for an output that cannot be used."""
    failure = "" if all(outputs) else "the model did not finish, or could not read the whole text"
    return Rewrites([output for output in outputs if output], failure)
