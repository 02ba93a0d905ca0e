"""Finds a generator for each step of a strategy, and passes texts through them."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from harness.paraphrasing import prompts, strategies
from harness.paraphrasing.chat import ChatGenerator
from harness.paraphrasing.generators import Generator, Rewrites, Step
from harness.paraphrasing.local_chat import LocalChat, is_chat_model
from harness.paraphrasing.prompts import Prompt
from harness.paraphrasing.recipes import (
    CHAT_SETTINGS,
    MODEL_SETTINGS,
    ONE_TO_MANY,
    ONE_TO_ONE,
    USUAL_LENGTH,
    Paraphrasing,
)
from harness.paraphrasing.seq2seq import Seq2SeqGenerator
from harness.paraphrasing.translators import OTHER_TRANSLATORS
from harness.runs.folders import digest
from harness.runs.progress import log
from harness.training import model, vocabulary
from paraeval.core.errors import InputError, ModelError, counted, warn
from paraeval.models.chat import Backend, Chat
from paraeval.models.chat_server import Server
from paraeval.models.checkpoints import Checkpoint

_VERSION = 1


@dataclass(frozen=True)
class Link:
    """A step with its model, which has no checkpoint if it is on a server."""

    step: Step
    checkpoint: Checkpoint | None

    @property
    def is_chat(self) -> bool:
        return self.checkpoint is None or is_chat_model(self.checkpoint)


@dataclass(frozen=True)
class Paraphraser:
    """All that decides the paraphrases. It holds no loaded model, so it can be sent to another machine."""

    recipe: Paraphrasing
    lang: str
    count: int
    links: Sequence[Link]
    prompt: Prompt
    seed: int = 0
    cache: bool = True

    @classmethod
    def of(cls, recipe: Paraphrasing, lang: str, count: int, *, seed: int = 0, cache: bool = True) -> Paraphraser:
        """Checks the recipe and finds every model, before any of them runs."""
        if recipe.strategy == ONE_TO_ONE and count > 1:
            raise InputError(f"{ONE_TO_ONE} gives one paraphrase of each text. For several, use {ONE_TO_MANY}.")
        if not recipe.model:
            _check_beams(recipe, count)
        prompt = Prompt.read(recipe.prompt) if recipe.prompt else prompts.PARAPHRASE
        chat = bool(recipe.endpoint or (recipe.model and is_chat_model(model.find(recipe.model))))
        links = [_link(recipe, step) for step in strategies.steps(recipe, lang, chat=chat)]
        (varying,) = (link for link in links if link.step.varies)
        if varying.is_chat and recipe.prefix:
            raise InputError(f"{varying.step.model} is a chat model, which has no use for --prefix. Give --prompt.")
        if not varying.is_chat:
            _check_beams(recipe, count)
            if recipe.prompt or recipe.temperature != Paraphrasing.temperature:
                raise InputError(f"{varying.step.model} is no chat model. Leave --prompt and --temperature out.")
        return cls(recipe, lang, int(count), links, prompt, int(seed), cache)

    @property
    def uses_chat(self) -> bool:
        return any(link.is_chat for link in self.links)

    @property
    def identity(self) -> dict[str, Any]:
        """Stored runs are known by its digest, so a setting enters it only where it has an effect."""
        recipe = self.recipe
        settings = dataclasses.asdict(recipe) | {"max_length": recipe.max_length or USUAL_LENGTH}
        for key in (*MODEL_SETTINGS, *CHAT_SETTINGS):
            del settings[key]
        if self.uses_chat:
            templates = [self.prompt.template, prompts.TRANSLATE.template]
            settings |= {
                "prompts": digest(templates),
                "temperature": recipe.temperature,
                "max_length": recipe.max_length,
            }
        return {
            "task": "paraphrases",
            "version": _VERSION,
            "lang": self.lang,
            "models": [(link.checkpoint or self._server(link)).label for link in self.links],
            "settings": settings,
            "count": self.count,
            "seed": self.seed if recipe.sample or self.uses_chat else None,
        }

    def start(self, device: str = "auto", *, skips_unwritable: bool = False) -> Chain:
        """Steps that share a model share its generator, which loads it when it is first needed."""
        generators = {link.step.model: self._generator(link, device) for link in self.links}
        return Chain([(link.step, generators[link.step.model]) for link in self.links], self.count, skips_unwritable)

    def _generator(self, link: Link, device: str) -> Generator:
        backend: Backend
        if link.checkpoint is None:
            backend = self._server(link)
        elif link.is_chat:
            backend = LocalChat(link.checkpoint, device, self.recipe.batch_size)
        else:
            return Seq2SeqGenerator(link.checkpoint, self.recipe, self.seed, device)
        return ChatGenerator(Chat(backend, cache=self.cache), self.recipe, self.prompt, self.seed)

    def _server(self, link: Link) -> Server:
        recipe = self.recipe
        return Server(
            recipe.endpoint,
            link.step.model,
            concurrency=recipe.concurrency,
            timeout=recipe.timeout,
            extra_body=recipe.extra_body,
        )


@dataclass(frozen=True)
class Chain:
    """A strategy's generators, ready to run.

    With `skips_unwritable`, a text fails if the last model cannot write one of its characters. An experiment
    measures the model as it is, and only warns.
    """

    generators: Sequence[tuple[Step, Generator]]
    count: int
    skips_unwritable: bool = False

    def __call__(self, texts: Sequence[str], attempt: int = 0) -> list[Rewrites]:
        """Up to `count` paraphrases of each text. Copies and duplicates stay, for `paraeval filter` to count."""
        made = self._writable(texts)
        for step, generator in self.generators:
            inputs = [text for rewrites in made for text in rewrites.texts]
            outputs = iter(generator.generate(step, inputs, self.count if step.varies else 1, attempt))
            task = f"{step.reads} to {step.writes}" if step.translates else "paraphrased"
            log.info(f"{step.model}: {counted(len(inputs), 'text')}, {task}")
            made = [_joined([next(outputs) for _ in earlier.texts], earlier.failure) for earlier in made]
        return made

    def _writable(self, texts: Sequence[str]) -> list[Rewrites]:
        step, last = self.generators[-1]
        lost = last.unwritable(texts) if isinstance(last, Seq2SeqGenerator) else []
        failure = f"the model {step.model} cannot write {vocabulary.shown(lost)}"
        if lost and not self.skips_unwritable:
            warn(f"{step.model} cannot write {vocabulary.shown(lost)}, so no paraphrase will have them.")
        skipped = set(lost if self.skips_unwritable else ())
        return [Rewrites([text]) if skipped.isdisjoint(text) else Rewrites([], failure) for text in texts]

    def log_usage(self) -> None:
        by_model = {step.model: generator for step, generator in self.generators}
        for name, generator in by_model.items():
            if isinstance(generator, ChatGenerator):
                log.info(f"{name} used {generator.chat.usage}.")


def _joined(parts: Sequence[Rewrites], earlier_failure: str) -> Rewrites:
    failures = [earlier_failure, *(part.failure for part in parts)]
    return Rewrites([text for part in parts for text in part.texts], next(filter(None, failures), ""))


def _link(recipe: Paraphrasing, step: Step) -> Link:
    if recipe.endpoint:
        return Link(step, None)
    try:
        return Link(step, model.find(step.model))
    except ModelError as error:
        if not step.translates or step.model in (recipe.to_pivot, recipe.from_pivot):
            raise
        raise ModelError(
            f"The default translator {step.model} cannot be had: this machine is offline, or OPUS-MT has no such pair. "
            f"{OTHER_TRANSLATORS}"
        ) from error


def _check_beams(recipe: Paraphrasing, count: int) -> None:
    if count > recipe.beams and not recipe.sample:
        raise InputError(f"{recipe.beams} beams cannot give {count} paraphrases. Raise --beams.")
